//! Where the calls are reported: a file for all of them, and a line for people for each that is not allowed.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::Path;

use parking_lot::Mutex;
use seatrial_source::InputError;
use tokio::sync::watch;

use super::{Entry, Outcome};

/// The record of a run.
pub struct Journal {
    file: Option<Mutex<File>>,
    say: fn(&str),
    counts: Mutex<BTreeMap<Outcome, u64>>,
    /// Why the file could not be written.
    failure: watch::Sender<Option<String>>,
}

impl Journal {
    /// Keeps what the file holds already. `say` gets the lines for people.
    pub fn open(path: Option<&Path>, say: fn(&str)) -> Result<Self, InputError> {
        let open = |path: &Path| {
            let file = OpenOptions::new().create(true).append(true).open(path);
            file.map(Mutex::new).map_err(|error| InputError::new(format!("cannot write `{}`: {error}", path.display())))
        };
        Ok(Self { file: path.map(open).transpose()?, say, counts: Mutex::default(), failure: watch::Sender::new(None) })
    }

    pub(super) fn say(&self, line: &str) {
        (self.say)(line);
    }

    pub(super) fn add(&self, entry: &Entry) {
        *self.counts.lock().entry(entry.outcome).or_default() += 1;
        if let Some(file) = &self.file
            && let Err(error) = file.lock().write_all(format!("{}\n", entry.to_json()).as_bytes())
        {
            self.failure.send_replace(Some(format!("cannot write the record: {error}")));
        }
        if entry.outcome != Outcome::Allowed {
            entry.lines().iter().for_each(|line| self.say(line));
        }
    }

    /// Ends once a call could not be recorded, with the reason.
    pub(super) async fn broken(&self) -> String {
        let mut failure = self.failure.subscribe();
        failure.wait_for(Option::is_some).await.ok().and_then(|why| why.clone()).unwrap_or_default()
    }

    /// As `12 calls: 11 allowed, 1 denied`.
    pub(super) fn summary(&self) -> String {
        let counts = self.counts.lock();
        let parts: Vec<String> = counts.iter().map(|(outcome, count)| format!("{count} {}", outcome.name())).collect();
        match counts.values().sum::<u64>() {
            0 => "no calls".into(),
            1 => format!("1 call: {}", parts.join(", ")),
            total => format!("{total} calls: {}", parts.join(", ")),
        }
    }
}
