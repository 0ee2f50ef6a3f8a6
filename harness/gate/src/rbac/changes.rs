//! The RBAC side of `diff` and `gate`.

use seatrial_rbac::{Authorizer, Loaded, User, Version};
use seatrial_report::{Change, Comparison, Finding, Severity};
use seatrial_source::{InputError, Node};

use super::clusters::Clusters;
use super::{has_rbac, in_doubt};
use crate::sides::{Both, Files};

/// `None` when neither side has anything of this area.
pub(crate) fn diff(sides: Both<Files>) -> Result<Option<Comparison>, Vec<InputError>> {
    if !sides.iter().any(|side| has_rbac(side.inputs)) {
        return Ok(None);
    }
    let clusters = Clusters::new(sides);
    let each = clusters.each().map(compare).collect::<Result<Vec<_>, _>>()?;
    let mut all = compare(clusters.common())?;
    if !each.is_empty() {
        // This part lacks some roles and bindings, so it speaks only of subjects whose grants it has whole.
        all.unknown.clear();
        [&mut all.gained, &mut all.lost]
            .into_iter()
            .for_each(|list| list.retain(|it| it.witness.get("role").is_none()));
    }
    let is_same = |a: &Change, b: &Change| a.summary == b.summary && a.span == b.span;
    for mut cluster in each {
        cluster.gained.retain(|change| !all.gained.iter().any(|known| is_same(known, change)));
        cluster.lost.retain(|change| !all.lost.iter().any(|known| is_same(known, change)));
        cluster.unknown.retain(|doubt| !all.unknown.contains(doubt));
        all.merge(cluster);
    }
    Ok(Some(all))
}

/// Two states of one cluster.
fn compare(objects: Both<Vec<&Node>>) -> Result<Comparison, Vec<InputError>> {
    let both = |namespace: Option<&str>| match objects
        .each_ref()
        .map(|side| Authorizer::load(Version::default(), side.iter().copied(), namespace))
    {
        [Ok(old), Ok(new)] => Ok((old, new)),
        sides => Err(sides.into_iter().filter_map(Result::err).flatten().collect::<Vec<_>>()),
    };
    let (old, new) = both(None)?;
    // A side that shows where its objects are applied speaks for one that does not.
    let (old, new) = match (old.namespace.as_str(), new.namespace.as_str()) {
        ("default", shown) | (shown, "default") if shown != "default" => both(Some(shown))?,
        _ => (old, new),
    };
    let changes = seatrial_rbac::compare(&old.authorizer, &new.authorizer);
    let mut comparison =
        Comparison::new(changes.gained.iter().map(change).collect(), changes.lost.iter().map(change).collect());
    comparison.unknown.extend(changes.doubts.iter().map(|doubt| in_doubt("all that changes", doubt)));
    comparison.unknown.extend(newly_refused(&old, &new));
    Ok(comparison)
}

/// An object that the server refuses was left out, so a change to it went unseen.
fn newly_refused(old: &Loaded, new: &Loaded) -> impl Iterator<Item = Finding> {
    let changed = new.refused.iter().filter(|(object, _)| old.refused.iter().all(|(before, _)| before != object));
    changed.map(|(object, refusal)| {
        Finding::new("rbac-unknown", Severity::Unknown, "cannot tell what it would grant, since the server refuses it")
            .at(refusal.span.as_ref().unwrap_or(object.span()), "")
            .note(&refusal.message)
            .object(object.to_string())
    })
}

fn change(change: &seatrial_rbac::Change) -> Change {
    let holder = User::new("", None::<String>);
    let mut witness = change.witness.to_review(change.user.as_ref().unwrap_or(&holder));
    if let Some(fields) = witness.as_object_mut().filter(|_| change.user.is_none()) {
        fields.retain(|key, _| key.ends_with("Attributes"));
        fields.insert("role".into(), change.subject.as_str().into());
    }
    let mut shown = Change::new(change.to_string(), witness)
        .scope("subject", [&change.subject])
        .scope("verb", &change.verbs)
        .scope("resource", [&change.target])
        .scope("name", [change.name.as_deref().unwrap_or("*")])
        .scope("namespace", [change.namespace.as_deref().unwrap_or("*")]);
    if change.target.contains('*') || change.verbs.iter().any(|verb| verb == "*") {
        shown = shown.example(change.witness.to_string());
    }
    if !change.dangers.is_empty() {
        let dangers: Vec<_> = change.dangers.iter().map(|danger| danger.describe()).collect();
        shown = shown.note(format!("dangerous: {}", dangers.join("; ")));
    }
    shown.notes.extend(change.route.iter().map(|route| format!("through {route}")));
    shown.span.clone_from(&change.span);
    shown
}
