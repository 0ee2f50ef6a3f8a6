//! The cluster's own arguments: what the provider or Azure refuses, and what they leave open.

use seatrial_rbac::aks::Directory;
use seatrial_report::{Finding, Severity};
use seatrial_terraform::Value;

use super::cluster::argument_span;
use super::cluster::{Declared, Reading};

pub(super) fn check(declared: &Declared) -> Vec<Finding> {
    let resource = declared.resource;
    let always = |test: fn(&Reading) -> bool| declared.readings.iter().all(test);
    let mut findings = Vec::new();
    let refusals: Vec<_> = declared.readings.iter().filter_map(|reading| refusal(declared, reading)).collect();
    if let Some((words, span)) = refusals.first() {
        let finding = |severity, verb| {
            Finding::new("aks-invalid-cluster", severity, format!("the cluster {verb} be refused: {words}"))
                .at(span, "")
        };
        findings.push(match refusals.len() == declared.readings.len() && resource.doubt.is_none() {
            true => finding(Severity::Error, "will"),
            false => declared.explain(finding(Severity::Unknown, "may")),
        });
    } else if always(|reading| !reading.cluster.rbac) {
        let message = "Kubernetes RBAC is off, so whoever is authenticated may do anything";
        let finding = Finding::new("aks-rbac-off", Severity::Warning, message).at(&resource.span, "");
        findings.push(finding.note("roles and bindings have no effect").help("turn it on, which replaces the cluster"));
    } else if always(|reading| reading.cluster.directory == Directory::None) {
        let message = "without Azure AD, the user credential is an administrator's certificate in `system:masters`";
        findings.push(
            Finding::new("aks-user-is-admin", Severity::Warning, message)
                .at(&resource.span, "")
                .note("whoever has the Azure role Cluster User can read every Secret, whatever the bindings say")
                .help("join the cluster to Azure AD, which cannot be undone")
                .fix("azure_active_directory_role_based_access_control {\n  admin_group_object_ids = [\"GROUP-OBJECT-ID\"]\n}"),
        );
    }
    findings.into_iter().map(|finding| finding.object(&resource.address)).collect()
}

/// The provider's words, or Azure's, and the argument at fault.
fn refusal(declared: &Declared, reading: &Reading) -> Option<(&'static str, seatrial_source::Span)> {
    if let Some(words) = reading.cluster.refusal() {
        return Some((words, argument_span(&declared.resource.body, "local_account_disabled")));
    }
    let block = declared.directory_block()?;
    let block = block.optional().unwrap_or(block);
    // An unknown may turn out to be null, so it is neither surely given nor surely absent.
    let is_given = |name: &&str| {
        block.all(name).iter().any(|it| it.as_str().map_or(it.reference().is_some(), |text| !text.is_empty()))
    };
    let is_absent = |name: &&str| block.all(name).iter().all(|it| it.as_str() == Some(""));
    let applications = ["client_app_id", "server_app_id", "server_app_secret"];
    let always_managed = declared.provider.before(4, 0) == Some(false);
    let removed = applications
        .into_iter()
        .chain(["managed"])
        .find(|name| block.get(name).is_some_and(Value::is_known) || is_given(name));
    let (words, argument) = match reading.cluster.directory {
        Directory::None => return None,
        _ if always_managed && removed.is_some() => ("azurerm 4.0 removed this argument", removed?),
        Directory::Managed { .. } if applications.iter().any(is_given) => (
            "can't specify client_app_id or server_app_id or server_app_secret when using managed aad rbac (managed = true)",
            applications.into_iter().find(is_given)?,
        ),
        Directory::Managed { .. }
            if always_managed
                && ["tenant_id", "admin_group_object_ids"].iter().all(|name| block.get(name).is_none()) =>
        {
            ("the block needs `tenant_id` or `admin_group_object_ids`", "tenant_id")
        }
        Directory::Managed { .. } => return None,
        Directory::Legacy { .. } if applications.iter().any(is_absent) => (
            "you must specify client_app_id and server_app_id and server_app_secret when using managed aad rbac (managed = false)",
            "managed",
        ),
        Directory::Legacy { .. } if is_given(&"admin_group_object_ids") => (
            "can't specify admin_group_object_ids when using managed aad rbac (managed = false)",
            "admin_group_object_ids",
        ),
        Directory::Legacy { .. } if block.get("azure_rbac_enabled").and_then(Value::as_bool) == Some(true) => {
            ("you must enable Managed AAD before Azure RBAC can be enabled", "azure_rbac_enabled")
        }
        Directory::Legacy { .. } => return None,
    };
    Some((words, argument_span(block, argument)))
}
