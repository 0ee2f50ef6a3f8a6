//! Terraform modules whose source or version moved. Unless both were read, nothing is known of what the move grants.

use std::cmp::Reverse;
use std::path::Path;

use seatrial_inputs::Inputs;
use seatrial_report::{Finding, Severity};
use seatrial_source::Span;
use seatrial_terraform::{Configuration, ModuleCall};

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
