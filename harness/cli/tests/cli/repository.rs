//! `gate` in a repository: git revisions, Terraform modules and the watch on upstream.

use std::process::Command;

use rstest::rstest;
use serde_json::json;

use crate::gate::{allow, fixture, rules};
use crate::support::{Project, Ran, command, finish, root, seatrial};

pub(crate) fn git(project: &Project, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.current_dir(project.path())
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE");
    finish(git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args), "")
        .exits(0)
        .stdout
        .trim()
        .to_owned()
}

pub(crate) fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write(".gitignore", ".terraform/\n");
    for args in [&["init", "-qb", "main"][..], &["add", "."], &["commit", "-qm", "base"]] {
        git(&project, args);
    }
    project
}

fn gate(project: &Project) -> Ran {
    project.seatrial(&["gate", "--base", "main", "--format", "json"])
}

#[rstest]
#[case::let_in("*.md\n", 3)]
#[case::still_ignored("# not yet\n/apps/ad*\n*.md\n", 0)]
fn an_edit_of_sourceignore_counts_without_its_kustomization(#[case] patterns: &str, #[case] code: i32) {
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}, \
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, \
        subjects: [{kind: Group, name: all}]}";
    let project = repository(&[("apps/admin.yaml", binding), (".sourceignore", "admin.yaml\n")]);
    project.write(".sourceignore", patterns);
    gate(&project).exits(code);
    project.seatrial(&["gate", "--base", "main", "apps"]).exits(code);
}

#[test]
fn the_work_tree_is_compared_with_a_revision() {
    let project = repository(&[("iam/role.json", &allow("s3:GetObject", "*")), ("docs/README.md", "words")]);
    gate(&project).exits(0);
    project.write("iam/role.json", allow("s3:PutObject", "*"));
    let json = gate(&project).exits(1).json();
    assert!(json["lost"][0]["location"]["file"].as_str().unwrap().starts_with("main:iam/role.json"));
    finish(command(&project.path().join("docs")).args(["gate", "--base", "main", "../iam"]), "")
        .exits(1)
        .says("s3:GetObject");

    std::fs::remove_file(project.path().join("iam/role.json")).unwrap();
    project.seatrial(&["gate", "--base", "main", "iam/role.json"]).exits(0).says("lost");
    project.seatrial(&["gate", "--base", "main", "iam/typo.json"]).exits(2);
    project.seatrial(&["gate", "--base", "nonesuch"]).exits(2).says("no revision `nonesuch`");
    project.seatrial(&["gate", "--base", "main", ".."]).exits(2).says("outside the repository");
}

#[test]
fn a_change_cannot_waive_or_hide_its_own_gain_unseen() {
    let reads = allow("s3:GetObject", "*");
    let project = repository(&[
        ("a/role.json", &reads),
        ("b/role.json", &reads),
        ("seatrial.toml", "version = 1\npaths = ['a', 'b']"),
    ]);
    project.write("b/role.json", allow("s3:PutObject", "*"));
    project.write("seatrial.toml", "version = 1\npaths = ['a']");
    assert_eq!(rules(&gate(&project).exits(1), "warning"), ["options-changed"]);
    project.write(
        "seatrial.toml",
        "version = 1\npaths = ['a', 'b']\n[[waiver]]\naction = 's3:*'\nresource = '*'\nreason = 'r'",
    );
    assert_eq!(rules(&gate(&project).exits(1), "warning"), ["waiver-added"]);
    project.seatrial(&["gate", "--base=main", "--accept-new-waivers"]).exits(0).says("the change adds a waiver");
}

#[test]
fn each_side_has_the_release_and_the_policy_that_its_own_config_names() {
    let config =
        |release: &str| format!("version = 1\ncontroller = 'lbc@{release}'\nsubnets = 'untagged'\npolicy = 'lbc.json'");
    let project = repository(&[
        ("lbc.json", &fixture("fixtures/policies/before-2.13.json")),
        ("seatrial.toml", &config("2.12.0")),
    ]);
    project.write("seatrial.toml", config("2.13.4"));
    gate(&project).exits(1).says("ec2:DescribeRouteTables");
    project.write("lbc.json", fixture("fixtures/policies/for-2.13.json"));
    gate(&project).exits(0).says("apply the policy first");
}

#[test]
fn the_releases_come_from_the_deployments() {
    let deployment = |release: &str| {
        let container = json!({ "name": "controller", "image": format!("eks/aws-load-balancer-controller:v{release}"), "args": ["--cluster-name=shop"] });
        let spec = json!({ "template": { "spec": { "containers": [container] } } });
        json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": "lbc" }, "spec": spec })
            .to_string()
    };
    let project = repository(&[
        ("lbc.json", &fixture("fixtures/policies/before-2.13.json")),
        ("k8s.json", &deployment("2.12.0")),
    ]);
    project.write("k8s.json", deployment("2.13.4"));
    gate(&project).exits(3).says("ec2:DescribeRouteTables");
    project.seatrial(&["gate", "--base=main", "--subnets=untagged", "--controller=lbc@2.13.4"]).exits(1);
    project.seatrial(&["gate", "--base=main", "--subnets=tagged"]).exits(0);
}

#[test]
fn an_unread_chart_blocks_only_a_change_that_touches_it() {
    let template =
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\n{{- if .Values.rbac }}\nrules: []\n{{- end }}\n";
    let files = [
        ("role.json", &*allow("s3:*", "*")),
        ("chart/templates/role.yaml", template),
        ("chart/values.yaml", "rbac: false"),
    ];
    let project = repository(&files);
    project.write("role.json", allow("s3:GetObject", "*"));
    assert_eq!(rules(&gate(&project).exits(0), "warning"), ["unread-input"]);
    project.write("chart/values.yaml", "rbac: true");
    gate(&project).exits(3);
}

fn call(version: &str) -> String {
    format!("module \"role\" {{\n  source  = \"acme/role/aws\"\n  version = \"{version}\"\n}}\n")
}

/// What `terraform get` leaves in a folder.
fn install(project: &Project, folder: &str, version: &str, action: &str) {
    let record =
        json!({ "Key": "role", "Source": "acme/role/aws", "Version": version, "Dir": ".terraform/modules/role" });
    project.write(&format!("{folder}/.terraform/modules/modules.json"), json!({ "Modules": [record] }).to_string());
    let source = format!(
        "resource \"aws_iam_policy\" \"this\" {{\n  name = \"p\"\n  policy = <<END\n{}\nEND\n}}\n",
        allow(action, "*")
    );
    project.write(&format!("{folder}/.terraform/modules/role/main.tf"), source);
}

#[rstest]
#[case::neither_read(None, None, 3, 3)]
#[case::only_the_new(None, Some(("1.1.0", "s3:GetObject")), 3, 3)]
#[case::only_the_old(Some("1.0.0"), None, 3, 3)]
#[case::a_stale_copy(Some("1.0.0"), Some(("1.0.0", "s3:GetObject")), 3, 3)]
#[case::both_and_equal(Some("1.0.0"), Some(("1.1.0", "s3:GetObject")), 0, 0)]
#[case::both_and_wider(Some("1.0.0"), Some(("1.1.0", "s3:*")), 1, 1)]
fn a_module_whose_version_moved(
    #[case] old: Option<&str>,
    #[case] new: Option<(&str, &str)>,
    #[case] diff: i32,
    #[case] gate: i32,
) {
    let project = Project::new(&[("old/main.tf", &call("1.0.0")), ("new/main.tf", &call("1.1.0"))]);
    old.inspect(|version| install(&project, "old", version, "s3:GetObject"));
    new.inspect(|(version, action)| install(&project, "new", version, action));
    for (name, code) in [("diff", diff), ("gate", gate)] {
        let ran = project.seatrial(&[name, "old", "new"]).exits(code);
        assert_eq!(ran.stdout.contains("run `terraform get` in both"), code == 3, "{ran}");
    }
}

#[rstest]
#[case::pinned("1.0.0", "1.1.0")]
#[case::one_copy_meets_both("~> 1.0", "~> 1.1")]
fn the_work_trees_copy_of_a_module_serves_the_base_only_until_it_moves(#[case] from: &str, #[case] to: &str) {
    let project = repository(&[("main.tf", &call(from))]);
    install(&project, ".", "1.0.0", "s3:GetObject");
    gate(&project).exits(0);
    project.write("main.tf", call(to));
    install(&project, ".", "1.1.0", "s3:GetObject");
    assert!(rules(&gate(&project).exits(3), "unknown").contains(&"module-not-read".into()));
}

#[cfg(unix)]
pub(crate) fn script(name: &str, project: &Project) -> Command {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_seatrial")).with_file_name("");
    let mut script = Command::new(root().join("tools").join(name));
    script.current_dir(project.path()).env_remove("SEATRIAL");
    script.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap_or_default()));
    script
}

#[cfg(unix)]
#[test]
fn the_watch_reports_what_upstream_changed() {
    let known = seatrial(&["iam", "upstream"]).exits(0).stdout;
    let project = Project::new(&[
        ("same.json", &known),
        ("next.json", &known.replace("ec2:DescribeVpcs", "ec2:DescribeNatGateways")),
    ]);
    finish(script("watch-upstream", &project).arg("same.json"), "").exits(0).says("equal");
    finish(script("watch-upstream", &project).arg("next.json"), "")
        .exits(1)
        .says("ec2:DescribeNatGateways")
        .says("**Lost**");
}

#[test]
fn a_tracked_file_cannot_hide_behind_an_ignore_file() {
    let project = repository(&[("role.json", &allow("s3:GetObject", "*"))]);
    project.write("more.json", allow("iam:*", "*"));
    git(&project, &["add", "more.json"]);
    project.write(".gitignore", "more.json\n");
    gate(&project).exits(1).says("iam:*");
}

#[test]
fn the_controllers_chart_cannot_move_unseen() {
    let chart = |version| {
        format!(
            "resource \"helm_release\" \"lbc\" {{\n  chart = \"aws-load-balancer-controller\"\n  version = \"{version}\"\n}}\n"
        )
    };
    let project =
        repository(&[("main.tf", &chart("1.12.0")), ("lbc.json", &fixture("fixtures/policies/for-2.13.json"))]);
    project.write("main.tf", chart("1.13.4"));
    assert_eq!(rules(&gate(&project).exits(3), "unknown"), ["chart-not-read"]);
    project
        .seatrial(&["gate", "--base=main", "--controller=lbc@2.13.4", "--subnets=tagged"])
        .exits(0)
        .says("chart-not-read");
}

#[test]
fn an_absolute_path_names_the_same_files_on_both_sides() {
    let project = repository(&[("a.json", &allow("s3:*", "*")), ("b.json", &allow("iam:*", "*"))]);
    project.write("a.json", allow("s3:GetObject", "*"));
    project.seatrial(&["gate", "--base=main", project.path().canonicalize().unwrap().to_str().unwrap()]).exits(0);
}

#[rstest]
#[case::a_git_ref("git::https://example.com/role.git?ref=v1", "git::https://example.com/role.git?ref=v2", None)]
#[case::a_constraint_and_a_spelling("acme/role/aws", "registry.example/acme/role/aws", Some(["~> 1.0", "~> 1.1"]))]
fn one_copy_never_serves_two_pins(#[case] from: &str, #[case] to: &str, #[case] versions: Option<[&str; 2]>) {
    let block = |source: &str, side: usize| {
        let version = versions.map(|versions| format!("version = \"{}\"", versions[side])).unwrap_or_default();
        format!("module \"role\" {{\n  source = \"{source}\"\n  {version}\n}}\n")
    };
    let project = repository(&[("main.tf", &block(from, 0))]);
    project.write("main.tf", block(to, 1));
    install(&project, ".", "1.1.0", "s3:GetObject");
    let manifest = ".terraform/modules/modules.json";
    project.write(manifest, project.read(manifest).replace("acme/role/aws", to));
    assert_eq!(rules(&gate(&project).exits(3), "unknown"), ["module-not-read"]);
}

#[test]
fn a_role_that_trusts_nobody_does_not_hide_a_loss() {
    let role = crate::fetch::ROLE.replace("Statement = [", "# [");
    let project = repository(&[("main.tf", &role), ("policy.json", &fixture("fixtures/policies/for-2.13.json"))]);
    project.write("policy.json", fixture("fixtures/policies/before-2.13.json"));
    let gate = ["gate", "--base", "main", "--controller", "lbc@2.13.4", "--subnets", "untagged"];
    project.seatrial(&gate).exits(1).says("`ec2:DescribeRouteTables` is denied");
}
