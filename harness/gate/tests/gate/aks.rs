//! Terraform providers on AKS. The decision table itself is in the scenarios.

use rstest::rstest;
use seatrial_gate::{CheckOptions, check};
use seatrial_inputs::Repository;
use seatrial_report::Severity;

const JOINED: &str = "azure_active_directory_role_based_access_control { tenant_id = \"t\" }";
const SECRET: &str = "resource \"kubernetes_secret\" \"s\" {\n metadata { name = \"s\" }\n}\n";
const CLUSTER: &str = "azurerm_kubernetes_cluster.c";

fn cluster(arguments: &str) -> String {
    format!(
        "variable \"unknown\" {{}}\nresource \"azurerm_kubernetes_cluster\" \"c\" {{\n name = \"shop\"\n {arguments}\n}}\n"
    )
}

/// A provider with a Secret to create. `@` in the pattern stands for each field's name.
fn provider(pattern: &str) -> String {
    let encoded = |name| format!(" {name} = base64decode({})\n", pattern.replace('@', name));
    let settings = ["client_certificate", "client_key"].map(encoded).concat();
    format!("provider \"kubernetes\" {{\n host = {}\n{settings}}}\n{SECRET}", pattern.replace('@', "host"))
}

/// The rules of the AKS findings that bear on the verdict or warn, with `?` after a *cannot tell*.
fn rules(files: &[(&str, &str)]) -> String {
    let report =
        Repository::from_texts(files.iter().copied()).and_then(|inputs| check(&inputs, &CheckOptions::default()));
    assert!(report.is_ok(), "{:?}", report.err());
    let findings = report.into_iter().flat_map(|report| report.findings).filter(|it| it.severity > Severity::Note);
    let name = |it: seatrial_report::Finding| {
        Some(format!("{}{}", it.rule.strip_prefix("aks-")?, if it.severity == Severity::Unknown { "?" } else { "" }))
    };
    findings.filter_map(name).collect::<Vec<_>>().join(" ")
}

#[rstest]
#[case::no_block_was_off("~> 2.50.0", "", "rbac-off")]
#[case::on_by_default("~> 2.50", "", "user-is-admin")]
#[case::old_block("1.19.0", "role_based_access_control {}", "user-is-admin")]
#[case::false_was_ignored("3.2.0", "role_based_access_control_enabled = false", "user-is-admin")]
#[case::off("3.3.0", "role_based_access_control_enabled = false", "rbac-off")]
#[case::managed_is_not_the_default("~> 3.0", JOINED, "invalid-cluster")]
#[case::always_managed("~> 4.0", JOINED, "")]
#[case::managed_is_gone(
    "~> 4.0",
    "azure_active_directory_role_based_access_control { managed = true }",
    "invalid-cluster"
)]
#[case::needs_a_tenant(">= 5", "azure_active_directory_role_based_access_control {}", "invalid-cluster")]
#[case::both_kinds(
    "~> 3.0",
    "azure_active_directory_role_based_access_control {\n managed = true\n client_app_id = \"a\"\n}",
    "invalid-cluster"
)]
#[case::perhaps_no_local_accounts("~> 4.0", "local_account_disabled = var.unknown", "invalid-cluster?")]
fn the_clusters_arguments_by_provider_version(#[case] version: &str, #[case] arguments: &str, #[case] expected: &str) {
    let pin = format!("provider \"azurerm\" {{ version = \"{version}\" }}\n");
    assert_eq!(rules(&[("main.tf", &(pin + &cluster(arguments)))]), expected);
}

#[rstest]
#[case::falls_back("", format!("try({CLUSTER}.kube_admin_config[0].@, {CLUSTER}.kube_config[0].@)"), "user-is-admin")]
#[case::falls_back_to_nothing(
    &format!("{JOINED}\n local_account_disabled = true"),
    format!("try({CLUSTER}.kube_admin_config[0].@, {CLUSTER}.kube_config[0].@)"),
    "unauthorized"
)]
#[case::second_element(JOINED, format!("{CLUSTER}.kube_admin_config[1].@"), "empty-config")]
#[case::not_followed(JOINED, format!("yamldecode({CLUSTER}.kube_config_raw).@"), "unknown-identity?")]
#[case::perhaps_joined(
    "dynamic \"azure_active_directory_role_based_access_control\" {\n for_each = var.unknown\n content { tenant_id = \"t\" }\n}",
    format!("{CLUSTER}.kube_config[0].@"),
    "unknown-cluster?"
)]
#[case::unknown_that_does_not_matter(
    &format!("{JOINED}\n role_based_access_control_enabled = var.unknown"),
    format!("{CLUSTER}.kube_admin_config[0].@"),
    ""
)]
fn a_credential_is_followed(#[case] arguments: &str, #[case] pattern: String, #[case] expected: &str) {
    assert_eq!(rules(&[("main.tf", &(cluster(arguments) + &provider(&pattern)))]), expected);
}

#[test]
fn a_credential_is_followed_through_a_modules_output() {
    let module = cluster(JOINED) + &format!("output \"config\" {{ value = {CLUSTER}.kube_config }}\n");
    let root = "module \"aks\" { source = \"./aks\" }\n".to_owned() + &provider("module.aks.config.0.@");
    assert_eq!(rules(&[("main.tf", &root), ("aks/main.tf", &module)]), "unauthorized");
}

#[test]
fn a_data_source_is_the_cluster_of_that_name_in_another_folder() {
    let reader = "data \"azurerm_kubernetes_cluster\" \"c\" { name = \"shop\" }\n".to_owned()
        + &provider(&format!("data.{CLUSTER}.kube_config[0].@"));
    assert_eq!(rules(&[("apps/main.tf", &reader)]), "unknown-cluster?");
    assert_eq!(rules(&[("apps/main.tf", &reader), ("cluster/main.tf", &cluster(JOINED))]), "unauthorized");
}

#[test]
fn each_resource_uses_its_own_provider() {
    let admin = provider(&format!("{CLUSTER}.kube_admin_config[0].@"))
        .replace(SECRET, "")
        .replace(" host =", " alias = \"admin\"\n host =");
    let source = cluster(JOINED) + &admin + &provider(&format!("{CLUSTER}.kube_config[0].@"));
    assert_eq!(rules(&[("main.tf", &source)]), "unauthorized");
    assert_eq!(rules(&[("main.tf", &source.replace(" metadata {", " provider = kubernetes.admin\n metadata {"))]), "");
}

#[test]
fn a_provider_of_another_cluster_is_not_judged() {
    assert_eq!(rules(&[("main.tf", &provider("aws_eks_cluster.c.@"))]), "");
    assert_eq!(rules(&[("main.tf", &(cluster(JOINED) + SECRET))]), "unknown-identity?");
}

#[rstest]
#[case("Group", "azurerm_user_assigned_identity.i.principal_id", "subject-never-matches")]
#[case("User", "azurerm_user_assigned_identity.i.principal_id", "")]
#[case("User", "azurerm_user_assigned_identity.i.client_id", "subject-never-matches")]
#[case("Group", "\"Platform Admins\"", "subject-never-matches")]
#[case("Group", "\"system:serviceaccounts\"", "")]
fn a_subject_that_no_token_matches(#[case] kind: &str, #[case] name: &str, #[case] expected: &str) {
    let binding = format!(
        "resource \"azurerm_user_assigned_identity\" \"i\" {{}}\nresource \"kubernetes_role_binding\" \"b\" {{\n metadata {{ name = \"b\" }}\n\
         role_ref {{\n kind = \"ClusterRole\"\n name = \"view\"\n }}\n subject {{\n kind = \"{kind}\"\n name = {name}\n }}\n}}\n"
    );
    let source = cluster(JOINED) + &provider(&format!("{CLUSTER}.kube_admin_config[0].@")) + &binding;
    assert_eq!(rules(&[("main.tf", &source)]), expected);
}
