//! Who is newly let in or shut out, and which strings a changed CustomResourceDefinition judges differently.

use seatrial_inputs::{Inputs, Object};
use seatrial_network::pattern::{FieldChange, compare_crds};
use seatrial_network::service::ApiServer;
use seatrial_network::{Exposure, Opening, Shift, Source, compare, hypershift};
use seatrial_report::{Change, Comparison, Finding, Severity};
use seatrial_source::{InputError, Span};
use serde_json::json;

use super::{Clusters, finding};

/// How many ranges a summary names, and how long a string it quotes. The witness is always whole.
const NAMED_RANGES: usize = 3;
const SHOWN_CHARACTERS: usize = 60;

/// `None` when neither side has anything of this area.
pub(crate) fn diff(old: &Inputs, new: &Inputs) -> Result<Option<Comparison>, Vec<InputError>> {
    let (before, after) = (Clusters::read(old, ApiServer::default())?, Clusters::read(new, ApiServer::default())?);
    let mut found = Vec::from_iter(definitions(old, new));
    for (was, is) in pairs(before.exposures().collect(), after.exposures().collect(), |one| &one.object) {
        found.push(clusters(was, is));
    }
    for pair in pairs(before.hosted.iter().collect(), after.hosted.iter().collect(), |one| &one.exposure.object) {
        if let (Some(was), Some(is)) = pair
            && let Some(fault) = hypershift::update_fault(was, is)
        {
            let mut comparison = Comparison::default();
            comparison.unknown.push(finding(&fault, &is.exposure.object));
            found.push(comparison);
        }
    }
    Ok(found.into_iter().reduce(|mut all, next| {
        all.merge(next);
        all
    }))
}

/// Matches the sides by name. A lone one on each side is a pair whatever they are called.
fn pairs<'a, T>(mut old: Vec<&'a T>, new: Vec<&'a T>, name: fn(&T) -> &str) -> Vec<(Option<&'a T>, Option<&'a T>)> {
    let are_alone = old.len() == 1 && new.len() == 1;
    let mut pairs = Vec::new();
    for is in new {
        let was = old.iter().position(|was| are_alone || name(was) == name(is)).map(|at| old.remove(at));
        pairs.push((was, Some(is)));
    }
    pairs.extend(old.into_iter().map(|was| (Some(was), None)));
    pairs
}

fn clusters(old: Option<&Exposure>, new: Option<&Exposure>) -> Comparison {
    let difference = match old.zip(new) {
        Some((old, new)) => compare(Some(&without_shared_doubts(old, new)), Some(&without_shared_doubts(new, old))),
        None => compare(old, new),
    };
    let object = new.or(old).map_or("", |exposure| &exposure.object);
    let gained = difference.gained.iter().map(|shift| change(shift, object));
    let lost = difference.lost.iter().map(|shift| {
        let mut change = change(shift, object);
        change.notes.extend(shift.opening.lingers.map(|why| format!("it may stay open: {why}")));
        change
    });
    let mut comparison = Comparison::new(gained.collect(), lost.collect());
    comparison.unknown.extend(difference.doubts.iter().map(|doubt| finding(doubt, object)));
    comparison
}

/// A cluster whose text is untouched is no less known than it was, so it does not hold up every other change.
fn without_shared_doubts(this: &Exposure, other: &Exposure) -> Exposure {
    let same_text = |a: &Span, b: &Span| a.file().text()[a.range()] == b.file().text()[b.range()];
    let is_shared = |way: &Opening| {
        matches!(way.source, Source::Unknown(_))
            && other.openings.iter().any(|twin| twin.source == way.source && same_text(&twin.span, &way.span))
    };
    let mut this = this.clone();
    if same_text(&this.span, &other.span) {
        this.openings.retain(|way| !is_shared(way));
    }
    this
}

fn change(shift: &Shift, object: &str) -> Change {
    let ranges = Vec::from_iter(shift.addresses.ranges().iter().map(ToString::to_string));
    let (named, rest) = ranges.split_at(ranges.len().min(NAMED_RANGES));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    let (way, (address, port)) = (&shift.opening, shift.witness);
    let target = way.target.as_str();
    let summary = format!("{target} ({}) from {}{more}", shift.ports, named.join(", "));
    let witness = json!({"address": address.to_string(), "target": target, "port": port, "rule": way.rule});
    let mut change = Change::new(summary, witness)
        .example(format!("{address} reaches port {port} of the {}, by `{}`", way.at, way.rule))
        .at(&way.span)
        .object(object)
        .scope("source", ranges)
        .scope("target", [target]);
    let unless = |name| format!("unless `{name}`, which is on both sides, lets these addresses in anyway");
    change.notes.extend(shift.unless_in.iter().map(unless));
    change
}

/// Definitions that are given alone are compared in full. Among other files only HyperShift's string rules are,
/// since the definitions in a chart change with every release, and grant nothing.
fn definitions(old: &Inputs, new: &Inputs) -> Option<Comparison> {
    let is_definition = |object: &Object| object.is("apiextensions.k8s.io", "CustomResourceDefinition");
    let are_alone = [old, new].iter().all(|side| {
        side.objects.iter().all(is_definition)
            && side.policies.is_empty()
            && side.roles.is_empty()
            && side.terraform.is_empty()
    });
    let is_compared =
        |object: &&Object| is_definition(object) && (are_alone || object.name().ends_with(".hypershift.openshift.io"));
    let [old, new] = [old, new].map(|side| Vec::from_iter(side.objects.iter().filter(is_compared)));

    let mut found = None;
    for pair in pairs(old, new, Object::name) {
        let comparison: &mut Comparison = found.get_or_insert_default();
        match pair {
            (Some(was), Some(is)) => {
                let (object, difference) = (is.to_string(), compare_crds(&was.node, &is.node));
                for field in &difference.changes {
                    let strings = &field.disagreement;
                    comparison
                        .gained
                        .extend(strings.only_new.iter().map(|text| string(field, text, &field.new, &object)));
                    comparison
                        .lost
                        .extend(strings.only_old.iter().map(|text| string(field, text, &field.old, &object)));
                }
                let doubts = difference.doubts.iter().chain(difference.uncompared.iter().filter(|_| are_alone));
                comparison.unknown.extend(doubts.map(|doubt| finding(doubt, &object)));
            }
            (Some(lone), None) | (None, Some(lone)) if are_alone => {
                let doubt = Finding::new("schema-not-compared", Severity::Unknown, "only one side has this definition");
                comparison.unknown.push(doubt.at(lone.span(), "").object(lone.to_string()));
            }
            _ => {}
        }
    }
    found
}

fn string(field: &FieldChange, text: &str, span: &Span, object: &str) -> Change {
    let witness = json!({"value": text, "field": field.path, "version": field.version});
    let shortest = match text.chars().count() {
        ..=SHOWN_CHARACTERS => format!("being {text:?}"),
        length => format!("having {length} characters"),
    };
    Change::new(format!("values of {} in {}, the shortest {shortest}", field.path, field.version), witness)
        .at(span)
        .object(object)
        .scope("target", [&field.path])
}
