//! The features and fixtures that ship in the binary.

use std::io::{self, Write};
use std::path::Path;

use seatrial_scenarios::RunOptions;
use seatrial_source::InputError;
use tempfile::TempDir;

use crate::destination::Paths;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/suite.rs"));

/// Options that run the built-in suite, and the folder that holds it until it is dropped.
pub(crate) fn built_in() -> Result<(RunOptions, TempDir), InputError> {
    let folder = tempfile::Builder::new().prefix("seatrial-suite-").tempdir();
    let folder = folder.map_err(|error| InputError::new(format!("cannot make a temporary folder: {error}")))?;
    unpack(folder.path())?;
    let mut options = RunOptions::default();
    options.paths = vec![folder.path().join("features")];
    options.root = Some(folder.path().to_owned());
    Ok((options, folder))
}

/// Writes `features/` and `fixtures/` under a folder. It writes nothing if any of the files is already there.
pub(crate) fn export(folder: &Path) -> Result<usize, InputError> {
    if let Some(path) = FILES.iter().map(|(name, _)| folder.join(name)).find(|path| path.exists()) {
        return Err(InputError::new(format!("`{}` already exists", path.display())).with_help("name an empty folder"));
    }
    let paths = Paths::given();
    FILES.iter().try_for_each(|(name, _)| paths.admit(&folder.join(name)))?;
    unpack(folder)
}

fn unpack(folder: &Path) -> Result<usize, InputError> {
    for (name, bytes) in FILES {
        let path = folder.join(name);
        let write = || -> io::Result<()> {
            std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
            std::fs::File::create_new(&path)?.write_all(bytes)
        };
        write().map_err(|error| InputError::new(format!("cannot write `{}`: {error}", path.display())))?;
    }
    Ok(FILES.len())
}
