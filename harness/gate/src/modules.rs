//! Terraform modules whose source or version moved. Unless both were read, nothing is known of what the move grants.

use seatrial_report::{Finding, Severity};
use seatrial_source::Span;
use seatrial_terraform::ModuleCall;

use crate::sides::{Both, Files, matched};

const HELP: &str = "check out each side in a folder of its own, run `terraform get` in both, and compare the two folders; \
                    or compare `terraform show -json` of a plan";

/// A *cannot tell* for each such module, with the places of its calls.
pub(crate) fn moved_unread(sides: Both<Files>) -> Vec<(Finding, Vec<Span>)> {
    calls(sides).into_iter().filter_map(|[before, after]| judge(before, after)).collect()
}

/// Each call, with the same call of the same root module on the other side.
fn calls<'a>(sides: Both<Files<'a>>) -> Vec<Both<Option<&'a ModuleCall>>> {
    let placed = sides.map(|side| {
        let each = side.inputs.terraform.iter().flat_map(|configuration| {
            configuration.module_calls.iter().map(|call| (call, side.place(&configuration.directory)))
        });
        each.collect()
    });
    matched(placed, |call: &ModuleCall| &call.address)
}

fn kept<'a>(sides: Both<Files<'a>>) -> impl Iterator<Item = Both<&'a ModuleCall>> {
    calls(sides).into_iter().filter_map(|[before, after]| Some([before?, after?]))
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
        .filter(|(old, new)| old.version != new.version && old.installed_version == new.installed_version);
    let shared = shared.and_then(|(old, _)| old.installed_version.as_ref());
    let note = shared.map(|version| format!("both sides were read from a copy of {version}"));
    let notes: Vec<_> = [unread("old", before), unread("new", after), note].into_iter().flatten().collect();
    if notes.is_empty() {
        return None;
    }
    let message = format!("`{}` {what}, and what that grants was not read", call.address);
    let mut finding = Finding::new("module-not-read", Severity::Unknown, message).at(&call.span, "").help(HELP);
    finding.notes = notes;
    finding.help.extend(
        shared.map(|_| "where both constraints fetch that version, only a plan or exact versions settle it".into()),
    );
    Some((finding, before.iter().chain(&after).map(|call| call.span.clone()).collect()))
}

/// The places of the calls that are the same on both sides, arguments included.
pub(crate) fn unmoved(sides: Both<Files>) -> Vec<Span> {
    let given = |call: &ModuleCall| -> Option<Vec<_>> {
        let each = call.instances.iter().map(|it| {
            let files: Vec<_> = it.files.iter().map(|(_, digest)| *digest).collect();
            Some((it.address.clone(), it.arguments.digest().filter(|_| it.doubt.is_none())?, files))
        });
        each.collect::<Option<_>>().filter(|_| call.unread.is_some())
    };
    let same = kept(sides).filter(|[a, b]| {
        // Nothing pins the text of a local module.
        !a.source.starts_with('.')
            && given(a).is_some()
            && (&a.source, &a.version, given(a)) == (&b.source, &b.version, given(b))
    });
    same.flatten().map(|call| call.span.clone()).collect()
}

/// Whether the old side, and the new, lacks the text of a module that the other has. Such a side seems to grant nothing
/// of it, so the other's gains, or losses, prove nothing.
pub(crate) fn one_sided(sides: Both<Files>) -> Both<bool> {
    [0, 1].map(|side| kept(sides).any(|call| call[side].unread.is_some() && call[1 - side].unread.is_none()))
}
