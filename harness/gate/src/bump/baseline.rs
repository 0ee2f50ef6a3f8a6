//! What a change breaks: the findings of the new side that the old side, under the old release, does not have.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use seatrial_report::{Finding, Severity};

use super::controllers::Controllers;
use crate::compare::Folders;
use crate::installed::change::RollOut;
use crate::judgement::Judgement;
use crate::options::LBC;
use crate::told::Told;

type Identity<'a> = (&'static str, Option<&'a str>, &'a str);

/// The findings of one side.
pub(super) struct Baseline<'a> {
    known: HashMap<Identity<'a>, Vec<&'a Finding>>,
    folders: &'a Folders<'a>,
}

impl<'a> Baseline<'a> {
    pub(super) fn new(judgement: &'a Judgement, folders: &'a Folders<'a>) -> Self {
        let mut known = HashMap::<_, Vec<_>>::new();
        judgement.all_findings().for_each(|finding| known.entry(finding.identity()).or_default().push(finding));
        Self { known, folders }
    }

    fn twins(&self, finding: &'a Finding) -> &[&'a Finding] {
        self.known.get(&finding.identity()).map_or(&[], Vec::as_slice)
    }

    /// A doubt is the same only if all that it depends on is.
    fn has(&self, finding: &'a Finding) -> bool {
        let mut twins = self.twins(finding).iter();
        match (finding.severity, finding.basis) {
            (Severity::Unknown, None) => false,
            (Severity::Unknown, basis) => twins.any(|twin| twin.basis == basis && twin.severity >= Severity::Unknown),
            (severity, _) => twins.any(|twin| twin.severity >= severity),
        }
    }

    fn places(&self, finding: &'a Finding) -> HashSet<Option<&'a Path>> {
        self.twins(finding).iter().map(|twin| self.place(twin)).collect()
    }

    fn place(&self, finding: &'a Finding) -> Option<&'a Path> {
        finding.location.as_ref().map(|label| self.folders.place(&label.span))
    }

    /// Leaves in a judgement what is the change's. Gives the errors and doubts that are not, each with the
    /// controller that it is about. `unsimulated` is what is said of a load balancer controller that could not be made out.
    pub(super) fn keep_new(
        &self,
        after: &mut Judgement,
        controllers: &Controllers,
        unsimulated: &Told,
    ) -> Vec<(Option<String>, Finding)> {
        let now = Baseline::new(after, self.folders);
        // The same fault in one more file is new. In as many files, it has only moved.
        let has_spread = |finding| {
            let (was, is) = (self.places(finding), now.places(finding));
            is.len() > was.len() && !was.contains(&now.place(finding))
        };
        let is_new = Vec::from_iter(
            after.all_findings().map(|it| !self.has(it) || it.severity >= Severity::Unknown && has_spread(it)),
        );
        let roll_outs = controllers.roll_outs();
        let during = Vec::from_iter(roll_outs.iter().flat_map(|roll_out| self.during(roll_out, &now)));

        let (mut is_new, mut preexisting, mut quiet) = (is_new.into_iter(), Vec::new(), HashSet::new());
        let own =
            after.controllers.iter_mut().map(|controller| (Some(controller.name.clone()), &mut controller.findings));
        for (name, findings) in own.chain([(None, &mut after.findings)]) {
            for finding in findings.extract_if(.., |_| is_new.next() == Some(false)) {
                match finding.severity >= Severity::Unknown {
                    true => preexisting.push((name.clone().or(unsimulated.has(&finding).then(|| LBC.into())), finding)),
                    false => drop(quiet.insert(finding.message)),
                }
            }
        }
        after.context.extend(
            (!quiet.is_empty())
                .then(|| format!("warnings and notes that both sides have: {} (`check` shows them)", quiet.len())),
        );
        let moves = |RollOut { name, from, to, .. }: &RollOut| {
            format!("{name} moves from {from} to {to}, and each was simulated on both sides")
        };
        after.context.extend(roll_outs.iter().map(moves));
        after.extend(during);
        preexisting
    }

    /// What breaks only while one release runs with the other side's files.
    fn during(&self, RollOut { from, to, lagging, leading, .. }: &'a RollOut, now: &Baseline<'a>) -> Vec<Finding> {
        let is_new = |finding: &&'a Finding| {
            let is_told =
                |side: &Baseline<'a>| side.twins(finding).iter().any(|twin| twin.severity >= finding.severity);
            finding.severity >= Severity::Unknown && !is_told(self) && !is_told(now)
        };
        let lagging = lagging.iter().filter(is_new);
        let lagging = lagging.map(|it| {
            it.clone().note(format!("this is release {from} on the new side: it runs until {to} has rolled out"))
        });
        lagging.chain(leading.iter().filter(is_new).map(|finding| policy_first(finding, to))).collect()
    }
}

fn policy_first(finding: &Finding, to: &str) -> Finding {
    let mut warning = finding.clone();
    warning.severity = Severity::Warning;
    warning.message = format!("if {to} starts before the rest of the change is applied: {}", finding.message);
    (warning.help, warning.fix) = (Vec::new(), None);
    warning.help("apply the policy first, then roll out the controller")
}
