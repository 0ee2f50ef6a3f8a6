//! Kubernetes RBAC among the inputs.

mod applier;
mod ask;
mod changes;
mod clusters;
mod controller;
mod denial;

use seatrial_inputs::Inputs;
use seatrial_rbac::{Authorizer, Doubt, Loaded, Object, User, Version};
use seatrial_report::{Finding, Severity};
use seatrial_source::InputError;

pub use ask::Asked;
pub(crate) use changes::diff;

use crate::{CheckOptions, Judged};

pub(crate) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judged) -> Result<(), Vec<InputError>> {
    // What Terraform applies is played as its providers.
    let manifests = crate::aks::plain_objects(inputs);
    let applier = options.as_user.as_deref().filter(|_| inputs.terraform.is_empty() || !manifests.is_empty());
    if !has_rbac(inputs) && applier.is_none() {
        // Other areas know versions whose bootstrap roles are not built in.
        let minor = |text: &str| {
            text.trim_start_matches('v').strip_prefix("1.")?.split(['.', '-', '+']).next()?.parse::<u16>().ok()
        };
        let is_version = options.kubernetes_version.as_deref().is_none_or(|text| minor(text).is_some());
        return if is_version { Ok(()) } else { version(options).map(drop) };
    }
    let loaded = load(inputs, version(options)?, None)?;
    loaded.objects.iter().for_each(|object| judged.subject(object.to_string()));
    judged.extend(invalid(&loaded));
    judged.extend(loaded.lints().into_iter().map(|lint| {
        Finding::new(lint.rule, Severity::Warning, lint.message).at(&lint.span, "").help(lint.help).object(lint.object)
    }));
    if let Some(name) = applier {
        applier::check(inputs, manifests, &loaded, &User::authenticated(name, &options.as_groups), judged);
    }
    controller::check(inputs, options, &loaded, judged)
}

/// The version whose bootstrap roles count.
pub(crate) fn version(options: &CheckOptions) -> Result<Version, Vec<InputError>> {
    options.kubernetes_version.as_deref().map_or(Ok(Version::default()), str::parse).map_err(|error| vec![error])
}

fn has_rbac(inputs: &Inputs) -> bool {
    inputs.objects.iter().any(|object| Object::kind_of(&object.node).is_some())
}

fn load(inputs: &Inputs, version: Version, namespace: Option<&str>) -> Result<Loaded, Vec<InputError>> {
    Authorizer::load(version, inputs.objects.iter().map(|object| &object.node), namespace)
}

/// The objects that the server would not store.
fn invalid(loaded: &Loaded) -> impl Iterator<Item = Finding> {
    let refused = loaded.refused.iter().map(|(object, refusal)| {
        let cause = refusal.message.split_once(" is invalid: ").map_or(refusal.message.as_str(), |(_, cause)| cause);
        let finding = Finding::new("rbac-invalid", Severity::Error, format!("the server refuses it: `{cause}`"))
            .at(refusal.span.as_ref().unwrap_or(object.span()), "")
            .object(object.to_string())
            // The message counts rules and subjects, which move.
            .key(cause.replace(|letter: char| letter.is_ascii_digit(), ""));
        if cause.contains(".namespace: Required value") {
            finding
                .help("name the ServiceAccount's namespace; if kustomize adds it, give the output of `kustomize build`")
        } else if cause.contains(".apiGroups: Required value") {
            finding.help("add `apiGroups`; the core group is `\"\"`")
        } else if cause.contains("cannot change roleRef") {
            finding.help("a binding of this name exists with another role: give this one a name of its own")
        } else {
            finding
        }
    });
    let unserved = loaded.objects.iter().filter_map(|object| {
        let (version, span) = object.unserved_version()?;
        let finding = Finding::new("rbac-invalid", Severity::Error, format!("no server since 1.22 serves `{version}`"));
        Some(finding.at(span, "").help("write `rbac.authorization.k8s.io/v1`").object(object.to_string()))
    });
    refused.chain(unserved)
}

fn in_doubt(question: &str, doubt: &Doubt) -> Finding {
    Finding::new("rbac-unknown", Severity::Unknown, format!("cannot tell {question}: {}", doubt.reason))
        .at(&doubt.span, "")
}
