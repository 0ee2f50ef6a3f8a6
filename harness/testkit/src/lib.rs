//! What seatrial's own tests share.

use std::io::Write;
use std::path::PathBuf;

/// A path in the corpus of outside data, which `SEATRIAL_CORPUS` names. Without one, it reports the test as not run.
pub fn corpus(path: &str) -> Option<PathBuf> {
    let Some(root) = std::env::var_os("SEATRIAL_CORPUS").filter(|root| !root.is_empty()) else {
        // Not `eprintln!`, which the test harness would swallow for a test that passes.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let _ = writeln!(std::io::stderr(), "{test} not run: SEATRIAL_CORPUS is not set");
        return None;
    };
    let path = PathBuf::from(root).join(path);
    assert!(path.exists(), "the corpus has no {}", path.display());
    Some(path)
}
