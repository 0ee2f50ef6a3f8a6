//! Policies inside Kubernetes-style objects: eksctl, kOps, ACK and Crossplane. And kustomize.

use rstest::rstest;
use seatrial_iam::Decision;
use seatrial_inputs::Inputs;

use crate::folders::{folder, walk};
use crate::{SERVICE, allows, decide_on, decisions, read, role};

const ACTIONS: &[&str] = &["s3:A", "s3:B"];

fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n---\n")
}

#[test]
fn eksctl_makes_a_role_for_each_entry_that_attaches_something() {
    let a = allows("s3:A");
    let iam = format!(
        "iam:
  serviceAccounts:
  - {{metadata: {{name: inline}}, attachPolicy: {a}, wellKnownPolicies: {{certManager: false}}}}
  - {{metadata: {{name: preset, namespace: ops}}, attachPolicy: {a}, wellKnownPolicies: {{autoScaler: true}}}}
  - {{metadata: {{name: elsewhere}}, attachRoleARN: 'arn:aws:iam::111122223333:role/r'}}
  podIdentityAssociations:
  - {{namespace: ops, serviceAccountName: pod, roleName: pod-role, permissionPolicyARNs: ['arn:aws:iam::aws:policy/P']}}"
    );
    let inputs = read("cluster.yaml", &object("eksctl.io/v1alpha5", "ClusterConfig", "name: c", &iam));
    let read: Vec<_> = inputs.roles.iter().map(|role| format!("{} {}", role.name, decisions(role, ACTIONS))).collect();
    assert_eq!(read, ["default/inline ad", "ops/preset au", "pod-role uu", "r dd"]);
    assert!(inputs.roles[3].is_only_named);
    assert_eq!(inputs.roles[2].service_accounts(), [("ops", "pod")]);
}

#[test]
fn kops_adds_statements_to_a_policy_that_it_generates() {
    let statements = &allows("s3:A")["Statement"];
    let spec = format!(
        "spec:
  additionalPolicies:
    master: |
      {statements}
  iam:
    serviceAccountExternalPermissions:
    - {{name: app, namespace: shop, aws: {{inlinePolicy: '{statements}'}}}}"
    );
    let cluster = object("kops.k8s.io/v1alpha2", "Cluster", "name: c.example.com", &spec);
    let alone = read("cluster.yaml", &cluster);
    assert_eq!(decisions(role(&alone, "masters.c.example.com"), ACTIONS), "au");
    assert_eq!(decisions(role(&alone, "app.shop.sa.c.example.com"), ACTIONS), "ad");
    assert_eq!(alone.roles[0].policies[1].span().line(), 7);

    let generated = ("aws_iam_role_policy_masters.c.example.com_policy", allows("s3:B").to_string());
    let both = Inputs::from_texts([("cluster.yaml", cluster), generated]).unwrap();
    assert_eq!(decisions(role(&both, "masters.c.example.com"), &["s3:A", "s3:B", "s3:C"]), "aad");
}

#[test]
fn an_ack_role_finds_its_policy_in_another_file() {
    let ack = |kind, spec: &str| object("iam.services.k8s.aws/v1alpha1", kind, "name: x", &format!("spec: {{{spec}}}"));
    let role_spec =
        format!("name: r, policyRefs: [{{from: {{name: x}}}}], inlinePolicies: {{i: '{}'}}", allows("s3:B"));
    let policy = ack("Policy", &format!("name: p, policyDocument: '{}'", allows("s3:A")));
    let inputs = Inputs::from_texts([("role.yaml", ack("Role", &role_spec)), ("policy.yaml", policy)]).unwrap();
    assert_eq!(decisions(role(&inputs, "r"), &["s3:A", "s3:B", "s3:C"]), "aad");
    assert_eq!(decisions(role(&read("role.yaml", &ack("Role", &role_spec)), "r"), ACTIONS), "uu");
}

#[rstest]
#[case::upbound("upbound", "policy", "roleRef: {name: r}, policyArnRef: {name: a}", "ad")]
#[case::community("crossplane", "document", "roleName: r, policyArnSelector: {matchLabels: {is: b}}", "da")]
#[case::vague_selector("upbound", "policy", "role: r, policyArnSelector: {matchLabels: {team: t}}", "uu")]
fn crossplane_attachments_are_followed(
    #[case] provider: &str,
    #[case] key: &str,
    #[case] link: &str,
    #[case] expected: &str,
) {
    let managed = |kind, metadata, fields: &str| {
        object(
            &format!("iam.aws.{provider}.io/v1beta1"),
            kind,
            metadata,
            &format!("spec: {{forProvider: {{{fields}}}}}"),
        )
    };
    let objects = [
        managed("Role", "name: r", ""),
        managed("Policy", "name: a, labels: {team: t}", &format!("{key}: '{}'", allows("s3:A"))),
        managed("Policy", "name: b, labels: {team: t, is: b}", &format!("{key}: '{}'", allows("s3:B"))),
        managed("RolePolicyAttachment", "name: x", link),
    ];
    assert_eq!(decisions(role(&read("iam.yaml", &objects.concat()), "r"), ACTIONS), expected);
}

#[test]
fn a_compositions_format_string_has_holes() {
    let spec = r#"spec:
  resources:
  - name: role
    base: {apiVersion: iam.aws.upbound.io/v1beta1, kind: Role}
  - base:
      apiVersion: iam.aws.upbound.io/v1beta1
      kind: RolePolicy
      spec: {forProvider: {roleSelector: {matchControllerRef: true}}}
    patches:
    - toFieldPath: spec.forProvider.policy
      combine: {string: {fmt: '{"Statement": {"Effect": "Allow", "Action": "s3:A", "Resource": "arn:aws:s3:::%[1]s/*"}}'}}"#;
    let inputs = read("c.yaml", &object("apiextensions.crossplane.io/v1", "Composition", "name: c", spec));
    assert_eq!(decide_on(role(&inputs, "c/role"), "s3:A", "arn:aws:s3:::a/b"), Decision::Unknown);
    assert_eq!(decide_on(role(&inputs, "c/role"), "s3:B", "arn:aws:s3:::a/b"), Decision::ImplicitDeny);
}

#[test]
fn a_composition_function_that_makes_iam_is_unread() {
    let spec = "spec: {pipeline: [{input: {inline: {template: 'apiVersion: iam.aws.upbound.io/v1beta1'}}}]}";
    let inputs = read("c.yaml", &object("apiextensions.crossplane.io/v1", "Composition", "name: c", spec));
    assert!(inputs.unread()[0].help.as_ref().unwrap().contains("crossplane render"));
}

#[rstest]
#[case("resources: [service.yaml]", 0)]
#[case("resources: [./service.yaml]", 0)]
#[case("resources: []", 1)]
#[case("resources: ['https://example.com/all.yaml']", 1)]
fn a_file_that_its_kustomization_leaves_out_is_unread(#[case] text: &str, #[case] unread: usize) {
    let inputs = walk(&folder(&[("kustomization.yaml", text), ("service.yaml", SERVICE)]));
    assert_eq!((inputs.objects.len(), inputs.unread().len()), (1, unread));
}

#[test]
fn a_kustomize_patch_is_not_taken_for_an_object() {
    let inputs = walk(&folder(&[("kustomization.yaml", "patches: [{path: ./part.yaml}]"), ("part.yaml", SERVICE)]));
    assert_eq!(inputs.objects.len(), 0);
    assert_eq!(inputs.items_of("kustomization").next().unwrap().rewrites.as_ref().unwrap().kinds, ["Service"]);
}

#[rstest]
#[case("", false)]
#[case("commonAnnotations: {a: b}", true)]
#[case("patches: [{target: {kind: Service}, patch: '[]'}]", true)]
#[case("patches: [{target: {kind: Job}, patch: '[]'}]", false)]
fn a_kustomization_says_what_it_may_rewrite(#[case] more: &str, #[case] expected: bool) {
    let text = format!("resources: [service.yaml]\n{more}");
    let inputs = walk(&folder(&[("kustomization.yaml", &text), ("service.yaml", SERVICE)]));
    let [kustomization, service] = ["kustomization", "Service"].map(|kind| inputs.items_of(kind).next().unwrap());
    assert_eq!(kustomization.may_rewrite(service), expected);
}

#[rstest]
#[case("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {name: admin}}", 1)]
#[case("{apiVersion: iam.services.k8s.aws/v1alpha1, kind: Role, spec: {}}", 1)]
#[case("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, name: only-a-reference}", 0)]
#[case("{apiVersion: v1, kind: ConfigMap, data: {}}", 0)]
fn access_within_another_object_is_unread(#[case] inner: &str, #[case] unread: usize) {
    let spec = format!("spec: {{forProvider: {{manifest: {inner}}}}}");
    let inputs = read("o.yaml", &object("kubernetes.crossplane.io/v1alpha2", "Object", "name: o", &spec));
    assert_eq!(inputs.unread().len(), unread);
}

#[test]
fn crossplane_makes_a_role_with_its_initial_fields_too() {
    let spec =
        format!("spec: {{forProvider: {{}}, initProvider: {{inlinePolicy: [{{policy: '{}'}}]}}}}", allows("s3:A"));
    let inputs = read("r.yaml", &object("iam.aws.upbound.io/v1beta1", "Role", "name: r", &spec));
    assert_eq!(decisions(role(&inputs, "r"), ACTIONS), "ad");
}
