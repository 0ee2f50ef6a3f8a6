//! Whether a controller works: as it is installed, and at other releases.

use seatrial_report::{Report, Verdict};
use seatrial_source::InputError;

use super::evidence::undecided;
use super::unseen;
use crate::check::judge_each;
use crate::environment::Whole;
use crate::opened::Opened;
use crate::options::CheckOptions;
use crate::partition::partition;
use crate::settle;
use crate::spelling::absent;

/// A controller in one environment, as `check` finds it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Installed {
    pub name: String,
    pub release: Option<String>,
    pub environment: String,
}

/// Every installation, and each that an environment seems to have without showing it.
///
/// # Errors
/// As [`crate::check`].
pub fn installed(opened: &Opened) -> Result<Vec<Installed>, Vec<InputError>> {
    Ok(judge(opened, &opened.options, None, &[])?.0)
}

/// One controller of a repository.
pub struct Upgrade<'a> {
    opened: &'a Opened,
    name: &'a str,
    installed: &'a [Installed],
}

impl<'a> Upgrade<'a> {
    /// `installed` is what [`installed`] gives.
    pub fn new(opened: &'a Opened, name: &'a str, installed: &'a [Installed]) -> Self {
        Self { opened, name, installed }
    }

    /// What `check` says of just that controller, in the environments that have it. If none has, a release makes it
    /// one that is yet to be installed in each.
    ///
    /// # Errors
    /// If no environment has it, or it has no such release.
    pub fn at(&self, release: Option<&str>) -> Result<Report, Vec<InputError>> {
        let Self { opened, name, installed } = *self;
        let own = Vec::from_iter(installed.iter().filter(|it| it.name == name).map(|it| it.environment.as_str()));
        let options = match release {
            Some(release) => &opened.options.at_release(name, release),
            None if own.is_empty() => return self.not_installed(),
            None => &opened.options,
        };
        Ok(judge(opened, options, Some(name), &own)?.1)
    }

    fn not_installed(&self) -> Result<Report, Vec<InputError>> {
        let error = absent("controller", self.name, self.installed.iter().map(|it| it.name.as_str()));
        let all = self.opened.repository.merged();
        let unread = unseen::of_subjects(&all).first().copied();
        Ok(Report::new(vec![unseen::unmatched(error, unread)?]))
    }
}

/// With no `environments`, all are judged.
fn judge(
    opened: &Opened,
    options: &CheckOptions,
    name: Option<&str>,
    environments: &[&str],
) -> Result<(Vec<Installed>, Report), Vec<InputError>> {
    options.controller.validate()?;
    let repository = &opened.repository;
    let mut groups = partition(&[repository], &options.environments, &options.only)?;
    groups.retain(|group| environments.is_empty() || environments.contains(&group.name.as_str()));
    let whole = Whole::new(repository);
    let (mut all, mut installed) = (judge_each(&groups, &whole, options)?, Vec::new());
    let mut is_sure = true;
    for settle::Settled { group, judgement, coverage } in &mut all {
        judgement.controllers.retain(|controller| name.is_none_or(|name| controller.name == name));
        is_sure &= judgement.controllers.iter().all(|controller| controller.verdict == Verdict::Pass);
        installed.extend(judgement.controllers.iter().map(|controller| Installed {
            name: controller.name.clone(),
            release: controller.release.clone(),
            environment: group.name.clone(),
        }));
        judgement.findings.clear();
        for wanted in judgement.wanted.iter().filter(|wanted| name.is_none_or(|name| *wanted == name)) {
            installed.push(Installed { name: wanted.clone(), release: None, environment: group.name.clone() });
            let doubt =
                undecided(format!("the files seem to need `{wanted}` or to install it, and its release is not known"));
            judgement.findings.push(doubt.help("`seatrial check` shows where"));
        }
        coverage.doubts.clear();
    }
    let mut report = settle::report(all, repository, 0);
    report.findings.extend(settle::remarks(&[repository]));
    if report.verdict() == Verdict::Pass && (!is_sure || installed.is_empty()) {
        report.findings.push(undecided("the controller's calls could not be judged under any policy"));
    }
    report.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    Ok((installed, report))
}
