//! `check --as`: whether a user may create the manifests, before anyone tries.

use std::collections::HashSet;

use seatrial_inputs::{Inputs, Object as Manifest};
use seatrial_rbac::eks::arn;
use seatrial_rbac::{Authorizer, Decision, Loaded, Mapping, Object, Rejection, Request, User, Write};
use seatrial_report::{Finding, Severity};
use seatrial_source::InputError;

use super::providers::{AdminStatus, admin_status, plain_objects};
use crate::authorization::{self, in_doubt};
use crate::judgement::Judgement;
use crate::options::CheckOptions;

/// Files with a `kind` that no API server is sent.
const NOT_APPLIED: [&str; 3] = ["kops.k8s.io", "eksctl.io", "kustomize.config.k8s.io"];

pub(super) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judgement) -> Result<(), Vec<InputError>> {
    // What Terraform applies is simulated as its providers.
    let mut manifests = plain_objects(inputs);
    let Some(name) = options.as_user.as_deref().filter(|_| inputs.roots.is_empty() || !manifests.is_empty()) else {
        return Ok(());
    };
    let (mut loaded, _) = authorization::load(&inputs.objects, authorization::version(options)?, None);
    let mappings = if arn::of_caller(name).is_some() { crate::identities::mappings(inputs) } else { Vec::new() };
    loaded.authorizer = loaded.authorizer.with_mappings(&mappings);
    let (loaded, user) = (&loaded, &loaded.authorizer.caller(name, &options.as_groups));
    manifests.retain(|object| !NOT_APPLIED.contains(&object.group()));
    let admin_status = admin_status(inputs, user);
    if admin_status == AdminStatus::Administrator {
        manifests.iter().for_each(|object| judged.subject(object.to_string()));
        return Ok(());
    }
    let earlier = judged.findings.len();
    apply(inputs, manifests, loaded, (user, &mappings), judged);
    let refusals = judged.findings[earlier..].iter_mut().filter(|found| found.severity == Severity::Error);
    for finding in refusals.filter(|_| admin_status == AdminStatus::Unknown) {
        finding.severity = Severity::Unknown;
        finding.notes.push("only Kubernetes RBAC was asked, and on AKS Azure may allow it".to_owned());
    }
    Ok(())
}

fn apply(
    inputs: &Inputs,
    mut objects: Vec<&Manifest>,
    loaded: &Loaded,
    (user, mappings): (&User, &[Mapping]),
    judged: &mut Judgement,
) {
    let name = &user.name;
    let own = own_objects(loaded, user);
    let is_mapped = !mappings.is_empty() && loaded.authorizer.signs_in(user) == Decision::Allow;
    if own.is_empty() && !user.is_master() && !is_mapped {
        let message =
            format!("cannot tell what `{name}` may create: no binding among the files names that user or its groups");
        let finding = Finding::new("rbac-unknown", Severity::Unknown, message);
        return judged
            .push(finding.help(
                "add the output of `kubectl get clusterroles,clusterrolebindings,roles,rolebindings -A -o yaml`",
            ));
    }
    let mut cluster = Authorizer::new(loaded.authorizer.version());
    let mut skipped: HashSet<String> = loaded.refused.iter().map(|(object, _)| object.to_string()).collect();
    skipped.extend(
        own.iter().copied().filter(|object| cluster.insert((*object).clone()).is_ok()).map(ToString::to_string),
    );
    if let Some(first) = own.first() {
        let names: Vec<_> = own.iter().map(ToString::to_string).collect();
        let message =
            format!("what gives `{name}` its rights is taken to be in the cluster already: {}", names.join(", "));
        judged.push(Finding::new("rbac-applier", Severity::Note, message).at(first.span(), ""));
    }
    // The roles that Terraform makes are there to be bound.
    let plain: HashSet<_> = objects.iter().map(|object| std::ptr::from_ref(*object)).collect();
    for object in inputs.objects.iter().filter(|object| !plain.contains(&std::ptr::from_ref(*object))) {
        if let Ok(Some(parsed)) = Object::parse(&object.node, &loaded.namespace) {
            cluster.insert(parsed).ok();
        }
    }
    cluster = cluster.with_mappings(mappings);
    // What was listed from a cluster is there already. As with Helm, roles go in before their bindings.
    objects
        .sort_by_key(|object| (object.node.at(&["metadata", "uid"]).is_none(), object.kind().ends_with("RoleBinding")));
    for object in objects {
        let parsed = Object::parse(&object.node, &loaded.namespace).ok().flatten();
        if parsed.as_ref().is_some_and(|parsed| !skipped.insert(parsed.to_string())) {
            continue;
        }
        if parsed.is_none() {
            judged.subject(object.to_string());
        }
        let outcome = match object.node.at(&["metadata", "uid"]) {
            Some(_) => parsed.clone().map_or(Ok(()), |parsed| cluster.insert(parsed).map_err(Rejection::from)),
            None => match cluster.write(user, &object.node, &loaded.namespace, Write::Create) {
                Err(Rejection::Refused(taken)) if taken.status == 409 => {
                    cluster.write(user, &object.node, &loaded.namespace, Write::Patch)
                }
                outcome => outcome,
            },
        };
        let Err(rejection) = outcome else { continue };
        let namespace = object.namespace().unwrap_or(&loaded.namespace);
        let request = Request::kind("create", object.api_version(), object.kind(), namespace);
        judged.push(refused(&cluster, user, &request, object, &rejection).object(object.to_string()));
        // Go on as if it had been stored, so that one fault is reported once.
        parsed.map(|parsed| cluster.insert(parsed));
    }
}

/// The bindings that name the user, and the roles that they draw on.
fn own_objects<'a>(loaded: &'a Loaded, user: &User) -> Vec<&'a Object> {
    let own = loaded.authorizer.sources_of_rights(user);
    loaded.objects.iter().filter(|object| own.contains(&object.to_string())).collect()
}

fn refused(cluster: &Authorizer, user: &User, request: &Request, object: &Manifest, rejection: &Rejection) -> Finding {
    let refusal = match rejection {
        Rejection::Refused(refusal) => refusal,
        Rejection::Unknown(doubt) => return in_doubt(&format!("whether `{}` may create it", user.name), doubt),
    };
    let place = object.node.get("kind").map_or(object.span(), |kind| &kind.span);
    let finding = match &refusal.span {
        Some(span) if refusal.status == 404 => {
            let message = format!("`{}` may not bind a role that is not there", user.name);
            Finding::new("rbac-escalation", Severity::Error, message).at(span, "").help("add the role to the files")
        }
        Some(span) => {
            let verb = if object.kind().ends_with("Binding") { "bind" } else { "escalate" };
            let message = format!("`{}` may not hand out rights that it does not hold", user.name);
            Finding::new("rbac-escalation", Severity::Error, message)
                .at(span, "")
                .help(format!("grant it those rights, or the verb `{verb}` on the role"))
        }
        None => {
            let finding = Finding::new("rbac-forbidden", Severity::Error, format!("`{}` may not {request}", user.name))
                .at(place, "")
                .help("add this rule to one of its roles")
                .fix(authorization::rule(request, &["get", "create", "patch"]));
            match authorization::nearest(&cluster.explain(user, request)) {
                Some((span, why)) => finding.related(span, why),
                None => finding,
            }
        }
    };
    finding.note(format!("the server says: {}", refusal.message.replace('\n', " ")))
}
