//! What `check` finds, and what it must not.

use rstest::rstest;
use seatrial_report::{Severity, Verdict};
use serde_json::json;

use super::{all_but, checked, controller, found, ingress, inputs, permitted, policy, service};

const CERTIFICATE: &str = "certificate-arn: arn:aws:acm:us-east-1:123456789012:certificate/one";
const BINDING: &str = "apiVersion: elbv2.k8s.aws/v1beta1
kind: TargetGroupBinding
metadata: {name: web, namespace: shop}
spec:
  targetGroupARN: arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/own/1234567890abcdef
  serviceRef: {name: web, port: 80}
";
const OLD_INGRESS: &str = "apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: web, annotations: {kubernetes.io/ingress.class: alb}}
spec: {backend: {serviceName: web, servicePort: http}}
";

#[rstest]
#[case::labelled_nodes("2.13.4", ingress(&["target-node-labels: pool=web"]), "elasticloadbalancing:RegisterTargets", "create")]
#[case::pods("2.13.4", ingress(&["target-type: ip"]), "elasticloadbalancing:DeregisterTargets", "update")]
#[case::pods_by_interface("2.1.2", ingress(&["target-type: ip"]), "ec2:DescribeNetworkInterfaces", "create")]
#[case::one_certificate("3.4.1", ingress(&[CERTIFICATE]), "elasticloadbalancing:AddListenerCertificates", "create")]
#[case::restart("2.13.4", ingress(&[CERTIFICATE]), "elasticloadbalancing:DescribeListenerCertificates", "restart")]
#[case::reordering("2.12.0", ingress(&[]), "elasticloadbalancing:SetRulePriorities", "update")]
#[case::waf_unasked("2.8.1", ingress(&[]), "wafv2:GetWebACLForResource", "create")]
#[case::waf_by_name("2.14.1", ingress(&["wafv2-acl-name: shop"]), "wafv2:ListWebACLs", "create")]
#[case::shield("2.13.4", ingress(&["shield-advanced-protection: 'true'"]), "shield:CreateProtection", "create")]
#[case::protected("2.13.4", ingress(&["load-balancer-attributes: deletion_protection.enabled=true"]), "elasticloadbalancing:DeleteLoadBalancer", "delete")]
#[case::default_backend("2.13.4", OLD_INGRESS.into(), "elasticloadbalancing:ModifyRule", "update")]
#[case::claimed_by_webhook("2.5.0", service(&[], ""), "elasticloadbalancing:CreateLoadBalancer", "create")]
#[case::three_addresses("2.13.4", service(&["scheme: internet-facing", "eip-allocations: eipalloc-1,eipalloc-2,eipalloc-3"], ""), "elasticloadbalancing:CreateListener", "create")]
#[case::one_address("2.13.4", service(&["private-ipv4-addresses: 172.16.0.9"], ""), "elasticloadbalancing:CreateListener", "create")]
#[case::binding("2.13.4", BINDING.into(), "elasticloadbalancing:DescribeTargetGroups", "create")]
fn the_one_missing_action_is_the_one_error(
    #[case] release: &str,
    #[case] manifest: String,
    #[case] action: &str,
    #[case] when: &str,
) {
    let mut options = controller(release);
    options.policies = policy(&all_but(action));
    let report = checked(&inputs(&manifest), options);
    assert_eq!(found(&report, Severity::Error), [format!("iam-denied {action}")], "{:#?}", report.findings);
    assert_eq!(found(&report, Severity::Unknown), [""; 0], "{:#?}", report.findings);
    let error = report.findings.iter().find(|finding| finding.severity == Severity::Error).unwrap();
    assert_eq!(error.denial.as_ref().unwrap().when, when);
    assert!(
        error
            .notes
            .iter()
            .any(|note| note.contains(action) || note.contains("WebACL with name") || note.contains("timed out")),
        "{:?}",
        error.notes
    );
}

#[rstest]
#[case::before_it_is_called("2.11.0", ingress(&[]), "elasticloadbalancing:SetRulePriorities")]
#[case::named_certificate("2.13.4", ingress(&[CERTIFICATE]), "acm:*")]
#[case::waf_unasked("2.8.2", ingress(&[]), "wafv2:*")]
#[case::own_groups("2.13.4", ingress(&["security-groups: sg-0123, web"]), "ec2:CreateSecurityGroup")]
#[case::named_subnets("2.13.4", ingress(&["subnets: subnet-0123, b, c"]), "ec2:DescribeRouteTables")]
fn an_action_that_is_never_called_is_not_missed(#[case] release: &str, #[case] manifest: String, #[case] action: &str) {
    let mut options = controller(release);
    (options.policies, options.subnets) = (policy(&all_but(action)), None);
    let report = checked(&inputs(&manifest), options);
    assert!(report.findings.is_empty() && report.judged.contains(&"Ingress shop/web".into()), "{:#?}", report.findings);
}

#[rstest]
#[case::own_groups(ingress(&["security-groups: sg-0123", "inbound-cidrs: 10.0.0.0/8"]), Severity::Error, "ignored-allow-list")]
#[case::nlb_without_groups(service(&["disable-nlb-sg: 'true'", "nlb-target-type: ip"], "loadBalancerSourceRanges: [10.0.0.0/8]"), Severity::Error, "ignored-allow-list")]
#[case::bad_scheme(ingress(&["scheme: public"]), Severity::Error, "reconcile-failed")]
#[case::one_subnet(ingress(&["subnets: subnet-0123"]), Severity::Error, "reconcile-failed")]
#[case::bad_group(ingress(&["group.name: Shop"]), Severity::Error, "reconcile-failed")]
#[case::unquoted(ingress(&["ssl-redirect: 443"]), Severity::Error, "invalid-manifest")]
#[case::unmodelled(ingress(&["enable-frontend-nlb: 'true'"]), Severity::Unknown, "unmodelled")]
#[case::gateway("{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: web}}".into(), Severity::Unknown, "unknown-class")]
#[case::other_class(ingress(&["scheme: internal"]).replace(": alb", ": alb-internal"), Severity::Unknown, "unknown-class")]
#[case::no_class(ingress(&["scheme: internal"]).replace("ingressClassName: alb", ""), Severity::Unknown, "unknown-class")]
#[case::bare_other_class(ingress(&[]).replace(": alb", ": public"), Severity::Unknown, "unknown-class")]
#[case::bare_mixed_class(ingress(&[]).replace(": alb", ": alb-nginx"), Severity::Unknown, "unknown-class")]
#[case::bare_no_class(ingress(&[]).replace("ingressClassName: alb", ""), Severity::Unknown, "unknown-class")]
#[case::annotated_nginx(ingress(&["scheme: internal"]).replace(": alb", ": nginx"), Severity::Unknown, "unknown-class")]
#[case::nginx(ingress(&[]).replace(": alb", ": nginx-internal"), Severity::Note, "other-controller")]
#[case::traefik(ingress(&["x: y"]).replace("alb.ingress", "traefik.ingress").replace("ingressClassName: alb", ""), Severity::Note, "other-controller")]
#[case::misspelt(ingress(&["sheme: internal"]), Severity::Warning, "ignored-setting")]
fn a_manifest_is_judged_even_where_the_policy_allows_all(
    #[case] manifest: String,
    #[case] severity: Severity,
    #[case] rule: &str,
) {
    let mut options = controller("2.14.1");
    options.policies = policy(&all_but("s3:*"));
    let report = checked(&inputs(&manifest), options);
    assert_eq!(found(&report, severity), [rule], "{:#?}", report.findings);
    assert!(
        report.findings.iter().all(|finding| finding.severity <= severity && finding.location.is_some()),
        "{:#?}",
        report.findings
    );
}

#[test]
fn another_controllers_default_class_settles_whose_an_ingress_is() {
    let class = "apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}
spec: {controller: example.com/edge}";
    let both = format!("{}---\n{class}", ingress(&[]).replace("ingressClassName: alb", ""));
    let report = checked(&inputs(&both), permitted("2.13.4"));
    assert!(report.findings.is_empty() && !report.judged.contains(&"Ingress shop/web".into()), "{report:#?}");
}

#[test]
fn a_bare_service_needs_a_release_only_beside_a_policy_that_could_be_the_controllers() {
    let unknown = |policy: String| {
        let files = [("edge.yaml", service(&[], "")), ("policy.json", policy)];
        found(&checked(&seatrial_inputs::Repository::from_texts(files).unwrap(), Default::default()), Severity::Unknown)
    };
    assert_eq!(unknown(all_but("s3:*")), ["which-release"]);
    assert_eq!(unknown(all_but("elasticloadbalancing:*")), [""; 0]);
}

#[rstest]
#[case::every_alb("2.8.1", &[], "shield:DescribeProtection", "iam-if-subscribed shield:DescribeProtection")]
#[case::only_when_asked("2.8.2", &[], "shield:DescribeProtection", "")]
#[case::never_reached("2.8.1", &[], "shield:*", "iam-tolerated shield:GetSubscriptionState")]
#[case::asked("2.8.1", &["shield-advanced-protection: 'true'"], "shield:DescribeProtection", "iam-denied shield:DescribeProtection")]
fn shield_is_read_in_a_subscribed_account(
    #[case] release: &str,
    #[case] annotations: &[&str],
    #[case] action: &str,
    #[case] expected: &str,
) {
    let mut options = controller(release);
    options.policies = policy(&all_but(action));
    let report = checked(&inputs(&ingress(annotations)), options);
    assert_eq!([found(&report, Severity::Error), found(&report, Severity::Warning)].concat().join(", "), expected);
}

#[rstest]
#[case::flag("--enable-wafv2=false", "WAF", "off with these flags")]
#[case::release("", "WAF by name", "not in this release")]
#[case::failure("--feature-gates=EnableIPTargetType=false", "IP targets", "fails under any policy: ")]
fn the_table_says_why_no_policy_would_make_a_feature_work(
    #[case] flag: &str,
    #[case] feature: &str,
    #[case] why: &str,
) {
    let mut options = permitted("2.13.4");
    options.args.extend(flag.split_whitespace().map(String::from));
    let report = checked(&Default::default(), options);
    let row = report.tables[0].rows.iter().find(|row| row[0] == feature).unwrap();
    assert!(row[1].starts_with(why), "{row:?}");
}

#[rstest]
#[case("2.12.0", true)]
#[case("2.13.0", false)]
fn the_report_says_when_it_takes_subnets_to_be_tagged(#[case] release: &str, #[case] says: bool) {
    let mut options = permitted(release);
    options.subnets = None;
    let report = checked(&inputs(&ingress(&[])), options);
    assert_eq!(report.context.iter().any(|line| line.contains("taken to carry role tags")), says);
}

#[test]
fn an_unread_policy_is_one_question_and_no_feature_works_under_it() {
    let role = "apiVersion: iam.services.k8s.aws/v1alpha1
kind: Role
metadata: {name: lbc}
spec: {name: lbc, policies: ['arn:aws:iam::123456789012:policy/kept-elsewhere']}";
    let report = checked(&inputs(role), controller("2.13.4"));
    let mut questions: Vec<_> =
        report.findings.iter().filter(|finding| finding.severity == Severity::Unknown).collect();
    assert!(questions.len() > 20);
    questions.dedup_by_key(|finding| &finding.message);
    assert_eq!(questions.len(), 1, "{questions:#?}");
    assert!(report.tables[0].rows.iter().all(|row| row[1] != "works"), "{:?}", report.tables);
}

#[test]
fn a_later_release_with_a_known_policy_passes_only_with_all_of_that() {
    let mut options = permitted("3.6.2");
    assert_eq!(found(&checked(&inputs(&ingress(&[])), options.clone()), Severity::Warning), ["unknown-release"]);
    options.policies = policy(&all_but("wafv2:*"));
    assert_eq!(found(&checked(&inputs(&ingress(&[])), options), Severity::Unknown), ["unknown-release"]);
}

#[test]
fn any_other_later_release_is_never_a_pass() {
    let report = checked(&inputs(&ingress(&[])), permitted("3.7.0"));
    assert_eq!(
        (report.verdict(), found(&report, Severity::Unknown)),
        (Verdict::Unknown, vec!["unknown-release".into()])
    );
}

#[test]
fn a_workload_needs_a_release_and_a_policy() {
    let mut options = permitted("2.13.4");
    options.controllers.clear();
    assert_eq!(found(&checked(&inputs(&ingress(&[])), options), Severity::Unknown), ["which-release"]);
    assert_eq!(found(&checked(&inputs(&ingress(&[])), controller("2.13.4")), Severity::Unknown), ["no-policy"]);
}

#[test]
fn the_deployment_gives_the_release_and_the_flags() {
    let deployment = |args: &str| {
        format!(
            "{}---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: lbc, namespace: kube-system}}
spec: {{template: {{spec: {{containers: [{{name: c, image: 'example.com:5000/eks/aws-load-balancer-controller:v2.7.2', args: [{args}]}}]}}}}}}",
            ingress(&[])
        )
    };
    let errors = |args: &str| {
        let mut options = controller("");
        (options.controllers, options.policies) = (Vec::new(), policy(&all_but("wafv2:*")));
        found(&checked(&inputs(&deployment(args)), options), Severity::Error)
    };
    assert_eq!(errors("--cluster-name=prod"), ["iam-denied wafv2:GetWebACLForResource"]);
    assert_eq!(errors("--cluster-name=prod, --enable-wafv2=false"), [""; 0]);
    assert_eq!(errors("--default-load-balancer-scheme=internal"), ["invalid-flag"]);
}

#[test]
fn one_loose_policy_cannot_hide_what_another_lacks() {
    let files = [("web.yaml", ingress(&[])), ("admin.json", all_but("s3:*")), ("lbc.json", all_but("ec2:*"))];
    let report = checked(&seatrial_inputs::Repository::from_texts(files).unwrap(), controller("2.13.4"));
    assert_eq!(found(&report, Severity::Unknown), ["which-policy"]);
}

#[test]
fn a_copy_for_another_environment_is_simulated_too() {
    let mut options = controller("2.13.4");
    options.policies = policy(&all_but("acm:*"));
    let both = format!("{}---\n{}", ingress(&[r#"listen-ports: '[{"HTTPS": 443}]'"#]), ingress(&[]));
    assert_eq!(checked(&inputs(&both), options).verdict(), Verdict::Fail);
}

#[test]
fn a_tag_of_the_nodes_group_is_unknown_until_it_is_given() {
    let verdict = |tag: Option<&str>| {
        let rules = "ec2:*SecurityGroupIngress";
        let allow_where =
            |condition| json!({"Effect": "Allow", "Action": rules, "Resource": "*", "Condition": condition});
        let statements = [
            json!({"Effect": "Allow", "NotAction": rules, "Resource": "*"}),
            allow_where(json!({"StringEquals": {"aws:ResourceTag/team": "shop"}})),
            allow_where(json!({"Null": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "false"}})),
        ];
        let mut options = controller("2.13.4");
        options.policies = policy(&json!({"Version": "2012-10-17", "Statement": statements}).to_string());
        options.node_group_tags.extend(tag.map(|value| ("team".into(), value.into())));
        checked(&inputs(&ingress(&[])), options).verdict()
    };
    assert_eq!([None, Some("shop"), Some("bank")].map(verdict), [Verdict::Unknown, Verdict::Pass, Verdict::Fail]);
}

#[test]
fn the_statements_in_the_fixes_mend_every_finding() {
    let workload =
        inputs(&ingress(&[r#"listen-ports: '[{"HTTPS": 443}]'"#, "wafv2-acl-name: shop", "load-balancer-name: shop"]));
    let under = |statements: &str| {
        let mut options = controller("3.5.0");
        options.policies = policy(&format!(r#"{{"Version": "2012-10-17", "Statement": [{statements}]}}"#));
        let mut report = checked(&workload, options);
        report.findings.retain(|finding| finding.denial.is_some());
        report.findings
    };
    let before = under(r#"{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}"#);
    assert!(before.len() > 30);
    assert_eq!(under(&before.into_iter().map(|finding| finding.fix.unwrap()).collect::<Vec<_>>().join(",")), []);
}
