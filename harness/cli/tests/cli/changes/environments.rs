//! Repositories that hold several environments, in which things share their names.

use rstest::rstest;

use super::{binding, bystander, change, cluster_role, inline, rights};

const SECRETS: &str = "User ci: get secrets cluster-wide";

#[rstest]
#[case("prod/rbac.yaml", "staging/rbac.yaml")]
#[case("staging/rbac.yaml", "prod/rbac.yaml")]
#[case("prod.yaml", "staging.yaml")]
fn a_namesake_does_not_hide_a_right(#[case] edited: &'static str, #[case] other: &'static str) {
    let files = [(edited, rights("pods")), (other, rights("pods, secrets"))];
    change(&files, &[(edited, rights("pods, secrets"))], &[]).gains(&[SECRETS]);
    change(&files, &[bystander()], &[]).gains(&["s3:GetObject on *"]);
}

#[test]
fn a_binding_that_is_promoted_is_a_gain() {
    let files = [("base/role.yaml", cluster_role("app", "secrets")), ("envs/staging/ci.yaml", binding("app", "ci"))];
    change(&files, &[("envs/prod/ci.yaml", binding("app", "ci"))], &[]).gains(&[SECRETS]);
}

#[test]
fn a_role_and_its_binding_may_lie_in_folders_that_repeat_something_else() {
    let repeated = cluster_role("other", "pods") + &binding("other", "bob");
    let files = [("a/rbac.yaml", repeated.clone() + &binding("app", "ci")), ("b/rbac.yaml", repeated)];
    change(&files, &[("b/role.yaml", cluster_role("app", "secrets"))], &[]).gains(&[SECRETS]);
}

#[test]
fn root_modules_that_share_a_module_are_compared_apart() {
    let module = "variable \"r\" {}\nresource \"kubernetes_cluster_role\" \"r\" {\n metadata { name = \"app\" }\n \
                  rule {\n api_groups = [\"\"]\n resources = [var.r]\n verbs = [\"get\"]\n }\n}\n";
    let call = |resource| format!("module \"m\" {{\n source = \"../module\"\n r = \"{resource}\"\n}}\n");
    let files =
        [("module/main.tf", module.into()), ("prod/main.tf", call("pods")), ("staging/main.tf", call("secrets"))];
    change(&files, &[("prod/main.tf", call("secrets"))], &[]).gains(&["ClusterRole app: get secrets"]);
}

fn kops(ranges: &str) -> String {
    format!(
        "{{apiVersion: kops.k8s.io/v1alpha2, kind: Cluster, metadata: {{name: c}}, spec: {{cloudProvider: aws, sshAccess: [{ranges}]}}}}"
    )
}

#[rstest]
#[case::role(["dev/main.tf", "prod/main.tf"], inline("app", &["s3:A"]), inline("app", &["s3:A", "s3:B"]), "s3:B on * @ role app")]
#[case::cluster(["dev/c.yaml", "prod/c.yaml"], kops(""), kops("192.0.2.0/24"), "ssh (22) from 192.0.2.0/24 @ Cluster c")]
fn an_environment_that_goes_does_not_stand_in_for_another(
    #[case] names: [&'static str; 2],
    #[case] narrow: String,
    #[case] broad: String,
    #[case] gained: &str,
) {
    let [dev, prod] = names;
    change(&[(dev, broad.clone()), (prod, narrow)], &[(dev, String::new()), (prod, broad)], &[]).gains(&[gained]);
}

fn service(kind: &str, ranges: &str) -> String {
    let spec = format!("{{type: {kind}, ports: [{{port: 443}}], loadBalancerSourceRanges: [{ranges}]}}");
    format!("{{apiVersion: v1, kind: Service, metadata: {{name: s}}, spec: {spec}}}")
}

#[test]
fn an_old_fault_excuses_its_move_and_not_its_copy() {
    let broken = service("NodePort", "192.0.2.0/24");
    let files = [bystander(), ("staging/s.yaml", broken.clone())];
    change(&files, &[("prod/s.yaml", broken.clone())], &[]).exits(0, 1).finds("error", &["invalid-service"]);
    change(&files, &[("staging/s.yaml", String::new()), ("test/s.yaml", broken)], &[]).exits(0, 0);
}

#[test]
fn a_services_list_is_compared() {
    let [old, new] = ["0.0.0.0/1", ""].map(|ranges| [("s.yaml", service("LoadBalancer", ranges))]);
    change(&old, &new, &[]).gains(&["load-balancer (443) from 128.0.0.0/1 @ Service s"]);
}

#[rstest]
#[case::shared_and_compared("with = ['k8s']", "with = ['k8s']")]
#[case::a_policy_and_no_paths("policy = 'iam/app.json'", "policy = 'iam/app.json'")]
#[case::paths_that_the_change_adds("", "paths = ['iam']")]
fn the_options_hide_no_file(#[case] old: &str, #[case] new: &str) {
    let config = |options| ("seatrial.toml", format!("version = 1\n{options}"));
    let files = [config(old), bystander(), ("k8s/rbac.yaml", rights("pods"))];
    change(&files, &[config(new), ("k8s/rbac.yaml", rights("pods, secrets"))], &[]).gains(&[SECRETS]);
}
