//! A repository, read as `seatrial check` reads it when it is given no flag.

use std::path::{Path, PathBuf};

use seatrial_inputs::{Inputs, LoadOptions, Repository, read_text};
use seatrial_report::{Report, Severity};
use seatrial_source::{InputError, fold, or_current};

use crate::config::{CONFIG, Project, Settings};
use crate::options::{CheckOptions, ControllerOptions};
use crate::partition::partition;
use crate::profile::Profile;

/// Its files, and the options of its `seatrial.toml`. Cloning does not read it again.
#[derive(Clone)]
#[non_exhaustive]
pub struct Opened {
    pub repository: Repository,
    pub options: CheckOptions,
    fails_on_warning: bool,
}

impl Opened {
    /// Reads a folder or a file under the nearest `seatrial.toml`. Of `sources`, only the downloads and the renderer
    /// count.
    ///
    /// # Errors
    /// For what `check` takes for bad input.
    pub fn read(path: &Path, sources: &LoadOptions) -> Result<Self, Vec<InputError>> {
        let path = tidy(path);
        let folder = if or_current(&path).is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let home = nearest_config(folder);
        let project = home.as_ref().map(|home| Project::read(&home.join(CONFIG))).transpose()?.unwrap_or_default();
        // Every key is named, so that a new one cannot count for `check` alone.
        let Settings {
            paths,
            with,
            covers,
            features: _,
            fail_on_warning,
            controllers,
            profiles,
            controller_args,
            policy,
            role,
            boundary,
            scp,
            trust,
            subnets,
            node_group_tags,
            cluster_name,
            account,
            region,
            workspace,
            variables,
            variable_files,
            skipped_modules,
            fetch_hosts: _,
            as_user,
            as_groups,
            kubernetes_version,
            environments: _,
        } = project.config.settings.clone();

        let mut reader = LoadOptions::default();
        (reader.downloads, reader.renderer) = (sources.downloads.clone(), sources.renderer.clone());
        (reader.account, reader.region, reader.workspace) = (account.clone(), region.clone(), workspace);
        (reader.variables, reader.variable_files) = (variables, project.paths(&variable_files)?);
        (reader.skipped_modules, reader.set_by_environment) =
            (skipped_modules, LoadOptions::variables_in_environment());
        // The folders above a repository, such as `tests/` or `prod/`, say nothing of its environments.
        let base = home.as_deref().unwrap_or(folder);
        if folder.strip_prefix(base).is_ok() {
            base.clone_into(&mut reader.base);
        }

        let is_whole = home.as_ref() == Some(&path);
        let mut given = if is_whole { project.paths(&paths)? } else { Vec::new() };
        if given.is_empty() && (!is_whole || policy.is_empty()) {
            given.push(or_current(&path).to_owned());
        }
        given.extend(project.paths(&with)?);

        let load = |names: &[String]| -> Result<Option<Inputs>, Vec<InputError>> {
            if names.is_empty() { Ok(None) } else { reader.load(&project.paths(names)?).map(Some) }
        };
        let profiles = project.paths(&profiles)?.into_iter();
        let profiles = profiles.map(|path| Profile::parse(&read_text(&path).map_err(|error| vec![error])?));
        let controller = ControllerOptions {
            controllers,
            profiles: profiles.collect::<Result<_, _>>()?,
            described: None,
            args: controller_args,
            policies: load(&policy)?,
            role,
            boundary: load(boundary.as_slice())?,
            scps: scp.chunks(1).filter_map(|level| load(level).transpose()).collect::<Result<_, _>>()?,
            trust: load(trust.as_slice())?,
            subnets,
            node_group_tags,
            cluster_name,
            account,
            region,
        };
        let options = CheckOptions {
            controller,
            as_user,
            as_groups,
            kubernetes_version,
            covers: load(&covers)?,
            environments: project.environments(&reader)?,
            only: Vec::new(),
        };
        Ok(Self { repository: reader.collect(&given)?, options, fails_on_warning: fail_on_warning })
    }

    /// Whether it holds nothing that seatrial reads.
    pub fn is_empty(&self) -> bool {
        self.repository.entry_points.is_empty() && self.options.files().next().is_none()
    }

    /// The names of its environments.
    ///
    /// # Errors
    /// If the options pick one that it does not have.
    pub fn environments(&self) -> Result<Vec<String>, Vec<InputError>> {
        let groups = partition(&[&self.repository], &self.options.environments, &self.options.only)?;
        Ok(groups.into_iter().map(|group| group.name).collect())
    }

    /// What `seatrial check` reports.
    ///
    /// # Errors
    /// As [`crate::check`].
    pub fn check(&self) -> Result<Report, Vec<InputError>> {
        let mut report = crate::check::check(&self.repository, &self.options)?;
        if self.fails_on_warning {
            report.fail_on = Severity::Warning;
        }
        Ok(report)
    }
}

fn real(path: &Path) -> Option<PathBuf> {
    or_current(path).canonicalize().ok()
}

/// `features/..` is the current folder, unless a link leads elsewhere.
fn tidy(path: &Path) -> PathBuf {
    let (folded, whole) = (fold(path), real(path));
    if real(&folded) == whole { folded } else { whole.unwrap_or(folded) }
}

/// The folder that holds it: this one, or one above as far as the root of the git repository, else the current one.
fn nearest_config(folder: &Path) -> Option<PathBuf> {
    let (whole, here) = (real(folder)?, real(Path::new("")));
    let root = whole.ancestors().position(|above| above.join(".git").exists());
    let depth = root.or_else(|| whole.ancestors().position(|above| Some(above) == here.as_deref())).unwrap_or(0);
    let mut places = (0..=depth).map(|up| tidy(&folder.join(PathBuf::from_iter(std::iter::repeat_n("..", up)))));
    places.find(|place| place.join(CONFIG).symlink_metadata().is_ok())
}
