//! Folders that say something about the controller in two ways, or leave it open.

use rstest::rstest;
use seatrial_gate::controller::{ControllerOptions, Subnets, least};
use seatrial_inputs::Repository;
use seatrial_report::{Report, Severity};
use serde_json::{Value, json};

use super::{all_but, checked, controller, found, ingress, inputs, policy, service};

const HTTPS: &str = r#"listen-ports: '[{"HTTPS": 443}]'"#;
const NO_ACM: &str = "iam-denied acm:DescribeCertificate, iam-denied acm:ListCertificates";

fn deployment(args: &[&str], env: Value) -> String {
    let args = [&["--cluster-name=shop"], args].concat();
    let container = json!({"name": "c", "image": "eks/aws-load-balancer-controller:v2.13.4", "args": args, "env": env});
    let spec = json!({"template": {"spec": {"serviceAccountName": "lbc", "containers": [container]}}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "lbc", "namespace": "kube-system"}, "spec": spec})
        .to_string()
}

fn account(role: Option<&str>) -> String {
    let annotation = role.map(|role| ("eks.amazonaws.com/role-arn", format!("arn:aws:iam::123456789012:role/{role}")));
    let metadata =
        json!({"name": "lbc", "namespace": "kube-system", "annotations": annotation.into_iter().collect::<Value>()});
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}).to_string()
}

fn role(name: &str) -> String {
    let trust = json!({"Version": "2012-10-17", "Statement": {
        "Effect": "Allow",
        "Principal": {"Federated": "arn:aws:iam::123456789012:oidc-provider/id.example.com"},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringEquals": {"id.example.com:sub": "system:serviceaccount:kube-system:lbc"}},
    }});
    let spec = json!({"name": name, "assumeRolePolicyDocument": trust.to_string(), "inlinePolicies": {"own": all_but("s3:*")}});
    json!({"apiVersion": "iam.services.k8s.aws/v1alpha1", "kind": "Role", "metadata": {"name": name}, "spec": spec})
        .to_string()
}

fn files(files: &[(&str, String)]) -> Repository {
    Repository::from_texts(files.to_vec()).unwrap()
}

fn lacking(action: &str) -> ControllerOptions {
    let mut options = controller("2.13.4");
    options.policies = policy(&all_but(action));
    options
}

fn only_tagged() -> ControllerOptions {
    let mut options = ControllerOptions::default();
    options.subnets = Some(Subnets::Tagged);
    options
}

/// Every finding that is more than a note.
fn said(report: &Report) -> String {
    [Severity::Error, Severity::Unknown, Severity::Warning].map(|severity| found(report, severity)).concat().join(", ")
}

#[rstest]
#[case::its_own(&[Some("staging")], "")]
#[case::another(&[Some("prod")], "which-role")]
#[case::two(&[Some("staging"), Some("prod")], "which-role")]
#[case::none(&[None], "role-not-annotated")]
fn the_role_is_the_one_that_the_service_account_names(#[case] named: &[Option<&str>], #[case] expected: &str) {
    let mut all =
        vec![("web.yaml", ingress(&[])), ("lbc.json", deployment(&[], json!([]))), ("role.json", role("staging"))];
    all.extend(["a.json", "b.json"].into_iter().zip(named.iter().map(|role| account(*role))));
    let mut report = checked(&files(&all), only_tagged());
    report.findings.retain(|finding| !finding.rule.starts_with("rbac"));
    assert_eq!(said(&report), expected, "{:#?}", report.findings);
}

#[rstest]
#[case::filled_in(&["--watch-namespace=$(W)"], json!([{"name": "W", "value": "shop"}]), NO_ACM)]
#[case::elsewhere(&["--watch-namespace", "$(W)"], json!([{"name": "W", "value": "bank"}]), "not-reconciled")]
#[case::open(&["--ingress-class", "$(W)"], json!([{"name": "W", "valueFrom": {}}]), &format!("{NO_ACM}, unknown-value"))]
#[case::open_name(&["--cluster-name=$(W)"], json!([]), NO_ACM)]
fn variables_in_the_arguments_are_filled_in(#[case] args: &[&str], #[case] env: Value, #[case] expected: &str) {
    let all = [("web.yaml", ingress(&[HTTPS])), ("lbc.json", deployment(args, env))];
    let mut report = checked(&files(&all), lacking("acm:*"));
    report.findings.retain(|finding| finding.rule != "feature-denied");
    assert_eq!(said(&report), expected, "{:#?}", report.findings);
}

#[test]
fn a_name_that_two_roles_have_picks_each_in_its_own_environment() {
    let mut options = controller("2.13.4");
    options.role = Some("lbc".into());
    let report = checked(&files(&[("dev/role.json", role("lbc")), ("prod/role.json", role("lbc"))]), options);
    let each = report.extra["controllers"].as_array().unwrap().iter().map(|it| json!([it["environment"], it["role"]]));
    assert_eq!(Value::from_iter(each), json!([["dev", "lbc"], ["prod", "lbc"]]));
}

#[test]
fn the_region_may_come_from_the_environment() {
    let all = [("lbc.json", deployment(&[], json!([{"name": "AWS_REGION", "value": "eu-west-1"}])))];
    assert!(checked(&files(&all), lacking("s3:*")).summary[0].contains("eu-west-1"));
}

#[test]
fn arguments_that_were_not_simulated_are_reported() {
    let with = |args: &[&str]| deployment(args, json!([]));
    let mut all = vec![("web.yaml", ingress(&[])), ("prod.json", with(&["--default-tags=a=b"]))];
    let mut options = lacking("s3:*");
    options.args.push("--enable-shield=false".into());
    assert_eq!(said(&checked(&files(&all), options)), "ignored-setting");
    all.push(("dev.json", with(&[])));
    let report = checked(&files(&all), lacking("s3:*"));
    assert_eq!((said(&report), report.extra["controllers"].as_array().unwrap().len()), (String::new(), 2));
}

#[test]
fn an_object_without_a_namespace_is_where_the_controller_looks() {
    let mut options = lacking("acm:*");
    options.args.push("--watch-namespace=shop".into());
    assert_eq!(said(&checked(&inputs(&ingress(&[HTTPS]).replace("namespace: shop", "")), options)), NO_ACM);
}

#[rstest]
#[case(None, "unknown-class")]
#[case(Some("--ingress-class=alb"), "not-reconciled")]
#[case(Some("--ingress-class=inner"), "")]
fn a_class_annotation_is_judged_by_the_controllers_own_class(#[case] flag: Option<&str>, #[case] expected: &str) {
    let mut options = lacking("s3:*");
    options.args.extend(flag.map(String::from));
    let manifest =
        ingress(&["scheme: internal"]).replace("annotations:", "annotations:\n    kubernetes.io/ingress.class: inner");
    assert_eq!(said(&checked(&inputs(&manifest.replace("ingressClassName: alb", "")), options)), expected);
}

#[rstest]
#[case::beside_it("prod/web.yaml", "reconcile-failed")]
#[case::beside_the_other("staging/web.yaml", "")]
#[case::between_them("base/web.yaml", "reconcile-failed")]
fn each_environment_simulates_its_own_copy_of_a_backend(#[case] place: &str, #[case] expected: &str) {
    let backend = |kind: &str| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: web, namespace: shop}}, spec: {{type: {kind}, ports: [{{port: 80}}]}}}}"
        )
    };
    let all =
        [(place, ingress(&[])), ("prod/app.yaml", backend("ClusterIP")), ("staging/app.yaml", backend("NodePort"))];
    assert_eq!(said(&checked(&files(&all), lacking("s3:*"))), expected);
}

#[test]
fn each_environment_is_simulated_with_its_own_class_parameters() {
    let environment = |spec: &str| {
        format!(
            "{}---
{{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {{name: alb}}, spec: {{controller: ingress.k8s.aws/alb,
  parameters: {{apiGroup: elbv2.k8s.aws, kind: IngressClassParams, name: alb}}}}}}
---
{{apiVersion: elbv2.k8s.aws/v1beta1, kind: IngressClassParams, metadata: {{name: alb}}, spec: {spec}}}",
            ingress(&[])
        )
    };
    let action = "elasticloadbalancing:ModifyLoadBalancerAttributes";
    let attributes = "{loadBalancerAttributes: [{key: idle_timeout.timeout_seconds, value: '90'}]}";
    for specs in [[attributes, "{}"], ["{}", attributes]] {
        let all = [("a/all.yaml", environment(specs[0])), ("b/all.yaml", environment(specs[1]))];
        assert_eq!(said(&checked(&files(&all), lacking(action))), format!("iam-denied {action}"));
    }
}

#[rstest]
#[case(&[HTTPS], "which-policy")]
#[case(&[], "")]
fn another_loose_policy_does_not_fill_a_gap_unseen(#[case] annotations: &[&str], #[case] expected: &str) {
    let other = json!({"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": "acm:*", "Resource": "*"}});
    let all =
        [("web.yaml", ingress(annotations)), ("lbc.json", all_but("acm:*")), ("exporter.json", other.to_string())];
    assert_eq!(said(&checked(&files(&all), controller("2.13.4"))), expected);
}

#[rstest]
#[case::arn(json!({"Resource": "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/*"}), "iam-undecided")]
#[case::region(json!({"Resource": "*", "Condition": {"StringEquals": {"aws:RequestedRegion": "eu-west-1"}}}), "iam-undecided")]
#[case::cluster(json!({"Resource": "*", "Condition": {"StringEquals": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "prod"}}}), "iam-undecided")]
#[case::unrelated(json!({"Resource": "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/app/own/*"}), "")]
fn a_default_does_not_slip_past_a_deny(#[case] mut deny: Value, #[case] expected: &str) {
    (deny["Effect"], deny["Action"]) = ("Deny".into(), "elasticloadbalancing:DeleteLoadBalancer".into());
    let allow = json!({"Effect": "Allow", "Action": "*", "Resource": "*"});
    let mut options = controller("2.13.4");
    options.policies = policy(&json!({"Version": "2012-10-17", "Statement": [allow, deny]}).to_string());
    assert_eq!(said(&checked(&inputs(&ingress(&[])), options.clone())), expected);
    (options.region, options.cluster_name) = (Some("us-east-1".into()), Some("demo".into()));
    assert_eq!(said(&checked(&inputs(&ingress(&[])), options)), "");
}

#[rstest]
#[case("ip", true)]
#[case("instance", false)]
fn pods_on_fargate_are_found_by_their_interface(#[case] targets: &str, #[case] needed: bool) {
    let action = "ec2:DescribeNetworkInterfaces";
    let cluster = "{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: a}, \
        privateCluster: {enabled: true}, fargateProfiles: [{name: f}]}";
    let all = files(&[("web.yaml", ingress(&[&format!("target-type: {targets}")])), ("cluster.yaml", cluster.into())]);
    assert_eq!(said(&checked(&all, lacking(action))), if needed { "iam-undecided" } else { "" });
    assert_eq!(least(&all.merged(), &controller("2.13.4")).unwrap().policy.to_string().contains(action), needed);
}

#[rstest]
#[case::gates(
    "{clusterName: prod, controllerConfig: {featureGates: {EnableRGTAPI: true}}}",
    "iam-denied tag:GetResources"
)]
#[case::harmless("{clusterName: prod, createIngressClassResource: true}", "")]
fn chart_values_that_could_add_a_call_are_not_passed_over(#[case] values: &str, #[case] expected: &str) {
    let release = format!(
        "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: lbc}},
          spec: {{chart: {{spec: {{chart: aws-load-balancer-controller}}}}, values: {values}}}}}"
    );
    let all = files(&[("lbc.yaml", release), ("web.yaml", ingress(&[]))]);
    assert_eq!(said(&checked(&all, lacking("tag:*"))), expected);
    assert_eq!(said(&checked(&all, only_tagged())), "which-release");
}

#[rstest]
#[case("mservice", true)]
#[case("mpod", false)]
fn a_service_is_claimed_only_if_its_webhook_is_installed(#[case] webhook: &str, #[case] claimed: bool) {
    let webhooks = format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {{name: lbc}},
          webhooks: [{{name: {webhook}.elbv2.k8s.aws}}]}}"
    );
    let report = checked(&files(&[("edge.yaml", service(&[], "")), ("lbc.yaml", webhooks)]), lacking("s3:*"));
    assert_eq!(report.judged.contains(&"Service shop/edge".into()), claimed);
}

/// The policy has one `Deny` on tagging, under a condition.
#[rstest]
#[case::a_key_with_the_clusters_name("kubernetes.io/cluster/${name}: owned", json!({"Null": {"aws:RequestTag/x": "false"}}), "")]
#[case::that_key_is_sent(
    "kubernetes.io/cluster/${name}: owned",
    json!({"ForAnyValue:StringLike": {"aws:TagKeys": "kubernetes.io/cluster/*"}}),
    "iam-tag-on-create ec2:CreateTags"
)]
#[case::a_key_with_another_name("kubernetes.io/cluster/${other}: owned", json!({"Null": {"aws:RequestTag/x": "false"}}), "unread-values")]
#[case::a_value_that_nothing_tests("team: ${team}", json!({"Null": {"aws:RequestTag/x": "false"}}), "")]
#[case::a_value_that_may_be_denied("team: ${team}", json!({"StringEquals": {"aws:RequestTag/team": "a"}}), "iam-undecided ec2:CreateTags")]
#[case::a_denied_value_with_a_colon("team: ${team}", json!({"StringEquals": {"aws:RequestTag/team": "a:b"}}), "iam-undecided ec2:CreateTags")]
fn default_tags_may_hold_what_is_not_known(#[case] tag: &str, #[case] condition: Value, #[case] expected: &str) {
    let release = format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: lbc, namespace: kube-system}}
spec:
  chart: {{spec: {{chart: aws-load-balancer-controller, version: 1.13.4}}}}
  values:
    clusterName: ${{name}}
    defaultTags:
      {tag}
"
    );
    let statements = json!([
        {"Effect": "Allow", "Action": "*", "Resource": "*"},
        {"Effect": "Deny", "Action": "ec2:CreateTags", "Resource": "*", "Condition": condition},
    ]);
    let mut options = only_tagged();
    options.policies = policy(&json!({"Version": "2012-10-17", "Statement": statements}).to_string());
    let report = checked(&files(&[("release.yaml", release), ("web.yaml", ingress(&[]))]), options);
    assert_eq!(said(&report), expected);
}
