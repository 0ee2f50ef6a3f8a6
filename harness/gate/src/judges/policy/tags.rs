//! A principal's tags that change, where a policy asks for them.

use std::collections::{BTreeSet, HashMap};

use seatrial_inputs::{Inputs, Item, PRINCIPALS};
use seatrial_report::{Finding, Severity};
use seatrial_source::Node;

use crate::sides::{Both, matched};
use crate::symbols::mentions;

pub(super) fn retagged(sides: Both<&Inputs>) -> Vec<Finding> {
    let principals =
        sides.map(|side| side.items.iter().map(|item| &**item).filter(|item| PRINCIPALS.contains(&item.kind.as_str())));
    let is_asked = |key: &str| {
        let of_roles =
            sides[1].roles.iter().flat_map(|role| role.policies.iter().chain(&role.trust).chain(&role.boundary));
        sides[1]
            .policies
            .iter()
            .chain(of_roles)
            .any(|policy| mentions(policy.document(), &format!("aws:PrincipalTag/{key}")))
    };
    let finding = |[old, new]: Both<Option<&Item>>| {
        let (new, [was, is]) = (new?, [tags(old?), tags(new?)]);
        let keys = BTreeSet::from_iter(was.keys().chain(is.keys()));
        let key = keys
            .into_iter()
            .find(|key| was.get(*key).map(|it| it.digest()) != is.get(*key).map(|it| it.digest()) && is_asked(key))?;
        let message = format!("the tag `{key}` of `{}` changes, and a policy asks for it", new.name);
        Some(Finding::new("not-judged", Severity::Unknown, message).at(&new.span, "").about(new.digest))
    };
    matched(principals, |item| &item.name, |item| &item.place).into_iter().filter_map(finding).collect()
}

fn tags(item: &Item) -> HashMap<&str, &Node> {
    let written = item
        .body
        .get("tags")
        .and_then(Node::as_map)
        .into_iter()
        .flatten()
        .map(|tag| Some((tag.key.as_str()?, &tag.value)));
    let listed = item
        .body
        .get("Tags")
        .and_then(Node::as_list)
        .into_iter()
        .flatten()
        .map(|tag| tag.get("Key")?.as_str().zip(tag.get("Value")));
    written.chain(listed).flatten().collect()
}
