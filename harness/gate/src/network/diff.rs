//! Who is newly let in or shut out, and which strings a changed CustomResourceDefinition judges differently.

use std::path::PathBuf;

use seatrial_inputs::Object;
use seatrial_network::pattern::{FieldChange, compare_crds};
use seatrial_network::service::ApiServer;
use seatrial_network::{Exposure, Opening, Shift, Source, balancer, compare, hypershift};
use seatrial_report::{Change, Comparison, Finding, Severity};
use seatrial_source::{InputError, Span};
use serde_json::json;

use super::{Clusters, finding};
use crate::sides::{Both, Files, join_renamed, matched};

/// How many ranges a summary names, and how long a string it quotes. The witness is always whole.
const NAMED_RANGES: usize = 3;
const SHOWN_CHARACTERS: usize = 60;

/// `None` when neither side has anything of this area.
pub(crate) fn diff(sides: Both<Files>) -> Result<Option<Comparison>, Vec<InputError>> {
    let [old, new] = sides.map(|side| side.inputs);
    let both = [Clusters::read(old, ApiServer::default())?, Clusters::read(new, ApiServer::default())?];
    let mut found = Vec::from_iter(definitions(sides));
    let exposures = [0, 1].map(|side| sides[side].placed(both[side].exposures(), |one| &one.span));
    found.extend(pairs(exposures, |one| &one.object).into_iter().map(|[was, is]| clusters(was, is)));
    let hosted = [0, 1].map(|side| sides[side].placed(&both[side].hosted, |one| &one.exposure.span));
    for pair in pairs(hosted, |one| &one.exposure.object) {
        if let [Some(was), Some(is)] = pair
            && let Some(fault) = hypershift::update_fault(was, is)
        {
            let mut comparison = Comparison::default();
            comparison.unknown.push(finding(&fault, &is.exposure.object));
            found.push(comparison);
        }
    }
    found.extend(load_balancers(sides));
    Ok(Comparison::merged(found))
}

/// Matches the sides by name. A lone one on each side is a pair whatever they are called.
fn pairs<T>(sides: Both<Vec<(&T, PathBuf)>>, name: fn(&T) -> &str) -> Vec<Both<Option<&T>>> {
    let are_alone = sides.iter().all(|side| side.len() == 1);
    let mut pairs = matched(sides, name);
    join_renamed(&mut pairs, |_, _| are_alone);
    pairs
}

/// The Services and Ingresses that both sides have, and that either gives an allow list.
fn load_balancers(sides: Both<Files>) -> Vec<Comparison> {
    let is_workload = |object: &&Object| object.is("", "Service") || object.is("networking.k8s.io", "Ingress");
    let workloads = sides.map(|side| side.placed(side.inputs.objects.iter().filter(is_workload), |one| one.span()));
    let kept = matched(workloads, ToString::to_string).into_iter().filter_map(|[was, is]| Some([was?, is?]));
    let filtered = kept.filter(|pair| pair.iter().any(|object| balancer::is_filtered(&object.node)));
    let exposures = filtered.map(|pair| pair.map(|object| balancer::exposure(object.to_string(), &object.node)));
    exposures.map(|[was, is]| clusters(Some(&was), Some(&is))).collect()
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
fn definitions(sides: Both<Files>) -> Option<Comparison> {
    let is_definition = |object: &Object| object.is("apiextensions.k8s.io", "CustomResourceDefinition");
    let are_alone = sides.iter().map(|side| side.inputs).all(|side| {
        side.objects.iter().all(is_definition)
            && side.policies.is_empty()
            && side.roles.is_empty()
            && side.terraform.is_empty()
    });
    let is_compared =
        |object: &&Object| is_definition(object) && (are_alone || object.name().ends_with(".hypershift.openshift.io"));
    let compared = sides.map(|side| side.placed(side.inputs.objects.iter().filter(is_compared), |one| one.span()));

    let mut found = None;
    for pair in pairs(compared, Object::name) {
        let comparison: &mut Comparison = found.get_or_insert_default();
        match pair {
            [Some(was), Some(is)] => {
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
            [Some(lone), None] | [None, Some(lone)] if are_alone => {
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
