//! Outputs that change, and that another root module reads from the state. There they are unknown, and look the same.

use seatrial_inputs::{Inputs, Item, RootModule};
use seatrial_report::{Finding, Severity};

use crate::sides::Both;
use crate::symbols::is_read_by;

pub(super) fn read_elsewhere(sides: Both<&Inputs>) -> Vec<Finding> {
    let [old, new] = sides;
    let readers = Vec::from_iter(
        ["data.terraform_remote_state", "data.tfe_outputs"].into_iter().flat_map(|kind| new.items_of(kind)),
    );
    let mut findings = Vec::new();
    for reader in readers {
        for root in new.roots.iter().filter(|root| root.place != reader.place && is_read_by(root, reader)) {
            let before = old.roots.iter().find(|own| own.place == root.place);
            findings.extend(before.into_iter().flat_map(|before| changed([before, root], reader, new)));
        }
    }
    findings
}

fn changed([old, new]: Both<&RootModule>, reader: &Item, inputs: &Inputs) -> Vec<Finding> {
    let users = || inputs.items.iter().filter(|item| item.place == reader.place && !item.facets.is_empty());
    let finding = |(name, value): (&String, &seatrial_source::Node)| {
        let was = old.outputs.get(name)?.digest();
        (was.is_none() || was != value.digest()).then_some(())?;
        // It may come to the resource through a local, so any mention beside one counts.
        users()
            .chain(inputs.items.iter().filter(|item| item.id() == reader.id()))
            .find(|item| item.span.file().text().contains(name.as_str()))?;
        let user = users().next()?;
        let message = format!("the output `{name}` changes, and another root module may make access of it");
        let finding = Finding::new("not-judged", Severity::Unknown, message).at(&reader.span, "it is read here");
        Some(finding.object(user.place.display().to_string()).about(value.digest()))
    };
    new.outputs.iter().filter_map(finding).collect()
}
