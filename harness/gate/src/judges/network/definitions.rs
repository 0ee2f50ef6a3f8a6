//! Which strings a changed CustomResourceDefinition judges differently.

use seatrial_inputs::{Inputs, Object};
use seatrial_network::pattern::{FieldChange, compare_crds};
use seatrial_report::{Change, Comparison, Finding, Severity};
use seatrial_source::Span;
use serde_json::json;

use super::clusters::finding;
use crate::sides::{Both, join_renamed, matched};

/// How long a string a summary quotes. The witness is always whole.
const SHOWN_CHARACTERS: usize = 60;

/// Definitions that are given alone are compared in full. Among other files only HyperShift's string rules are,
/// since the definitions in a chart change with every release, and grant nothing.
pub(super) fn compare(sides: Both<&Inputs>) -> Comparison {
    let is_definition = |object: &Object| object.is("apiextensions.k8s.io", "CustomResourceDefinition");
    let are_alone = sides.iter().all(|side| {
        side.objects.iter().all(is_definition)
            && side.policies.is_empty()
            && side.roles.is_empty()
            && side.roots.is_empty()
    });
    let is_compared =
        |object: &&Object| is_definition(object) && (are_alone || object.name().ends_with(".hypershift.openshift.io"));
    let compared = sides.map(|side| Vec::from_iter(side.objects.iter().filter(is_compared)));
    let is_one_each = compared.iter().all(|side| side.len() == 1);
    let mut pairs = matched(compared, Object::name, |object| &object.place);
    join_renamed(&mut pairs, |_, _| is_one_each);

    let mut comparison = Comparison::default();
    for pair in pairs {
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
                comparison.unknown.extend(doubts.map(|doubt| finding(doubt, &object).about(is.node.digest())));
            }
            [Some(lone), None] | [None, Some(lone)] if are_alone => {
                let doubt = Finding::new("schema-not-compared", Severity::Unknown, "only one side has this definition");
                comparison.unknown.push(doubt.at(lone.span(), "").object(lone.to_string()));
            }
            _ => {}
        }
    }
    comparison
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
