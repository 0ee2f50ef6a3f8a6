//! What the steps of one scenario share.

use std::any::Any;
use std::fmt;
use std::path::PathBuf;

use cucumber::gherkin::Step;
use seatrial_gate::promise::{Promise, prove};
use seatrial_inputs::{Inputs, LoadOptions, Repository};
use seatrial_report::{Finding, Report, Severity, Verdict};
use seatrial_source::File;

use crate::backend::Backends;
use crate::{StepError, StepResult, repository, steps};

/// The state of one scenario. Each starts with a fresh one.
#[derive(Default, cucumber::World)]
pub struct World {
    /// The AWS account and the cluster.
    pub backends: Backends,
    pub(crate) provisioning: steps::provisioning::State,
    pub(crate) policy: steps::policy::State,
    pub(crate) rbac: steps::rbac::State,
    pub(crate) aks: steps::aks::State,
    pub(crate) files: steps::files::State,
    pub(crate) network: steps::network::State,
    pub(crate) repository: repository::State,
    /// What the step that has just ended found in the user's files.
    pub(crate) evidence: Vec<Finding>,
    /// The feature file's name, and the folders in which the paths in its steps are looked for, in order.
    pub(crate) feature: String,
    pub(crate) folders: Vec<PathBuf>,
    others: Vec<Box<dyn Any>>,
}

impl World {
    /// Finds a file or folder that a step names: beside the feature file, or under `fixtures/`.
    pub fn path(&self, name: &str) -> Result<PathBuf, StepError> {
        let found = self.folders.iter().map(|folder| folder.join(name)).find(|path| path.exists());
        found.ok_or_else(|| {
            StepError::failed(format!("there is no `{name}` beside the feature file or under `fixtures/`"))
        })
    }

    /// Reads the text of a file that a step names.
    pub fn file(&self, name: &str) -> Result<File, StepError> {
        Ok(seatrial_inputs::read_text(&self.path(name)?)?)
    }

    /// Reads files and folders that a step names, in any input form.
    pub fn inputs(&self, names: &[&str]) -> Result<Inputs, StepError> {
        let paths = names.iter().map(|name| self.path(name)).collect::<Result<Vec<_>, _>>()?;
        Ok(seatrial_inputs::load(&paths)?)
    }

    /// A file or folder as part of one side of a change, whatever it is called on the other.
    pub(crate) fn side(&self, name: &str) -> Result<Repository, StepError> {
        let mut options = LoadOptions::default();
        (options.base, options.is_side) = (self.path(name)?, true);
        let mut repository = options.collect(std::slice::from_ref(&options.base))?;
        repository.is_one_set = true;
        Ok(repository)
    }

    /// Makes a folder the scenario's repository, as `Given the repository "…"` does. It is looked for as by
    /// [`path`](Self::path), and then from the current folder. Within a run, each is read once.
    pub(crate) fn open(&mut self, name: &str) -> StepResult {
        let here = |error| Some(PathBuf::from(name)).filter(|path| path.exists()).ok_or(error);
        let path = self.path(name).or_else(here)?;
        self.repository.open(&path)
    }

    /// What `seatrial check` reports of the scenario's repository, in the environment that was named or else in all.
    pub fn check(&self) -> Result<Report, StepError> {
        Ok(self.repository.opened()?.check()?)
    }

    /// What goes against a promise in the scenario's repository, and what leaves it open.
    pub fn prove(&self, promise: &Promise) -> Result<Report, StepError> {
        Ok(prove(self.repository.opened()?, promise, &self.repository.accepted)?)
    }

    /// Ends a step as a report's verdict says: passed, failed or undecided, with the lines that its findings point at.
    pub fn require(&mut self, report: &Report) -> StepResult {
        let verdict = report.verdict();
        let counts = |finding: &&Finding| match finding.severity {
            Severity::Unknown => verdict == Verdict::Unknown,
            severity => severity >= report.fail_on,
        };
        self.evidence = report.findings.iter().filter(counts).cloned().collect();
        match self.evidence.first().map(|first| first.message.clone()) {
            Some(message) if verdict == Verdict::Fail => Err(StepError::Failed(message)),
            Some(message) => Err(StepError::Undecided(message)),
            None => Ok(()),
        }
    }

    /// A step's doc string, without the line that opens it.
    pub fn docstring(&self, step: &Step) -> Result<File, StepError> {
        let text = step.docstring.as_deref().ok_or_else(|| StepError::failed("this step needs a doc string"))?;
        // The opening line may name a media type.
        let text = text.split_once('\n').map_or(text, |(_, rest)| rest);
        let lines = || text.lines().filter(|line| !line.trim().is_empty());
        let indent = lines().map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
        let text: String = text.lines().flat_map(|line| [line.get(indent..).unwrap_or_default(), "\n"]).collect();
        Ok(File::new(format!("the doc string at {}:{}", self.feature, step.position.line), text))
    }

    /// The state of your own steps: one value of each type, which starts as its default.
    pub fn state<T: Default + 'static>(&mut self) -> &mut T {
        if !self.others.iter().any(|other| other.is::<T>()) {
            self.others.push(Box::new(T::default()));
        }
        #[expect(clippy::expect_used, reason = "it was added just above")]
        self.others.iter_mut().find_map(|other| other.downcast_mut()).expect("a value of this type")
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("feature", &self.feature).finish_non_exhaustive()
    }
}
