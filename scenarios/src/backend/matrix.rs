//! The matrix file: which back ends and controller releases are tried, and what each is known not to support.

use std::collections::BTreeSet;

use seatrial_source::{File, InputError};
use serde::Deserialize;

pub use super::releases::Releases;

/// A matrix file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Matrix {
    /// The names of the cells that every pull request runs.
    pub pull_request: Vec<String>,
    pub suite: Suite,
    #[serde(rename = "policy")]
    pub policies: Vec<Policy>,
    #[serde(rename = "upgrade")]
    pub upgrades: Vec<Upgrade>,
    #[serde(rename = "unsupported")]
    pub gaps: Vec<Gap>,
}

/// The scenarios run on every pair of these back ends.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Suite {
    pub aws: Vec<String>,
    pub kubernetes: Vec<String>,
    /// Feature files and folders, relative to the matrix file. Empty means the built-in suite.
    #[serde(default)]
    pub features: Vec<String>,
}

/// A policy, and the verdict that `check` must give on it under each controller release.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Policy {
    pub name: String,
    /// Relative to the matrix file.
    pub path: String,
    /// Whether the VPC's subnets carry role tags.
    pub tagged_subnets: bool,
    #[serde(default)]
    pub passes: Vec<String>,
    #[serde(default)]
    pub fails: Vec<String>,
}

/// A repository or one of its environments, with its workloads, under the releases of its controllers.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Upgrade {
    name: Option<String>,
    /// Relative to the matrix file.
    pub repository: String,
    pub environment: Option<String>,
    /// Absent means each that it installs.
    pub controller: Option<String>,
    /// Absent means the installed one and all that are later.
    pub releases: Option<Releases>,
    /// Those at which it has to work. The others are only reported. Absent means all.
    pub required: Option<Releases>,
}

impl Upgrade {
    /// How the names of its cells begin.
    pub fn name(&self) -> &str {
        self.name.as_deref().or(self.environment.as_deref()).unwrap_or("repository")
    }
}

/// Scenarios that a back end is known not to support.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gap {
    /// As `--aws` names it.
    aws: Option<String>,
    /// As `--kubernetes` names it. `apiserver` stands for every version, and `kubeconfig` for every path.
    kubernetes: Option<String>,
    /// Part of the reason that the back end gives. A scenario that is unsupported for another is not excused.
    reason: String,
    /// How their names begin.
    scenarios: Vec<String>,
}

impl Gap {
    pub(super) fn is_of(&self, aws: &str, kubernetes: &str) -> bool {
        let family = kubernetes.split(['@', ':']).next();
        self.aws.as_deref().is_none_or(|name| name == aws)
            && self.kubernetes.as_deref().is_none_or(|name| name == kubernetes || Some(name) == family)
    }

    pub(super) fn covers(&self, scenario: &str, reason: &str) -> bool {
        reason.contains(&self.reason) && self.scenarios.iter().any(|start| scenario.starts_with(start))
    }
}

/// One thing to run.
#[derive(Debug, Clone, Copy)]
pub enum Cell<'a> {
    Suite { aws: &'a str, kubernetes: &'a str },
    Controller { release: &'a str, policy: &'a Policy, passes: bool },
}

impl Cell<'_> {
    /// Its row and column in a grid.
    pub fn place(&self) -> (String, String) {
        match self {
            Self::Suite { aws, kubernetes } => ((*kubernetes).into(), (*aws).into()),
            Self::Controller { release, policy, .. } => (format!("lbc@{release}"), policy.name.clone()),
        }
    }

    /// Such as `moto+apiserver@1.34` or `for-2.13+lbc@2.13.0`.
    pub(crate) fn name(&self) -> String {
        let (row, column) = self.place();
        format!("{column}+{row}")
    }
}

impl Matrix {
    /// Reads a matrix file.
    pub fn parse(file: &File) -> Result<Self, InputError> {
        let matrix: Self = toml::from_str(file.text()).map_err(|error| {
            let range = error.span().unwrap_or_default();
            InputError::at(&file.span(range), error.message())
        })?;
        let complain = |message: String| Err(InputError::new(format!("{}: {message}", file.name())));
        let mut names = BTreeSet::new();
        if let Some(twice) = matrix.cells().iter().map(Cell::name).find(|name| !names.insert(name.clone())) {
            return complain(format!("the cell `{twice}` is declared twice"));
        }
        // Which cells an upgrade has is known only from its repository.
        let is_of_an_upgrade = |name: &str| {
            matrix.upgrades.iter().any(|it| name.strip_prefix(it.name()).is_some_and(|rest| rest.starts_with('+')))
        };
        if let Some(unknown) = matrix.pull_request.iter().find(|name| !names.contains(*name) && !is_of_an_upgrade(name))
        {
            return complain(format!("`pull-request` names `{unknown}`, which is not a cell"));
        }
        Ok(matrix)
    }

    pub(super) fn built_in() -> Result<Self, InputError> {
        Self::parse(&File::new("the built-in matrix", include_str!("../../matrix.toml")))
    }

    /// The cells of the suite, and then those of the policies.
    pub fn cells(&self) -> Vec<Cell<'_>> {
        let mut cells = Vec::new();
        for aws in &self.suite.aws {
            cells.extend(self.suite.kubernetes.iter().map(|kubernetes| Cell::Suite { aws, kubernetes }));
        }
        for policy in &self.policies {
            for (releases, passes) in [(&policy.passes, true), (&policy.fails, false)] {
                cells.extend(releases.iter().map(|release| Cell::Controller { release, policy, passes }));
            }
        }
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_excuses_only_its_back_end_its_scenarios_and_its_reason() {
        let text = "[[unsupported]]\nkubernetes = 'apiserver'\nreason = 'no pods'\nscenarios = ['pods run']";
        let gap = Matrix::parse(&File::new("m.toml", text)).unwrap().gaps.remove(0);
        assert!(gap.is_of("moto", "apiserver@1.30") && !gap.is_of("moto", "kind"));
        assert!(gap.covers("pods run (row 1)", "it has no pods"));
        assert!(!gap.covers("pods run", "HTTP 500") && !gap.covers("jobs run", "it has no pods"));
    }
}
