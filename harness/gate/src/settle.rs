//! From the judgements of all environments to one report. Nothing else decides what a finding weighs in the end.

use std::collections::{HashMap, HashSet};

use seatrial_inputs::{Item, ItemId, Repository};
use seatrial_report::{Finding, Report, Severity, Verdict};
use seatrial_source::{Digest, InputError, Span};
use serde_json::{Value, json};

use crate::coverage::{self, Coverage};
use crate::environment::Environment;
use crate::judgement::{Controller, Judgement};
use crate::merged::{Lines, Merged};
use crate::partition::Group;
use crate::told::Told;

/// What is left of an environment once it has been judged.
pub(crate) struct Settled<'a> {
    pub(crate) group: &'a Group<'a>,
    pub(crate) judgement: Judgement,
    pub(crate) coverage: Coverage,
}

/// Weighs the findings of one environment by what was not judged in it.
///
/// # Errors
/// For bad usage, and for a file that was named and cannot be used.
pub(crate) fn environment<'a>(
    environment: &Environment<'a>,
    mut judgement: Judgement,
) -> Result<Settled<'a>, Vec<InputError>> {
    let errors = std::mem::take(&mut judgement.errors);
    let unusable = unusable(errors, &[environment])?;
    // A malformed policy is an error already.
    judgement.extend(Told::of(&judgement.findings).rest(unusable));

    let items = &environment.inputs.items;
    let rewriters = Vec::from_iter(items.iter().filter(|item| item.rewrites.is_some()));
    let rewriter = |item: &Item| rewriters.iter().find(|rewriter| rewriter.may_rewrite(item));
    let holder = |span: &Span| {
        items.iter().find(|item| item.span.file() == span.file() && item.span.range().contains(&span.range().start))
    };
    let is_rewritten = |finding: &Finding| {
        let label = finding.location.as_ref().filter(|_| !rewriters.is_empty() && finding.severity == Severity::Error);
        label.and_then(|label| rewriter(holder(&label.span)?)).is_some()
    };
    for controller in &mut judgement.controllers {
        let mut own = items.iter().filter(|item| !rewriters.is_empty() && controller.rests_on.contains(&item.id()));
        let doubt = own.find_map(|item| rewriter(item).map(|by| coverage::rewrites(by, item).about(by.digest)));
        controller
            .findings
            .iter_mut()
            .filter(|it| doubt.is_some() || is_rewritten(it))
            .for_each(|it| soften(it, REWRITTEN));
        controller.findings.extend(doubt);
        controller.verdict = verdict(controller);
    }
    judgement.findings.iter_mut().filter(|it| is_rewritten(it)).for_each(|it| soften(it, REWRITTEN));
    let coverage = coverage::coverage(&environment.inputs, &judgement);
    Ok(Settled { group: environment.group, judgement, coverage })
}

fn verdict(controller: &Controller) -> Verdict {
    match controller.findings.iter().map(|finding| finding.severity).max() {
        Some(Severity::Error) => Verdict::Fail,
        Some(Severity::Unknown) => Verdict::Unknown,
        _ if controller.was_simulated => Verdict::Pass,
        _ => Verdict::Unknown,
    }
}

const REWRITTEN: &str = "this is so as the manifests are written, and a kustomization may change that";

fn soften(finding: &mut Finding, why: &str) {
    if finding.severity == Severity::Error {
        finding.severity = Severity::Unknown;
        finding.notes.push(why.to_owned());
    }
}

/// A *cannot tell* for each fault in a file that a walk came upon.
///
/// # Errors
/// With the others.
pub(crate) fn unusable(
    mut errors: Vec<InputError>,
    environments: &[&Environment],
) -> Result<Vec<Finding>, Vec<InputError>> {
    errors.dedup();
    let is_usage = |error: &InputError| {
        let Some(file) = error.span.as_ref().map(|span| span.file().name()) else { return true };
        environments.iter().any(|it| {
            let given = it.options.files().flat_map(|inputs| &inputs.files);
            it.repository.files.iter().filter(|own| own.is_named).chain(given).any(|own| own.name == file)
        })
    };
    if errors.iter().any(is_usage) {
        return Err(errors.into_iter().filter(is_usage).collect());
    }
    let doubt = |error: &InputError| {
        let text = error.span.as_ref().map(|span| Digest::of([span.file().text()]));
        Finding::from_input_error("unread-input", Severity::Unknown, error).about(text)
    };
    Ok(errors.iter().map(doubt).collect())
}

/// The report of several environments. `side` is the one of `repository`.
pub(crate) fn report(mut all: Vec<Settled>, repository: &Repository, side: usize) -> Report {
    doubt_guesses(&mut all, side);
    let (mut report, mut controllers) = (Report::default(), Vec::new());
    let (mut judged, mut not_judged, mut seen) = (HashSet::<ItemId>::new(), Vec::new(), HashSet::new());
    let mut shared = Merged::default();
    let is_only = all.len() == 1;
    let (mut said, mut told) = (HashSet::new(), Told::default());
    let (mut context, mut summary) = (Lines::default(), Lines::default());
    for Settled { group, judgement, coverage } in all {
        for controller in judgement.controllers {
            summary.add(controller.to_string(), &group.name);
            let (mut own, verdict) = (controller.findings, controller.verdict);
            own.iter_mut().for_each(|finding| finding.environments = vec![group.name.clone()]);
            let (name, release, role) = (controller.name, controller.release, controller.role);
            controllers.push(json!({"name": name, "release": release, "environment": group.name, "role": role, "verdict": verdict.as_str()}));
            told.extend(&own);
            report.findings.extend(own);
        }
        let doubts = told.rest(coverage.doubts);
        judgement.findings.into_iter().chain(doubts).for_each(|finding| shared.finding(finding, &group.name));
        judgement.context.into_iter().for_each(|line| context.add(line, &group.name));
        report.judged.extend(
            Vec::from_iter(judgement.judged.into_iter().map(|it| (!said.contains(&it), it))).into_iter().filter_map(
                |(is_new, it)| {
                    said.insert(it.clone());
                    is_new.then_some(it)
                },
            ),
        );
        report
            .tables
            .extend(Vec::from_iter(judgement.tables.into_iter().filter(|table| !report.tables.contains(table))));
        report
            .extra
            .extend(Vec::from_iter(judgement.fields.into_iter().filter(|(name, _)| !report.extra.contains_key(name))));
        judged.extend(coverage.judged);
        not_judged.extend(coverage.not_judged.into_iter().filter(|it| seen.insert(it.item.id())));
    }
    report.findings.extend(shared.findings);
    (report.context, report.summary) = (context.finish(is_only), summary.finish(is_only));
    report.extra.insert("controllers".into(), controllers.into());

    let entries = || repository.entry_points.iter().filter(|entry| !entry.has_open_inputs).map(|entry| entry.inputs());
    let is_inert = |item: &&std::sync::Arc<Item>| {
        item.facets.is_empty() && !judged.contains(&item.id()) && !seen.contains(&item.id())
    };
    let inert =
        entries().map(|inputs| inputs.inert.len() + inputs.items.iter().filter(is_inert).count()).sum::<usize>();
    let judged = judged.difference(&seen).count();
    if !not_judged.is_empty() {
        let count = not_judged.len();
        report
            .summary
            .push(format!("coverage: {judged} judged, {inert} inert, {count} not judged (`--verbose` lists them)"));
        report.details.extend(
            not_judged.iter().map(|it| format!("not judged: {} ({}): {}", it.item.title(), it.item.span, it.reason)),
        );
    }
    let entry = |it: &coverage::NotJudged| {
        let location =
            json!({"file": it.item.span.file().name(), "line": it.item.span.line(), "column": it.item.span.column()});
        json!({"item": it.item.title(), "location": location, "reason": it.reason})
    };
    let not_judged = Value::from_iter(not_judged.iter().map(entry));
    report.extra.insert("coverage".into(), json!({"judged": judged, "inert": inert, "not_judged": not_judged}));
    report
}

/// Where nothing says which branches go together, a failure is definite only if every way of combining them has it.
fn doubt_guesses(all: &mut [Settled], side: usize) {
    let file = |finding: &Finding| finding.location.as_ref().map(|label| label.span.file().name().to_owned());
    let key = |finding: &Finding| (format!("{:?}", finding.identity()), file(finding));
    let (mut holders, mut failing) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for settled in all.iter().filter(|settled| settled.group.is_guessed) {
        let items = settled.group.side(side).flat_map(|entry| &entry.inputs().items);
        let files = HashSet::<_>::from_iter(items.map(|item| item.span.file().name()));
        files.into_iter().for_each(|name| *holders.entry(name.to_owned()).or_default() += 1);
        let errors = settled.judgement.all_findings().filter(|finding| finding.severity == Severity::Error);
        HashSet::<_>::from_iter(errors.map(key)).into_iter().for_each(|key| *failing.entry(key).or_default() += 1);
    }
    for Settled { judgement, .. } in all.iter_mut().filter(|settled| settled.group.is_guessed) {
        let own = judgement.controllers.iter_mut().flat_map(|controller| &mut controller.findings);
        for finding in own.chain(&mut judgement.findings) {
            if failing
                .get(&key(finding))
                .zip(file(finding).and_then(|name| holders.get(&name)))
                .is_some_and(|(failing, all)| failing < all)
            {
                soften(
                    finding,
                    "it depends on which folders go together: declare each `[[environment]]` in `seatrial.toml`",
                );
            }
        }
        let softened = judgement.controllers.iter_mut().filter(|it| side == 0 && it.verdict == Verdict::Fail);
        softened.for_each(|controller| controller.verdict = verdict(controller));
    }
}

/// What there is to say of the files and options as a whole.
pub(crate) fn remarks(all: &[&Repository]) -> Vec<Finding> {
    let unused = |why| Finding::new("unused-option", Severity::Unknown, why).help("see whether it is misspelt");
    Repository::unused_options(all).into_iter().map(unused).collect()
}

/// A failed render leaves an empty file.
pub(crate) fn empty(name: &str) -> Finding {
    Finding::new("empty-input", Severity::Unknown, format!("`{name}` is empty"))
        .help("see whether the command that wrote it failed")
}

/// A *cannot tell* if the paths hold nothing that could bear on access. With `counts_inert`, any item shows that they
/// are the right paths.
pub(crate) fn nothing_compared(sides: [&Repository; 2], counts_inert: bool) -> Option<Finding> {
    let mut all = sides.iter().flat_map(|side| &side.entry_points).map(|entry| entry.inputs());
    let has_something = all.any(|inputs| {
        let is_compared =
            |item: &std::sync::Arc<Item>| !item.facets.is_empty() || item.kind.starts_with("CustomResourceDefinition");
        inputs.items.iter().any(is_compared)
            || counts_inert && (!inputs.inert.is_empty() || !inputs.items.is_empty() || !inputs.roots.is_empty())
    });
    let finding = Finding::new("nothing-judged", Severity::Unknown, "found nothing to compare");
    (!has_something)
        .then(|| finding.help("give IAM policies, Terraform, Kubernetes RBAC, or a kOps or HyperShift cluster"))
}
