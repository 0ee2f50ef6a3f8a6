//! What a change takes from an installation. `check` cannot miss any of it, since it may always have been elsewhere.

use std::collections::{BTreeSet, HashSet};

use seatrial_inputs::{Aspect, Inputs, Item, scalar};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Digest, Node, Span};

use super::simulated::{Simulated, is_called};
use super::subnets;
use crate::installed::flags::flag;
use crate::sides::Both;
use crate::symbols::mentions;

/// `pairs` are the installations that both sides have.
pub(super) fn all(sides: Both<&Inputs>, simulated: &Both<Vec<Simulated>>, pairs: &[Both<&Simulated>]) -> Vec<Finding> {
    let [old, new] = sides;
    // What cannot be read any more may still be there, and is a doubt of its own.
    let before = HashSet::<_>::from_iter(old.items.iter().map(|item| item.digest));
    if new.items.iter().any(|item| item.unread.is_some() && !before.contains(&item.digest)) {
        return Vec::new();
    }
    let mut findings = Vec::from_iter(pairs.iter().flat_map(|pair| of_installation(*pair, sides)));
    if !pairs.is_empty() {
        findings.extend(surroundings(sides));
    }
    let is_taken = |side: usize, name: &str| {
        simulated[side].iter().flat_map(|it| &it.workloads).any(|title| is_called(title, name))
    };
    // What installed it is still there, and an unknown in it may be all that keeps it from being recognised.
    let may_remain = |was: &Simulated| {
        let title = was.installation.title.as_str();
        simulated[1].iter().all(|is| is.installation.title != title)
            && new.items.iter().any(|item| item.title() == title && item.body.to_json().is_err())
    };
    let is_known =
        simulated[1].iter().all(|simulated| simulated.setup.is_some()) && !simulated[0].iter().any(may_remain);
    for item in new.items.iter().filter(|item| is_known && item.has(Aspect::Workload) && before.contains(&item.digest))
    {
        if is_taken(0, &item.name) && !is_taken(1, &item.name) {
            let finding =
                Finding::new("controller-broken", Severity::Error, "no controller reconciles this workload any more");
            findings.push(
                finding
                    .at(item.body.at(&["metadata", "name"]).map_or(&item.span, |it| &it.span), "")
                    .object(&item.name),
            );
        }
    }
    findings
}

fn lost(what: &str, span: Option<&Span>) -> Finding {
    let finding = Finding::new("controller-broken", Severity::Error, format!("the controller loses {what}")).key(what);
    let finding = finding.help("put it back, or remove the controller and its workloads in the same change");
    span.into_iter().fold(finding, |finding, span| finding.at(span, "it had this before the change"))
}

fn doubt(message: String, span: Option<&Span>, basis: Option<Digest>) -> Finding {
    let finding = Finding::new("controller-broken", Severity::Unknown, message).about(basis);
    span.into_iter().fold(finding, |finding, span| finding.at(span, ""))
}

fn of_installation([was, is]: Both<&Simulated>, sides: Both<&Inputs>) -> Vec<Finding> {
    let (before, now) = (&was.installation, &is.installation);
    let mut findings = Vec::new();
    let had_role = was.link.as_ref().filter(|link| !link.is_given);
    let had_link = before.account.as_ref().and_then(|it| it.role()).is_some()
        || had_role.is_some_and(|it| it.association.is_some());
    let has_link = now.account.as_ref().is_none_or(|it| it.annotations.is_none() || it.role().is_some())
        || is.link.as_ref().is_some_and(|it| it.association.is_some() || it.is_given);
    if had_role.is_some() && is.lacks_role || had_link && !has_link && is.link.is_some() {
        findings.push(lost("its role", was.role().map(|role| &role.span).or(before.span())));
    }
    let [declared, is_declared] =
        [before, now].map(|it| it.account.as_ref().and_then(|account| account.annotations.as_ref()));
    if let Some(declared) = declared.filter(|_| is_declared.is_none()) {
        findings.push(doubt(
            "the controller's ServiceAccount is no longer among the files".into(),
            Some(&declared.span),
            now.digest,
        ));
    }
    if was.provider.is_some() && is.needs_provider && is.provider.is_none() {
        findings.push(lost("the OIDC provider that its role trusts", was.provider.as_ref()));
    }
    if was.has_rbac && !is.has_rbac {
        findings.push(lost("its Kubernetes rights", None));
    }
    if !is_stopped(was, sides[0]) && is_stopped(is, sides[1]) {
        findings.push(lost("all its replicas", before.span()));
    }
    let names = [before, now].map(|it| it.cluster.as_ref().and_then(Node::as_str));
    if matches!(names, [Some(old), Some(new)] if old != new) {
        let message = "the cluster's name changes, so the controller will not know the load balancers that it made";
        findings.push(doubt(message.into(), now.span(), now.digest));
    }
    if [before, now].map(|it| flag(&it.args, "--default-load-balancer-scheme") == Some("internet-facing"))
        == [false, true]
    {
        let finding = Finding::new(
            "not-judged",
            Severity::Unknown,
            "load balancers that name no scheme come to face the internet",
        );
        findings.push(now.about(finding).about(now.digest));
    }
    findings
}

fn is_stopped(simulated: &Simulated, inputs: &Inputs) -> bool {
    let mut own = inputs.items.iter().filter(|item| simulated.installation.rests_on.contains(&item.id()));
    own.any(|item| item.body.at(&["spec", "replicas"]).and_then(scalar).as_deref() == Some("0"))
}

/// Its classes, its definitions, and the tags by which it finds subnets.
fn surroundings([old, new]: Both<&Inputs>) -> Vec<Finding> {
    let is_its = |item: &&Item| match item.kind.split('.').next() {
        Some("IngressClass") => {
            mentions(&item.body, "ingress.k8s.aws/alb")
                && new.objects.iter().any(|it| {
                    it.node.at(&["spec", "ingressClassName"]).and_then(Node::as_str) == item.text(&["metadata", "name"])
                })
        }
        Some("CustomResourceDefinition") => item.name.ends_with(".elbv2.k8s.aws"),
        _ => false,
    };
    let kept = HashSet::<_>::from_iter(new.items.iter().map(|item| &item.name));
    let gone = old.items.iter().map(|item| &**item).filter(is_its).filter(|item| !kept.contains(&item.name));
    let mut findings = Vec::from_iter(gone.map(|item| {
        doubt(
            format!("`{}` is removed, and the controller needs it unless something else makes it", item.name),
            Some(&item.span),
            item.digest,
        )
    }));
    let tags = BTreeSet::from_iter(subnets::tags(new).map(|(tag, _)| tag));
    let lifted = subnets::tags(old).find(|(tag, _)| !tags.contains(tag));
    findings.extend(lifted.map(|(tag, span)| {
        doubt(
            format!("no subnet is tagged `{tag}` any more, and the controller finds them by their tags"),
            Some(span),
            Some(Digest::of(&tags)),
        )
    }));
    findings
}
