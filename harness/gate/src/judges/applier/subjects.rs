//! Subjects of bindings that no Azure AD token can match.

use seatrial_rbac::aks::{self, Directory};
use seatrial_report::{Finding, Severity};
use seatrial_terraform::Value;

use super::cluster::argument_span;
use super::simulation::Stage;

pub(super) fn check(stage: &Stage) -> Vec<Finding> {
    let always = |test: fn(Directory) -> bool| {
        stage.cluster.is_some_and(|declared| declared.readings.iter().all(|reading| test(reading.cluster.directory)))
    };
    if !always(|directory| directory != Directory::None) {
        return Vec::new();
    }
    let lacks_claim = always(|directory| directory == Directory::Legacy { groups_claim: false });
    let mut findings = Vec::new();
    for resource in stage.clients.iter().flat_map(|client| &client.works).map(|work| work.resource) {
        for subject in resource.body.all("subject") {
            findings.extend(mismatch(stage, subject, lacks_claim).map(|(message, help)| {
                let finding = Finding::new("aks-subject-never-matches", Severity::Warning, message).help(help);
                finding.at(&argument_span(subject, "name"), "").object(&resource.address)
            }));
        }
    }
    findings
}

fn mismatch(stage: &Stage, subject: &Value, lacks_claim: bool) -> Option<(&'static str, &'static str)> {
    let (kind, name) = (subject.get("kind")?.as_str()?, subject.get("name")?);
    let source = stage.configuration.source_of(name).map_or("", |resource| &resource.kind);
    let attribute = name.reference().and_then(|to| to.path.last()).map_or("", String::as_str);
    let is_principal =
        attribute == "principal_id" || (source == "azuread_service_principal" && attribute == "object_id");
    let is_own_principal = name.as_str().is_some_and(|name| Some(name) == stage.options.as_user.as_deref());
    let is_display_name = match name.as_str() {
        Some(text) => !aks::is_object_id(text) && !text.starts_with("system:"),
        None => attribute == "display_name",
    };
    Some(match kind {
        "User" | "Group" if matches!(attribute, "client_id" | "application_id") && source.starts_with("azure") => (
            "a service principal is named by its object id, not its client id",
            "use its `principal_id` or `object_id`",
        ),
        "Group" if is_principal || is_own_principal => {
            ("a service principal or managed identity is a `User`, not a `Group`", "set `kind = \"User\"`")
        }
        "Group" if is_display_name => {
            ("a token holds the object ids of groups, never their names", "use the group's object id")
        }
        "Group" if lacks_claim && name.as_str().is_none_or(aks::is_object_id) => (
            "tokens have no groups, since the server application does not set `groupMembershipClaims`",
            "set `group_membership_claims` to `All` on the server application",
        ),
        _ => return None,
    })
}
