//! Every time limit, so that nothing hangs. They are long because CI machines are slow and busy.

use std::time::Duration;

use seatrial_provision::port::{PortError, Result};
use tokio::time::{Instant, sleep};

/// For one answer. An emulator loads a service when it is first called.
pub(crate) const ANSWER: Duration = Duration::from_secs(120);
/// For a server to be ready.
pub(crate) const START: Duration = Duration::from_secs(300);
/// For an image to be pulled and its container started.
pub(crate) const PULL: Duration = Duration::from_secs(900);
/// For something that a server does in the background.
const SETTLE: Duration = Duration::from_secs(120);

/// Asks until the answer is yes. `what` completes "waited for".
pub(crate) async fn until<F: Future<Output = Result<bool>>>(what: &str, done: impl FnMut() -> F) -> Result<()> {
    within(SETTLE, what, done).await
}

pub(crate) async fn within<F>(limit: Duration, what: &str, mut done: impl FnMut() -> F) -> Result<()>
where
    F: Future<Output = Result<bool>>,
{
    let (deadline, mut pause) = (Instant::now() + limit, Duration::from_millis(5));
    while !done().await? {
        if Instant::now() > deadline {
            return Err(PortError::Transport(format!("waited {} s for {what}", limit.as_secs())));
        }
        sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(250));
    }
    Ok(())
}
