//! One thing to render, and what came of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, Node};

use super::build::Build;
use super::output::{self, Output};
use super::release::Release;
use super::source::{Local, Outcome};
use super::uses::Uses;
use crate::item::Item;

/// An item that may have something to render, and what it was itself rendered by.
#[derive(Clone)]
pub(super) struct Declaration {
    pub(super) item: Arc<Item>,
    pub(super) variable_file: Option<PathBuf>,
    /// The names of the declarations that it came through, from the outermost.
    pub(super) chain: Vec<String>,
    /// Whether Terraform source had a part in making it.
    pub(super) is_of_terraform: bool,
}

pub(super) enum Work {
    /// With the namespace of the objects that name none.
    Build(Box<Build>, Option<Node>),
    Release(Box<Release>),
}

pub(super) struct Job {
    pub(super) declaration: Declaration,
    /// Tells it from the others of its declaration.
    pub(super) title: String,
    /// Of its objects.
    pub(super) place: Arc<Path>,
    /// The place of the folder that it builds.
    pub(super) folder: Option<PathBuf>,
    /// Whether it is a chart that nothing among the files is known to install.
    pub(super) is_standalone: bool,
    pub(super) work: Outcome<Work>,
    pub(super) uses: Uses,
}

/// What finds a job on both sides of a change.
pub(super) type Key<'a> = (&'a str, &'a str, &'a Path, Option<&'a Path>, &'a str);

impl Job {
    pub(super) fn new(declaration: &Declaration, work: Outcome<Work>, uses: Uses) -> Self {
        let place = declaration.item.place.clone();
        Self {
            declaration: declaration.clone(),
            title: String::new(),
            place,
            folder: None,
            is_standalone: false,
            work,
            uses,
        }
    }

    pub(super) fn key(&self) -> Key<'_> {
        let Declaration { item, variable_file, .. } = &self.declaration;
        (&item.kind, &item.name, &item.place, variable_file.as_deref(), &self.title)
    }

    /// Whether a file lies in the folder that it builds, used or not.
    pub(super) fn spans(&self, place: &Path) -> bool {
        self.folder.as_ref().is_some_and(|folder| place.starts_with(folder))
            && crate::asides::may_speak_for(&self.declaration.item.place, place)
    }

    pub(super) fn release(&self) -> Option<&Release> {
        if let Ok(Work::Release(release)) = &self.work { Some(release) } else { None }
    }

    /// Only a chart has one. A build is always made, since it may hold further declarations.
    pub(super) fn digest(&self) -> Option<Digest> {
        Some(Digest::of([self.release()?.digest()?.as_ref(), self.place.as_os_str().as_encoded_bytes()]))
    }

    /// With all that Helm printed.
    pub(super) fn run(&mut self, local: &Local) -> Outcome<(Output, Vec<String>)> {
        match self.work.as_ref().map_err(Clone::clone)? {
            Work::Build(build, namespace) => {
                let mut output = build.run(local, &self.declaration.item.span)?;
                for (object, namespace) in output.objects.iter_mut().zip(namespace.iter().cycle()) {
                    output::default_namespace(object, namespace);
                }
                Ok((output, Vec::new()))
            }
            Work::Release(release) => {
                let printed = release.print(local, &mut self.uses)?;
                let mut output = release.objects(&printed, local)?;
                for patches in &release.post_renderers {
                    output.objects = Build::after(output.objects, patches, local)?;
                }
                Ok((output, if release.home.is_some() { printed.texts } else { Vec::new() }))
            }
        }
    }
}
