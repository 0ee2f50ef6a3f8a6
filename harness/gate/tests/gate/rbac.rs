//! RBAC in `check` and `diff`.
#![allow(clippy::unwrap_used, reason = "a helper's panic is the test's failure")]

use rstest::rstest;
use seatrial_gate::{CheckOptions, check, diff};
use seatrial_inputs::Repository;
use seatrial_report::{Finding, Relation, Severity};
use seatrial_testkit::corpus;

const CONTROLLER: &str = include_str!("rbac/controller.yaml");
const INGRESS: &str = include_str!("rbac/oidc-ingress.yaml");
const READER: &str = include_str!("rbac/oidc-secret-reader.yaml");

fn inputs(texts: &[&str]) -> Repository {
    Repository::from_texts(texts.iter().enumerate().map(|(index, text)| (format!("{index}.yaml"), *text))).unwrap()
}

fn findings(inputs: &Repository, options: &CheckOptions) -> Vec<Finding> {
    let found = check(inputs, options).unwrap().findings.into_iter();
    found.filter(|finding| finding.rule.contains("rbac") && finding.severity > Severity::Note).collect()
}

fn controller(release: &str, args: &[&str]) -> CheckOptions {
    let mut options = CheckOptions::default();
    options.controller.controllers = Vec::from_iter((!release.is_empty()).then(|| format!("lbc@{release}")));
    options.controller.args = args.iter().map(|arg| (*arg).to_owned()).collect();
    options
}

/// Each finding's severity, and a part of its message.
#[track_caller]
fn assert_found(found: &[Finding], expected: &[(Severity, &str)]) {
    let fits = |(finding, (severity, part)): (&Finding, &(Severity, &str))| {
        finding.severity == *severity && finding.message.contains(part)
    };
    let shown: Vec<_> = found.iter().map(|finding| (finding.severity, &finding.message)).collect();
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(fits), "{shown:#?}");
}

const LEASES: &str = "[coordination.k8s.io]\n    resources: [leases]";
const CONFIG_MAPS: &str = "[\"\"]\n    resources: [configmaps]";
const NO_LEASE: [(Severity, &str); 2] =
    [(Severity::Error, "`create` on leases"), (Severity::Error, "`get`, `update` on leases")];

#[rstest]
#[case::as_it_is("", "", "2.13.4", &[], &[])]
#[case::old_lock_in_its_time(LEASES, CONFIG_MAPS, "2.4.7", &[], &[])]
#[case::old_lock_too_late(LEASES, CONFIG_MAPS, "2.5.0", &[], &NO_LEASE)]
#[case::no_election(LEASES, CONFIG_MAPS, "2.13.4", &["--enable-leader-election=false"], &[])]
#[case::release_not_known(LEASES, CONFIG_MAPS, "", &[], &[(Severity::Unknown, "leases"), (Severity::Unknown, "leases")])]
#[case::both_locks("", "", "2.8.0", &[], &[(Severity::Error, "configmaps"), (Severity::Error, "configmaps")])]
#[case::another_lock("", "", "2.13.4", &["--leader-election-id", "mine"], &[(Severity::Error, "\"mine\"")])]
#[case::slices_not_yet("[endpointslices]", "[others]", "2.13.4", &[], &[])]
#[case::slices_by_default("[endpointslices]", "[others]", "2.14.0", &[], &[(Severity::Error, "endpointslices")])]
#[case::slices_by_choice("[endpointslices]", "[others]", "2.13.4", &["--enable-endpoint-slices"], &[(Severity::Error, "endpointslices")])]
#[case::all_secrets(LEASES, CONFIG_MAPS, "2.4.0", &[], &[(Severity::Error, "secrets at the cluster scope")])]
#[case::events("[events]", "[others]", "2.13.4", &[], &[(Severity::Warning, "events")])]
fn the_controller_needs_what_its_release_asks_for(
    #[case] from: &str,
    #[case] to: &str,
    #[case] release: &str,
    #[case] args: &[&str],
    #[case] expected: &[(Severity, &str)],
) {
    assert!(CONTROLLER.contains(from));
    assert_found(&findings(&inputs(&[&CONTROLLER.replace(from, to)]), &controller(release, args)), expected);
}

#[test]
fn the_fix_for_the_oidc_secret_mends_it() {
    let options = controller("2.13.4", &[]);
    let found = findings(&inputs(&[CONTROLLER, INGRESS]), &options);
    assert_found(&found, &[(Severity::Error, "`get` on secrets \"oidc-client\" in namespace shop")]);
    assert_eq!(found[0].object.as_deref(), Some("Ingress shop/admin"));
    assert_found(&findings(&inputs(&[CONTROLLER, INGRESS, found[0].fix.as_ref().unwrap()]), &options), &[]);
}

#[rstest]
#[case::plain_http(INGRESS.replace(r#""HTTPS": 443"#, r#""HTTP": 80"#), String::new(), None)]
#[case::service_turns_it_off(INGRESS.replace("spec:\n  selector", "  annotations: {alb.ingress.kubernetes.io/auth-type: none}\nspec:\n  selector"), String::new(), None)]
#[case::other_name(INGRESS.into(), READER.replace("[oidc-client]", "[other]"), Some(Severity::Error))]
#[case::other_namespace(INGRESS.into(), READER.replace("namespace: shop", "namespace: bank"), Some(Severity::Error))]
#[case::get_only(INGRESS.into(), READER.replace("get, list, watch", "get"), Some(Severity::Warning))]
fn the_oidc_secret_is_needed_where_it_is_read(
    #[case] ingress: String,
    #[case] more: String,
    #[case] severity: Option<Severity>,
) {
    let found = findings(&inputs(&[CONTROLLER, &ingress, &more]), &controller("2.13.4", &[]));
    assert_found(&found, &Vec::from_iter(severity.map(|severity| (severity, "secrets"))));
}

#[test]
fn a_binding_to_another_account_than_the_deployments_grants_it_nothing() {
    let deployment = "apiVersion: apps/v1
kind: Deployment
metadata: {name: lbc, namespace: platform}
spec:
  template:
    spec:
      serviceAccountName: aws-load-balancer-controller
      containers: [{name: c, image: 'example.com/eks/aws-load-balancer-controller:v2.13.4'}]";
    let found = findings(&inputs(&[CONTROLLER, deployment]), &CheckOptions::default());
    assert!(
        found.iter().any(|finding| finding.severity == Severity::Error && finding.message.contains("on ingresses."))
    );
    let moved = CONTROLLER.replace("kube-system", "platform");
    assert_found(&findings(&inputs(&[&moved, deployment]), &CheckOptions::default()), &[]);
}

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn upstreams_roles_lack_only_the_oidc_secret() {
    let chart = corpus("rbac/aws-load-balancer-controller/v3.5.0.yaml");
    let bare = corpus("policies/lbc/rbac/role.yaml");
    let [chart, bare] = [chart, bare].map(|path| std::fs::read_to_string(path).unwrap());
    let (options, secret) = (controller("3.5.0", &[]), (Severity::Error, "secrets"));
    assert_found(&findings(&inputs(&[&chart]), &options), &[]);
    assert_found(&findings(&inputs(&[&chart, INGRESS]), &options), &[secret]);
    let lock = (Severity::Unknown, "leases");
    assert_found(&findings(&inputs(&[&bare, INGRESS]), &options), &[lock, lock, secret]);
}

const DEPLOYER: &str = "apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci, namespace: shop}
roleRef: {kind: ClusterRole, name: ROLE}
subjects: [{kind: Group, name: deployers}]";

#[rstest]
#[case::admin("admin", "deployers", READER.into(), &[])]
#[case::edit("edit", "deployers", READER.into(), &[(Severity::Error, "may not create roles."), (Severity::Error, "may not create rolebindings.")])]
#[case::escalates("admin", "deployers", READER.replace("[secrets]", "[podtemplates]"), &[(Severity::Error, "does not hold"), (Severity::Error, "does not hold")])]
#[case::workload("view", "deployers", INGRESS.into(), &[(Severity::Error, "ingresses"), (Severity::Error, "services")])]
#[case::stranger("admin", "others", READER.into(), &[(Severity::Unknown, "no binding")])]
#[case::master("view", "system:masters", READER.into(), &[])]
fn check_as_a_user_simulates_each_create(
    #[case] role: &str,
    #[case] group: &str,
    #[case] manifests: String,
    #[case] expected: &[(Severity, &str)],
) {
    let mut options = CheckOptions::default();
    options.as_user = Some("ci".into());
    options.as_groups = vec![group.into()];
    assert_found(&findings(&inputs(&[&DEPLOYER.replace("ROLE", role), &manifests]), &options), expected);
}

#[rstest]
#[case("  - apiGroups: [\"\"]\n    resources", "  - resources", Severity::Error, "rules[0].apiGroups: Required value")]
#[case("k8s.io/v1\nkind: Role\n", "k8s.io/v1beta1\nkind: Role\n", Severity::Error, "no server since 1.22")]
#[case("[secrets]", "['secrets/*']", Severity::Warning, "not a wildcard")]
fn reports_what_cannot_work(#[case] from: &str, #[case] to: &str, #[case] severity: Severity, #[case] part: &str) {
    assert_found(&findings(&inputs(&[&READER.replace(from, to)]), &CheckOptions::default()), &[(severity, part)]);
}

#[test]
fn a_change_to_a_refused_object_is_not_equal() {
    let refused = |name: &str| inputs(&[&DEPLOYER.replace("ROLE", name).replace("kind: Group", "kind: group")]);
    let relation = |new| diff(&refused("view"), &refused(new)).unwrap().relation();
    assert_eq!((relation("view"), relation("admin")), (Relation::Equal, Relation::Unknown));
}

#[test]
fn a_binding_that_reveals_the_namespace_moves_nothing() {
    let old = format!(
        "{}---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: ci}}\n",
        READER.replace("  namespace: shop\n", "")
    );
    let more = DEPLOYER
        .replace("ROLE", "system:auth-delegator")
        .replace("kind: Group, name: deployers", "kind: ServiceAccount, name: ci, namespace: shop");
    let more = more.replace("RoleBinding", "ClusterRoleBinding");
    assert_eq!(diff(&inputs(&[&old]), &inputs(&[&old, &more])).unwrap().relation(), Relation::Wider);
}

const JOINED: &str =
    "resource \"azurerm_kubernetes_cluster\" \"c\" {\n azure_active_directory_role_based_access_control {\n";

#[rstest]
#[case::any_terraform("locals {}".into(), &[(Severity::Error, "roles."), (Severity::Error, "rolebindings.")])]
#[case::aks(format!("{JOINED}}}\n}}"), &[(Severity::Error, "roles."), (Severity::Error, "rolebindings.")])]
#[case::azure_may_allow(
    format!("{JOINED}azure_rbac_enabled = true\n}}\n}}"),
    &[(Severity::Unknown, "roles."), (Severity::Unknown, "rolebindings.")]
)]
#[case::admin_group(format!("{JOINED}admin_group_object_ids = [\"deployers\"]\n}}\n}}"), &[])]
fn check_as_a_user_simulates_manifests_beside_terraform(#[case] source: String, #[case] expected: &[(Severity, &str)]) {
    let mut options = CheckOptions::default();
    (options.as_user, options.as_groups) = (Some("ci".into()), vec!["deployers".into()]);
    let files = [("main.tf", source), ("ci.yaml", DEPLOYER.replace("ROLE", "edit")), ("app.yaml", READER.into())];
    assert_found(&findings(&Repository::from_texts(files).unwrap(), &options), expected);
}
