//! Tests that start real servers. They need what `ci/setup` installs.
#![cfg(feature = "live")]
#![allow(clippy::unwrap_used, reason = "a helper's panic is the test's failure")]

mod aws;
mod cluster;

use seatrial_live::Servers;

async fn start(aws: &str, kubernetes: &str) -> Servers {
    let mut servers = Servers::new(false, |line| eprintln!("{line}"));
    servers.start(&aws.parse().unwrap(), &kubernetes.parse().unwrap()).await.unwrap();
    servers
}
