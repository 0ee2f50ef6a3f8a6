//! Terraform modules and Helm charts whose source or version moved. Unless both were read, nothing is known of what the move grants.

use std::cmp::Reverse;
use std::path::Path;

use seatrial_inputs::Inputs;
use seatrial_report::{Finding, Severity};
use seatrial_source::Span;
use seatrial_terraform::{Configuration, ModuleCall, Resource};

const HELP: &str = "check out each side in a folder of its own, run `terraform get` in both, and compare the two folders; \
                    or compare `terraform show -json` of a plan";

/// A *cannot tell* for each such module, with the places of its calls.
pub(crate) fn moved_unread(old: &Inputs, new: &Inputs) -> Vec<(Finding, Vec<Span>)> {
    let kept_or_added = calls(new, old).map(|(call, before)| (before, Some(call)));
    let removed = calls(old, new).filter(|(_, after)| after.is_none()).map(|(call, _)| (Some(call), None));
    kept_or_added.chain(removed).filter_map(|(before, after)| judge(before, after)).collect()
}

/// Each call of one side, with the same call on the other.
fn calls<'a>(side: &'a Inputs, other: &'a Inputs) -> impl Iterator<Item = (&'a ModuleCall, Option<&'a ModuleCall>)> {
    side.terraform.iter().flat_map(move |configuration| {
        let twin = nearest(configuration, &other.terraform)
            .filter(|twin| nearest(twin, &side.terraform).is_some_and(|back| std::ptr::eq(back, configuration)));
        let find = move |address: &str| twin?.module_calls.iter().find(|call| call.address == address);
        configuration.module_calls.iter().map(move |call| (call, find(&call.address)))
    })
}

/// The sides lie under different roots, so directories are matched from their ends.
fn nearest<'a>(configuration: &Configuration, others: &'a [Configuration]) -> Option<&'a Configuration> {
    let shared =
        |other: &Path| configuration.directory.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    others.iter().max_by_key(|other| (shared(&other.directory), Reverse(other.directory.iter().count())))
}

fn judge(before: Option<&ModuleCall>, after: Option<&ModuleCall>) -> Option<(Finding, Vec<Span>)> {
    let pin = |call: &ModuleCall| call.version.clone().unwrap_or_else(|| call.source.clone());
    let (call, what) = match (before, after) {
        (Some(old), Some(new)) if old.source != new.source => {
            (new, format!("moves from `{}` to `{}`", old.source, new.source))
        }
        (Some(old), Some(new)) if old.version != new.version => {
            (new, format!("moves from `{}` to `{}`", pin(old), pin(new)))
        }
        (None, Some(new)) => (new, "is added".to_owned()),
        (Some(old), None) => (old, "is removed".to_owned()),
        _ => return None,
    };
    let unread = |side, call: Option<&ModuleCall>| Some(format!("on the {side} side, {}", call?.unread.as_ref()?));
    // Two constraints that one copy meets say nothing of what each would fetch.
    let shared = before
        .zip(after)
        .filter(|(old, new)| old.source == new.source && old.installed_version == new.installed_version);
    let shared = shared.and_then(|(old, _)| old.installed_version.as_ref());
    let shared = shared.map(|version| format!("both sides were read from a copy of {version}"));
    let notes: Vec<_> = [unread("old", before), unread("new", after), shared].into_iter().flatten().collect();
    if notes.is_empty() {
        return None;
    }
    let message = format!("`{}` {what}, and what that grants was not read", call.address);
    let mut finding = Finding::new("module-not-read", Severity::Unknown, message).at(&call.span, "").help(HELP);
    finding.notes = notes;
    Some((finding, before.iter().chain(&after).map(|call| call.span.clone()).collect()))
}

/// The places of the calls that are the same on both sides, arguments included.
pub(crate) fn unmoved(old: &Inputs, new: &Inputs) -> Vec<Span> {
    let both = calls(new, old).filter_map(|(call, before)| Some([call, before?]));
    let same = both.filter(|[a, b]| {
        a.arguments.is_some() && (&a.source, &a.version, &a.arguments) == (&b.source, &b.version, &b.arguments)
    });
    same.flatten().map(|call| call.span.clone()).collect()
}

/// Whether the old side, and the new, lacks the text of a module that the other has. Such a side seems to grant nothing
/// of it, so the other's gains, or losses, prove nothing.
pub(crate) fn one_sided(old: &Inputs, new: &Inputs) -> [bool; 2] {
    [(old, new), (new, old)].map(|(side, other)| {
        calls(side, other).any(|(call, twin)| call.unread.is_some() && twin.is_some_and(|twin| twin.unread.is_none()))
    })
}

/// A *cannot tell* for each `helm_release` whose chart moved, and whether that is the load balancer controller's.
pub(crate) fn moved_charts(old: &Inputs, new: &Inputs) -> Vec<(Finding, bool)> {
    let pin = |release: &Resource| {
        let part = |name: &str| release.body.get(name).and_then(|value| value.as_str().map(str::to_owned));
        ["repository", "chart", "version"].map(part)
    };
    let mut found = Vec::new();
    for configuration in &new.terraform {
        let earlier = nearest(configuration, &old.terraform).map(Configuration::resources).unwrap_or_default();
        for release in configuration.resources().iter().filter(|resource| resource.kind == "helm_release") {
            if earlier.iter().any(|other| other.address == release.address && pin(other) != pin(release)) {
                let message = format!("the chart of `{}` moves, and what it installs was not read", release.address);
                let finding = Finding::new("chart-not-read", Severity::Unknown, message)
                    .at(&release.span, "")
                    .help("compare `helm template` of both versions; for the load balancer controller, give `gate` its release with `--controller`");
                let [_, chart, _] = pin(release);
                found.push((finding, chart.is_none_or(|chart| chart.contains("aws-load-balancer-controller"))));
            }
        }
    }
    found
}
