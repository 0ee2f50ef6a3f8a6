//! Where `seatrial.toml` is, and its `[[environment]]`s for the commands that take nothing else from it.

use std::path::{Path, PathBuf};

use seatrial_gate::DeclaredEnvironment;
use seatrial_gate::config::{CONFIG, Project};
use seatrial_inputs::LoadOptions;

use crate::exit::Failure;

#[derive(clap::Args)]
pub(crate) struct DeclaredArgs {
    /// The file that declares the environments [default: the nearest seatrial.toml in this repository]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,
    /// Read no seatrial.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl DeclaredArgs {
    /// For the side of a change that lies at `base`, which may have a file of its own. Without sides, `base` is empty.
    pub(crate) fn read(&self, base: &Path) -> Result<Vec<DeclaredEnvironment>, Failure> {
        let own = Some(base.join(CONFIG)).filter(|path| base.is_dir() && path.exists());
        let Some(path) = config_path(self.config.clone().or(own), self.no_config) else { return Ok(Vec::new()) };
        Ok(Project::read(&path)?.environments(&crate::sides::at(LoadOptions::default(), base))?)
    }
}

/// Where a `seatrial.toml` is looked for: here, then each folder above as far as the root of the repository.
pub(crate) fn config_places() -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let depth = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    (0..=depth).map(|up| std::iter::repeat_n("..", up).chain([CONFIG]).collect()).collect()
}

/// The file that was named, or else the nearest.
pub(crate) fn config_path(named: Option<PathBuf>, is_off: bool) -> Option<PathBuf> {
    let found = || config_places().into_iter().find(|path| path.symlink_metadata().is_ok());
    named.or_else(found).filter(|_| !is_off)
}
