//! seatrial's ports over real clients, and the servers behind them. All of it needs the feature `live`.
#![cfg(feature = "live")]

mod aws;
mod choice;
mod error;
mod kubernetes;
pub mod serve;
mod server;
mod servers;
mod wait;

pub use aws::Endpoint;
pub use choice::{AwsBackend, KubernetesBackend};
pub use error::BackendError;
pub use servers::{Servers, Serving};

/// Gives rustls' provider, and makes it the default: kube panics when a build has two and neither is.
fn install_crypto() -> rustls::crypto::CryptoProvider {
    #[allow(deprecated, reason = "ring builds in seconds, and a test server needs no post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    let _ = provider.clone().install_default();
    provider
}

fn random_hex<const BYTES: usize>() -> String {
    std::iter::repeat_with(|| format!("{:02x}", rand::random::<u8>())).take(BYTES).collect()
}

/// A name for a container, a cluster or a namespace, which says whose it is.
fn unique_name(what: &str) -> String {
    format!("seatrial-{what}-{}", random_hex::<4>())
}
