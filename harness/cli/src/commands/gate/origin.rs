//! Where the two sides come from: two paths, one plan, or git.

use std::path::{Path, PathBuf};

use seatrial_gate::Side;
use seatrial_gate::config::{CONFIG, Project};
use seatrial_inputs::{LoadOptions, Snapshot};
use seatrial_resolve::{Revision, WorkTree, staged_base};

use crate::check_args::CheckArgs;
use crate::declared::config_places;
use crate::exit::Failure;
use crate::load::read_given;
use crate::sides;

pub(crate) enum Origin<'a> {
    Paths(&'a Path, Option<&'a Path>),
    Git(Box<Git<'a>>),
}

pub(crate) struct Git<'a> {
    revision: Revision,
    work_tree: WorkTree,
    is_staged: bool,
    paths: &'a [PathBuf],
}

impl<'a> Origin<'a> {
    pub(crate) fn open(paths: &'a [PathBuf], base: Option<&str>, is_staged: bool) -> Result<Self, Failure> {
        let (revision, work_tree) = match (base, paths) {
            (Some(base), _) if is_staged => (Revision::open(&staged_base(base)?)?, WorkTree::staged()?),
            (Some(base), _) => (Revision::open(base)?, WorkTree::open()?),
            (None, [plan]) => return Ok(Self::Paths(plan, None)),
            (None, [old, new]) => return Ok(Self::Paths(old, Some(new))),
            (None, _) => {
                return Err(Failure::usage(
                    "`gate` needs two sides",
                    "give OLD and NEW, one Terraform plan, or `--base GITREF`",
                ));
            }
        };
        Ok(Self::Git(Box::new(Git { revision, work_tree, is_staged, paths })))
    }

    /// The `seatrial.toml` of each side.
    pub(crate) fn projects(&self, args: &CheckArgs) -> Result<[Project; 2], Failure> {
        let (first, second) = match self {
            Self::Git(git) => return git.projects(args),
            Self::Paths(first, second) => (*first, *second),
        };
        let own = second
            .filter(|second| first.is_dir() && second.is_dir())
            .map(|second| [first, second].map(|it| it.join(CONFIG)));
        match own.filter(|own| args.config.is_none() && !args.no_config && own.iter().any(|path| path.exists())) {
            Some(own) => {
                let [before, after] =
                    own.map(|path| if path.exists() { Project::read(&path) } else { Ok(Project::absent(&path)) });
                Ok([before?, after?])
            }
            None => args.project().map(|shared| [shared.clone(), shared]),
        }
    }

    /// Only the old side's own `seatrial.toml` may allow a host: any other may be the change's.
    pub(crate) fn start_fetcher(&self, args: &CheckArgs, before: &Project) -> Result<(), Failure> {
        let is_its_own = match self {
            Self::Git(_) => true,
            Self::Paths(first, second) => second.is_some() && before.is_in(first),
        };
        let mut fetch = args.controller.source.fetch.clone();
        for host in before.config.settings.fetch_hosts.iter().filter(|_| is_its_own && fetch.fetch) {
            let invalid = |help| Failure::usage(format!("`{host}` under `fetch-host` in `{CONFIG}` is no host"), help);
            fetch.fetch_host.push(host.parse().map_err(invalid)?);
        }
        fetch.start();
        Ok(())
    }

    /// With `needs_all`, no root module is left out.
    pub(crate) fn read(
        &self,
        args: &CheckArgs,
        projects: [&Project; 2],
        needs_all: bool,
    ) -> Result<[Side; 2], Failure> {
        let (was, is) = (args.or(projects[0])?, args.or(projects[1])?);
        let (first, second) = match self {
            Self::Git(git) => return git.read([&was, &is], projects, needs_all),
            Self::Paths(first, second) => (*first, *second),
        };
        let [old, new] = sides::of_paths([was.controller.reader(), is.controller.reader()], first, second)?;
        let mut sides = [Side::new(old, was.load()?), Side::new(new, is.load()?)];
        // Both sides are sorted into environments together.
        let declared = projects[1].environments(&sides::at(LoadOptions::default(), second.unwrap_or(first)))?;
        sides.iter_mut().for_each(|side| side.options.environments.clone_from(&declared));
        Ok(sides)
    }
}

impl Git<'_> {
    fn projects(&self, args: &CheckArgs) -> Result<[Project; 2], Failure> {
        let after = args.project()?;
        let before = match &args.config {
            Some(path) if !self.revision.is_inside(path) => after.clone(),
            Some(path) => self.project_at(std::slice::from_ref(path)),
            None if args.no_config => Project::default(),
            None => self.project_at(&config_places()),
        };
        Ok([before, after])
    }

    /// The first of these files that the revision has. One that it cannot use counts as absent, or nothing could mend it.
    fn project_at(&self, places: &[PathBuf]) -> Project {
        let found = places.iter().find_map(|path| Some((path, self.revision.read(path).ok()?)));
        let parse = |(path, bytes): (&PathBuf, _)| {
            Project::parse(path, &seatrial_inputs::decode(self.revision.name(path), bytes).ok()?).ok()
        };
        found.and_then(parse).unwrap_or_default()
    }

    /// Both lists, so that a change cannot hide a file by taking it off its own.
    fn compared(&self, args: [&CheckArgs; 2], projects: [&Project; 2]) -> Result<Vec<PathBuf>, Failure> {
        let listed = |project: &Project| {
            let paths = project.or(self.paths, &project.config.settings.paths)?;
            Ok::<_, Failure>(if paths.is_empty() { vec![".".into()] } else { paths })
        };
        let mut paths = listed(projects[1])?;
        if let Some(path) = paths.iter().find(|path| !self.revision.is_inside(path)) {
            let message = format!("`{}` lies outside the repository, so it has no old side", path.display());
            return Err(Failure::usage(message, "give what both sides share with `--with`"));
        }
        paths.extend(listed(projects[0])?);
        paths.extend(
            args.iter().flat_map(|args| &args.controller.policy).filter(|path| self.revision.is_inside(path)).cloned(),
        );
        Ok(paths.into_iter().map(|path| self.revision.respell(path)).collect())
    }

    fn read(&self, args: [&CheckArgs; 2], projects: [&Project; 2], needs_all: bool) -> Result<[Side; 2], Failure> {
        let Self { revision, work_tree, is_staged, .. } = self;
        let paths = self.compared(args, projects)?;
        // A file that the change deletes is no fault; one that neither side has is.
        let is_left = |path: &&PathBuf| work_tree.has(path) || !(revision.has(path) || *is_staged && path.exists());
        let (seen, unseen): (Vec<_>, Vec<_>) =
            paths.iter().filter(is_left).cloned().partition(|path| work_tree.has(path));
        let readers = args.map(|args| sides::at(args.controller.reader(), Path::new("")));
        let read = |side, reader: &LoadOptions| {
            if side == 0 {
                return Ok(reader.collect_from(revision, &paths)?);
            }
            let mut new = reader.collect_from(work_tree, &seen)?;
            new.extend(reader.collect(&unseen)?);
            Ok(new)
        };
        let [before, after] = projects.map(|project| &project.config.settings);
        let [mut old, mut new] = if before == after && unseen.is_empty() {
            let needs_all = needs_all || args[1].looks_across_roots();
            sides::of_change(readers.clone(), &revision.changed(work_tree)?, needs_all, read)?
        } else {
            sides::both(&mut readers.clone(), read)?
        };
        let origins = [revision as &dyn Snapshot, work_tree].map(seatrial_inputs::Origin::Snapshot);
        LoadOptions::render_change(readers.each_ref(), origins, [&mut old, &mut new]);
        let at_revision = |paths: &[PathBuf]| {
            let (inside, outside): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| revision.is_inside(path));
            if !inside.iter().any(|path| revision.has(path)) {
                return read_given(&readers[0], &outside);
            }
            let mut given = readers[0].collect_from(revision, &inside)?;
            given.extend(readers[0].collect(&outside)?);
            Ok(Some(given.merged()))
        };
        let mut sides = [Side::new(old, args[0].load_with(&at_revision)?), Side::new(new, args[1].load()?)];
        let declared = projects[1].environments(&readers[1])?;
        sides.iter_mut().for_each(|side| side.options.environments.clone_from(&declared));
        Ok(sides)
    }
}
