//! Terraform values that are unknown on both sides. They look alike, and may not be.

use seatrial_report::{Finding, Severity};
use seatrial_source::Span;
use seatrial_terraform::{Configuration, Resource, Value};

use crate::sides::{Both, Files, matched};

/// A resource, and an argument of it that is not known.
type Vague<'a> = (&'a Configuration, &'a Resource, &'a Value);

/// A *cannot tell* for each resource whose access turns on an unknown that the change may have altered.
pub(crate) fn perhaps_changed(sides: Both<Files>) -> Vec<Finding> {
    let resources = sides.map(|side| {
        let each = side.inputs.terraform.iter().flat_map(|configuration| {
            let place = side.place(&configuration.directory);
            let made = configuration.resources().iter().filter(|resource| !resource.is_data);
            made.filter_map(move |resource| Some(((configuration, resource, unknown(resource)?), place.clone())))
        });
        each.collect()
    });
    let pairs = matched(resources, |(_, resource, _): Vague| &resource.address);
    let finding = |pair: Both<Option<Vague>>| {
        let both @ [(_, old, _), (_, new, value)] = [pair[0]?, pair[1]?];
        let stands_alone = both.iter().all(|(configuration, resource, _)| stands_alone(resource, configuration));
        if sides[1].is_untouched(&new.span) || stands_alone && text(old.body.span()) == text(new.body.span()) {
            return None;
        }
        let message = format!("cannot tell whether the change alters this value: {}", value.why_unknown()?);
        let finding = Finding::new("comparison-undecided", Severity::Unknown, message).at(&new.span, "");
        Some(finding.object(&new.address).help("give it a value that the files show, as in `terraform.tfvars`"))
    };
    pairs.into_iter().filter_map(finding).collect()
}

/// The first argument that decides who gets what, and is not known. IAM's own comparison takes no two unknowns for equal.
fn unknown(resource: &Resource) -> Option<&Value> {
    let (kind, body) = (resource.kind.as_str(), &resource.body);
    let named = |names: &[&str]| Vec::from_iter(names.iter().filter_map(|name| body.get(name)));
    let within = |block, name| Vec::from_iter(body.all(block).into_iter().filter_map(|inner| inner.get(name)));
    let is_rbac = || {
        let version = resource.manifest().and_then(|object| Some(object.get("apiVersion")?.as_str()?.to_owned()));
        version.is_some_and(|version| version.starts_with(seatrial_rbac::GROUP))
    };
    let values = match kind {
        "helm_release" => named(&["repository", "chart", "version"]),
        "azurerm_kubernetes_cluster" => [
            named(&["api_server_authorized_ip_ranges", "private_cluster_enabled", "private_link_enabled"]),
            within("api_server_access_profile", "authorized_ip_ranges"),
        ]
        .concat(),
        "kubernetes_service" | "kubernetes_service_v1" => within("spec", "load_balancer_source_ranges"),
        _ if is_rbac() => {
            [named(&["rule", "subject", "role_ref", "manifest", "yaml_body"]), within("metadata", "namespace")].concat()
        }
        _ => Vec::new(),
    };
    values.into_iter().find(|value| !value.is_known())
}

/// Whether its own lines decide it: it is written in a root module, from attributes and variables that no file sets.
fn stands_alone(resource: &Resource, configuration: &Configuration) -> bool {
    let mentions = |word| text(resource.body.span()).contains(word);
    let sets_variables = configuration.files.iter().any(|file| file.to_string_lossy().contains(".tfvars"));
    let is_derived = ["local.", "module.", "file("].into_iter().any(mentions) || sets_variables && mentions("var.");
    !is_derived && !resource.address.starts_with("module.")
}

fn text(span: &Span) -> &str {
    span.file().text().get(span.range()).unwrap_or_default()
}
