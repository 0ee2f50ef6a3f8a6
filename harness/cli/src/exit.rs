//! How a command ends.

use std::process::ExitCode;

use seatrial_report::Verdict;
use seatrial_source::InputError;

/// What every command returns: its answer, or why it has none.
pub(crate) type Outcome = Result<Exit, Failure>;

/// The exit codes, which are a contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Pass = 0,
    Fail = 1,
    BadInput = 2,
    Unknown = 3,
    Backend = 4,
    /// What a shell reports after Ctrl-C.
    Interrupted = 130,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Unknown => Self::Unknown,
            Verdict::Fail => Self::Fail,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command has no answer.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad usage or bad input.
    Input(Vec<InputError>),
    /// A back end could not be started or reached.
    Backend(String),
}

impl Failure {
    /// Bad usage, with what would mend it.
    pub(crate) fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        InputError::new(message).with_help(help).into()
    }

    pub(crate) fn into_errors(self) -> Vec<InputError> {
        match self {
            Self::Input(errors) => errors,
            Self::Backend(message) => vec![InputError::new(message)],
        }
    }
}

impl From<Vec<InputError>> for Failure {
    fn from(errors: Vec<InputError>) -> Self {
        Self::Input(errors)
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::Input(vec![error])
    }
}
