//! What bears on access, is not compared by meaning, and has changed. Equal digests are the only way to be unchanged.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use seatrial_inputs::{Aspect, Inputs, Item, digest_of_all};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Digest, Node, Value};

use super::charts;
use super::doubt::Unjudged;
use super::folders::Folders;
use super::modules;
use crate::sides::{Both, matched, rematch};

/// An item, and the digest of all that is not judged of it.
type State<'a> = (&'a Item, Option<Digest>);

pub(super) fn changed(sides: Both<&Inputs>, folders: &Folders) -> Vec<Unjudged> {
    let states = sides.map(states);
    let mut pairs = matched(states, |(item, _)| (&item.kind, &item.name, &item.place), |(item, _)| &item.place);
    // It is the same thing under another name or in another file only within a folder, or with its whole folder.
    let home = |side: usize, item: &Item| {
        if folders.is_alone(side, item) { None } else { item.place.parent().map(Path::to_owned) }
    };
    let file = |item: &Item| item.place.file_name().filter(|_| item.name.is_empty()).map(ToOwned::to_owned);
    rematch(
        &mut pairs,
        |side, (item, digest)| Some((&item.kind, digest?, home(side, item), file(item))),
        |(item, _)| &item.place,
    );
    rematch(
        &mut pairs,
        |side, (item, _)| Some((&item.kind, &item.name, home(side, item), file(item))),
        |(item, _)| &item.place,
    );
    pairs.retain(|pair| !matches!(pair, [Some((_, old)), Some((_, new))] if old.is_some() && old == new));

    let mut all = Vec::new();
    for pair in pairs {
        let items = pair.map(|state| Some(state?.0));
        let Some((item, digest)) = pair[1].or(pair[0]) else { continue };
        let found = match item.kind.as_str() {
            Item::LISTING => listing(items, sides, folders).map(plain),
            Item::MODULE => modules::changed(items).map(plain),
            _ if charts::is_chart(item, sides) => charts::changed(items, sides),
            _ => other(items, folders),
        };
        let basis = digest.map(|digest| Digest::of([verb(items).as_bytes(), item.name.as_bytes(), digest.as_ref()]));
        all.extend(found.map(|found| Unjudged { finding: found.finding.about(basis), ..found }));
    }
    all
}

fn plain(finding: Finding) -> Unjudged {
    Unjudged { finding, is_removal: false, chart: None }
}

fn states(inputs: &Inputs) -> Vec<State<'_>> {
    let mut settings = HashMap::<_, Vec<_>>::new();
    for item in inputs.items.iter().filter(|item| ["ConfigMap", "Secret"].contains(&item.kind.as_str())) {
        settings.entry((item.kind.as_str(), item.text(&["metadata", "name"]))).or_default().push(item.digest);
    }
    let state = |item: &'_ Item| {
        let open = item.facets.iter().filter(|(aspect, _)| matches!(aspect, Aspect::Pointer | Aspect::Other));
        let mut digests = Some(Vec::from_iter(open.map(|(_, digest)| *digest))).filter(|all| !all.is_empty())?;
        if item.has(Aspect::Pointer) {
            digests.extend(references(&item.body).iter().filter_map(|key| settings.get(key)).flatten());
        }
        Some(digest_of_all(digests))
    };
    inputs.items.iter().filter_map(|item| Some((&**item, state(item)?))).collect()
}

/// The kind and name of each object that a tree refers to, as `valuesFrom` does.
fn references(node: &Node) -> Vec<(&str, Option<&str>)> {
    let text = |key| node.get(key).and_then(Node::as_str);
    match (&node.value, text("kind").zip(text("name"))) {
        (_, Some((kind, name))) => vec![(kind, Some(name))],
        (Value::List(items), _) => items.iter().flat_map(references).collect(),
        (Value::Map(entries), _) => entries.iter().flat_map(|entry| references(&entry.value)).collect(),
        _ => Vec::new(),
    }
}

fn verb(items: Both<Option<&Item>>) -> &'static str {
    match items {
        [None, _] => "is added",
        [_, None] => "is removed",
        _ => "changes",
    }
}

/// What comes or goes with its listing is compared itself. What was there already is now applied, or no longer.
fn listing(items: Both<Option<&Item>>, sides: Both<&Inputs>, folders: &Folders) -> Option<Finding> {
    let (side, item) = items[1].map(|item| (1, item)).or(items[0].map(|item| (0, item)))?;
    let target = Path::new(item.body.as_str()?);
    folders.has(1 - side, target).then_some(())?;
    let (mut seen, mut pending) = (HashSet::new(), vec![target]);
    while let Some(path) = pending.pop() {
        for held in sides[side].items.iter().filter(|held| held.place.starts_with(path)) {
            let is_access = held.facets.iter().any(|(aspect, _)| *aspect != Aspect::Workload);
            match held.body.as_str().map(Path::new).filter(|_| held.kind == Item::LISTING) {
                Some(next) => pending.extend(seen.insert(next).then_some(next)),
                None if if side == 1 { is_access } else { held.may_restrict() || held.has(Aspect::Rbac) } => {
                    let what = if side == 1 { "now applies" } else { "no longer applies" };
                    let message =
                        format!("a kustomization {what} `{}`, and the result was not built", target.display());
                    let finding = Finding::new("not-judged", Severity::Unknown, message).at(&item.span, "");
                    return Some(finding.note(format!("that holds {}", held.title())).help(BUILD));
                }
                None => {}
            }
        }
    }
    None
}

const BUILD: &str = "compare the output of `kustomize build` for each side";

fn other(items: Both<Option<&Item>>, folders: &Folders) -> Option<Unjudged> {
    let (item, verb) = (items[1].or(items[0])?, verb(items));
    let is_file = item.name.is_empty() || [Item::KUSTOMIZATION, Item::VALUES].contains(&item.kind.as_str());
    // Taking away what only holds a grant opens nothing. Taking away a guard, or a part of what is left, may.
    if items[1].is_none() && !item.has(Aspect::Pointer) && !item.may_restrict() && !is_file {
        return None;
    }
    let is_removal = items[1].is_none()
        && !item.may_restrict()
        && (!is_file || folders.is_alone(0, item) && item.kind != Item::UNREAD);
    let finding = match (&item.unread, item.kind.as_str()) {
        (Some(why), _) => crate::coverage::unread(why, Severity::Unknown).note(format!("it {verb}")),
        (None, kind) => {
            let why = match kind {
                Item::KUSTOMIZATION => "what it makes of the manifests was not built",
                Item::TEMPLATE | Item::VALUES => "the chart was not rendered",
                Item::VARIABLES => "no root module was read with it",
                _ if item.has(Aspect::Pointer) => "what it installs was not read",
                _ => "what that does to access is not modelled",
            };
            let finding =
                Finding::new("not-judged", Severity::Unknown, format!("`{}` {verb}, and {why}", item.title()))
                    .at(&item.span, "");
            match kind {
                Item::KUSTOMIZATION => finding.help(BUILD),
                Item::TEMPLATE | Item::VALUES => finding.help("compare the output of `helm template` for each side"),
                Item::VARIABLES => finding.help("name it with `--var-file`"),
                "aws_eks_addon" | "AWS::EKS::Addon" => {
                    let name = item.text(&["addon_name"]).or(item.text(&["AddonName"]));
                    name.into_iter().fold(finding, |finding, name| finding.note(format!("the add-on is `{name}`")))
                }
                _ => finding,
            }
        }
    };
    Some(Unjudged { is_removal, ..plain(finding) })
}
