//! What no judge claimed: a *cannot tell* where it can reach a verdict, and else a line of the coverage summary.

use std::collections::HashSet;
use std::sync::Arc;

use seatrial_inputs::{Aspect, Inputs, Item, ItemId, Unread};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Node, Value};

use crate::judgement::Judgement;

/// Words in the source or the arguments of a module that may put something into a cluster.
const CLUSTER_WORDS: &[&str] =
    &["addon", "argo", "cluster_name", "controller", "eks", "flux", "helm", "ingress", "k8s", "kube", "oidc"];

/// An item that bears on access, of which some aspect was not judged.
pub(crate) struct NotJudged {
    /// Held, so that its id stays its own.
    pub(crate) item: Arc<Item>,
    pub(crate) reason: String,
}

#[derive(Default)]
pub(crate) struct Coverage {
    pub(crate) judged: HashSet<ItemId>,
    pub(crate) not_judged: Vec<NotJudged>,
    /// For what can reach a verdict.
    pub(crate) doubts: Vec<Finding>,
}

pub(crate) fn coverage(inputs: &Inputs, judgement: &Judgement) -> Coverage {
    let claims: HashSet<_> = judgement.claims.iter().copied().collect();
    let resting = judgement.controllers.iter().flat_map(|controller| &controller.rests_on).copied();
    let judged: HashSet<_> = claims.iter().map(|(id, _)| *id).chain(resting).collect();
    let mut coverage = Coverage::default();
    let mut claimed = Vec::from_iter(inputs.items.iter().filter(|item| judged.contains(&item.id())));
    claimed.sort_by_key(|item| &item.place);
    // What a listing says is in which files were read.
    for item in inputs.items.iter().filter(|item| item.kind != Item::LISTING) {
        let rewritten = item.rewrites.iter().flat_map(|rewrites| &rewrites.paths).find_map(|path| {
            let from = claimed.partition_point(|other| *other.place < **path);
            claimed[from..].iter().take_while(|other| other.place.starts_with(path)).find(|it| item.may_rewrite(it))
        });
        let open = item.facets.iter().map(|(aspect, _)| *aspect).find(|aspect| !claims.contains(&(item.id(), *aspect)));
        // What a module or a chart makes, once it is read, is items of their own.
        let open = open.filter(|_| (item.kind != Item::MODULE || item.unread.is_some()) && !item.is_followed());
        let doubt = match (&item.unread, rewritten) {
            (Some(why), _) => of_unread(item, why, inputs),
            (None, Some(other)) => Some(rewrites(item, other)),
            (None, None) => floats(item),
        };
        if let Some(reason) = open.map(|aspect| reason(item, aspect)).or(doubt.as_ref().map(|it| it.message.clone())) {
            coverage.not_judged.push(NotJudged { item: item.clone(), reason });
        }
        coverage.doubts.extend(doubt.map(|doubt| doubt.about(item.digest)));
    }
    Coverage { judged, ..coverage }
}

pub(crate) fn unread(unread: &Unread, severity: Severity) -> Finding {
    let mut finding = Finding::new("unread-input", severity, &unread.reason).at(&unread.span, "");
    finding.help.extend(unread.help.clone());
    finding
}

/// A *cannot tell* for all that was not read, for a command that asks about everything.
pub(crate) fn all_unread(inputs: &Inputs) -> Vec<Finding> {
    inputs.unread().into_iter().map(|why| unread(why, Severity::Unknown)).collect()
}

fn of_unread(item: &Item, why: &Unread, inputs: &Inputs) -> Option<Finding> {
    match item.kind.as_str() {
        Item::MODULE if item.facets.is_empty() => {
            Some(Finding::new("module-skipped", Severity::Note, &why.reason).at(&why.span, ""))
        }
        Item::MODULE => can_reach_a_verdict(item, inputs).then(|| unread(why, Severity::Unknown)),
        Item::TEMPLATE => None,
        // What it would set is unknown wherever that is judged.
        Item::VARIABLES => Some(unread(why, Severity::Warning)),
        _ => Some(unread(why, Severity::Unknown)),
    }
}

/// It was judged as it is today.
fn floats(item: &Item) -> Option<Finding> {
    item.text(&["floating"]).filter(|_| item.kind == Item::MODULE)?;
    let message = format!("the source of `{}` may give other text by the time that it is applied", item.name);
    let finding = Finding::new("module-not-pinned", Severity::Warning, message).at(&item.span, "");
    Some(finding.help("name a tag or a commit in `?ref=`, or an archive's `?checksum=`"))
}

/// A module that is handed a role may change its policies, and one that can talk to a cluster may install anything.
fn can_reach_a_verdict(module: &Item, inputs: &Inputs) -> bool {
    can_talk_to_a_cluster(module) || inputs.roles.iter().any(|role| is_handed(module, role))
}

pub(crate) fn can_talk_to_a_cluster(module: &Item) -> bool {
    let has_word = |text: &str| CLUSTER_WORDS.iter().any(|word| text.contains(word));
    let arguments = module.body.get("arguments");
    let mut names = arguments.and_then(Node::as_map).into_iter().flatten().filter_map(|entry| entry.key.as_str());
    module.text(&["source"]).is_none_or(has_word) || names.any(has_word)
}

/// Whether a role's name or ARN is among a module's arguments.
pub(crate) fn is_handed(module: &Item, role: &seatrial_inputs::Role) -> bool {
    fn holds(node: &Node, role: &seatrial_inputs::Role) -> bool {
        match &node.value {
            Value::List(items) => items.iter().any(|item| holds(item, role)),
            Value::Map(entries) => entries.iter().any(|entry| holds(&entry.value, role)),
            Value::String(text) if *text == role.name => true,
            // The name of a role is the end of its ARN.
            Value::Unknown(name)
                if !name.parts.is_empty()
                    && role.partial_arn.as_ref().is_some_and(|arn| ends_with(&arn.parts, &name.parts)) =>
            {
                true
            }
            _ => role.has_arn(node),
        }
    }
    module.place == role.place && module.body.get("arguments").is_some_and(|arguments| holds(arguments, role))
}

/// The first text of `end` may be only the end of a longer one.
fn ends_with(whole: &[seatrial_source::Part], end: &[seatrial_source::Part]) -> bool {
    use seatrial_source::Part;
    let Some(tail) = whole.len().checked_sub(end.len()).map(|at| &whole[at..]) else { return false };
    tail.iter().zip(end).enumerate().all(|(at, pair)| match pair {
        (Part::Text(own), Part::Text(other)) if at == 0 => own.ends_with(other),
        (own, other) => own == other,
    })
}

pub(crate) fn rewrites(item: &Item, other: &Item) -> Finding {
    let message = "a kustomization changes manifests that were judged, and it was not built";
    let finding = Finding::new("unread-input", Severity::Unknown, message).at(&start(item), "");
    why_not_rendered(finding.note(format!("it may change {}", other.title())), item)
        .help("build it and give the result: `kustomize build FOLDER | seatrial check -`")
}

/// No line of a declaration is quoted, since it may hold values.
fn start(item: &Item) -> seatrial_source::Span {
    item.span.file().span(item.span.range().start..item.span.range().start)
}

pub(crate) fn why_not_rendered(mut finding: Finding, item: &Item) -> Finding {
    if let Some(why) = item.not_rendered() {
        finding.notes.push(why.cause.clone());
        finding.help.splice(..0, why.help.clone());
    }
    finding
}

pub(crate) fn reason(item: &Item, aspect: Aspect) -> String {
    if let Some(why) = item.not_rendered().filter(|_| matches!(aspect, Aspect::Pointer | Aspect::Other)) {
        let help = why.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        return format!("it was not rendered: {}{help}", why.cause);
    }
    match (&item.unread, aspect) {
        (None, _) if item.kind == Item::CONDITIONAL => "it is not known whether or in which form it is made".to_owned(),
        (Some(unread), _) => unread.reason.clone(),
        (None, Aspect::Pointer) => "what it installs was not read".to_owned(),
        (None, Aspect::Workload) => "no controller that may act on it was simulated".to_owned(),
        (None, Aspect::Account) => "what its pods do as their ServiceAccount is not known".to_owned(),
        (None, _) => format!("what `{}` does to access is not modelled", item.kind),
    }
}
