//! What the caller is told, and what is recorded.

use std::sync::Arc;

use futures::executor::block_on;
use rstest::rstest;
use seatrial_iam::Decision;
use seatrial_provision::guard::{Class, Guard, GuardSettings, Mode, Policies, web_identity_refusal};
use seatrial_provision::port::{Call, Interceptor, PortError, Result, Service, elbv2};
use serde_json::{Value, json};

use crate::account::{Account, policies};

fn allowing(actions: Value) -> Option<Policies> {
    Some(policies(json!({"Effect": "Allow", "Action": actions, "Resource": "*"})))
}

fn words(account: &Account, answer: Result<()>) -> String {
    match answer {
        Err(PortError::Refused(refusal)) => {
            let message = refusal.message.replace("User: arn:aws:sts::123456789012:assumed-role/lbc/seatrial is", "…");
            account.shorten(&format!("{} {} {message}", refusal.status, refusal.code))
        }
        other => format!("{other:?}"),
    }
}

#[rstest]
#[case(
    "elb:DeleteRule",
    "403 AccessDenied … not authorized to perform: elb:DeleteRule on resource: <rule> because no identity-based policy \
     allows the elb:DeleteRule action"
)]
#[case(
    "elb:CreateTargetGroup",
    "403 AccessDenied … not authorized to perform: elb:AddTags on resource: elb:targetgroup/new/* because no \
     identity-based policy allows the elb:AddTags action"
)]
#[case(
    "ec2:DescribeRouteTables",
    "403 UnauthorizedOperation You are not authorized to perform this operation. … not authorized to perform: \
     ec2:DescribeRouteTables because no identity-based policy allows the ec2:DescribeRouteTables action"
)]
#[case(
    "acm:ListCertificates",
    "400 AccessDeniedException … not authorized to perform: acm:ListCertificates with an explicit deny in an \
     identity-based policy"
)]
fn refuses_in_aws_s_words(#[case] action: &str, #[case] expected: &str) {
    let account = Account::new();
    let guard = account.guard(|settings| {
        settings.role_arn = Some("arn:aws:iam::123456789012:role/path/lbc".into());
        settings.policies = Some(policies(json!([
            {"Effect": "Allow", "Action": "elasticloadbalancing:Create*", "Resource": "*"},
            {"Effect": "Deny", "Action": "acm:*", "Resource": "*"},
        ])));
    });
    let params = json!({"RuleArn": "<rule>", "Name": "new", "Tags": [{"Key": "a", "Value": "1"}]});
    let (recorded, answer) = account.call(&guard, action, &params);
    assert_eq!(words(&account, answer), expected);
    assert!(recorded.refused && recorded.denied());
    assert!(expected.contains(&account.shorten(&recorded.objection().unwrap().action)));
    for check in recorded.checks {
        assert_eq!(check.explanation.is_some(), check.decision != Decision::Allow);
    }
}

#[test]
fn only_enforced_classes_stop_a_call() {
    let account = Account::new();
    let create = |enforced: &[Class]| {
        let guard = account.guard(|settings| {
            settings.policies = allowing(json!("elasticloadbalancing:*"));
            settings.enforced = enforced.to_vec();
        });
        account.call(&guard, "elb:CreateLoadBalancer", &json!({"Subnets": ["<subnet>"]}))
    };
    let (recorded, answer) = create(&GuardSettings::default().enforced);
    assert_eq!((answer, recorded.refused, recorded.denied()), (Ok(()), false, false));
    assert!(recorded.checks[1..].iter().all(|check| check.decision == Decision::ImplicitDeny));
    let message = create(&[Class::SomeAccounts]).1.unwrap_err().to_string();
    assert!(message.contains("perform: ec2:GetSecurityGroupsForVpc because"), "{message}");
}

#[rstest]
#[case(Mode::Stop, true, 1)]
#[case(Mode::Note, false, 0)]
fn a_refused_call_does_not_reach_the_service(#[case] mode: Mode, #[case] refused: bool, #[case] rules_left: usize) {
    let account = Account::new();
    let guard = account.guard(|settings| (settings.mode, settings.policies) = (mode, allowing(json!("ec2:*"))));
    let elb = guard.protect(&account.aws).elbv2;
    let deleted = block_on(elb.delete_rule(elbv2::DeleteRule { rule_arn: account.fill("<rule>") }));
    assert_eq!(deleted.is_err(), refused);
    guard.set_policies(None);
    let rules = block_on(elb.describe_rules(elbv2::DescribeRules { listener_arn: account.fill("<listener>") }));
    assert_eq!(rules.unwrap().len(), rules_left);

    let record = guard.take_record();
    let seen: Vec<_> = record.iter().map(|it| (&*it.operation, it.refused, it.denied())).collect();
    assert_eq!(seen, [("DeleteRule", refused, true), ("DescribeRules", false, false)]);
    assert_eq!(guard.take_record(), []);
}

#[test]
fn an_unknown_decision_is_no_allow_and_a_denial_outranks_it() {
    let account = Account::new();
    let guard = account.guard(|settings| {
        let condition = json!({"StringEquals": {"aws:SourceVpc": "vpc-1"}});
        let action = "elasticloadbalancing:CreateTargetGroup";
        settings.policies =
            Some(policies(json!({"Effect": "Allow", "Action": action, "Resource": "*", "Condition": condition})));
    });
    let (recorded, answer) = account.call(&guard, "elb:CreateTargetGroup", &json!({"Name": "new"}));
    assert_eq!((recorded.checks[0].decision, recorded.refused), (Decision::Unknown, true));
    assert!(
        matches!(answer, Err(PortError::Unsupported(why)) if why.starts_with("cannot tell") && why.contains("aws:SourceVpc"))
    );
    let (_, answer) = account.call(&guard, "elb:CreateTargetGroup", &json!({"Tags": [{"Key": "a"}]}));
    assert_eq!(answer.unwrap_err().code(), Some("AccessDenied"));
}

#[rstest]
#[case("ec2:RunInstances", json!({}), "cannot judge ec2:RunInstances: seatrial does not know which permissions AWS checks for it")]
#[case("acm:DescribeRules", json!({}), "cannot judge acm:DescribeRules: seatrial does not know which permissions AWS checks for it")]
#[case("ec2:DeleteSecurityGroup", json!({"GroupName": "web"}), "cannot judge ec2:DeleteSecurityGroup: it does not name its resource by ARN or id")]
#[case("ec2:CreateTags", json!({"Resources": ["vol-1"]}), "seatrial does not know the ARN and the tags of `vol-1`")]
fn what_cannot_be_mapped_is_refused_even_without_a_policy(
    #[case] action: &str,
    #[case] params: Value,
    #[case] why: &str,
) {
    let account = Account::new();
    let (recorded, answer) = account.call(&account.guard(|settings| settings.mode = Mode::Note), action, &params);
    assert!(recorded.denied());
    assert_eq!((&*recorded.action, recorded.refused, answer), (action, true, Err(PortError::Unsupported(why.into()))));
}

#[test]
fn a_role_that_cannot_be_assumed_fails_every_call() {
    let account = Account::new();
    let guard = account.guard(|settings| settings.unassumable = Some(web_identity_refusal()));
    assert_eq!(
        words(&account, account.call(&guard, "ec2:DescribeVpcs", &json!({})).1),
        "403 AccessDenied Not authorized to perform sts:AssumeRoleWithWebIdentity"
    );
}

#[test]
fn guards_share_decisions_only_for_the_same_caller_and_policies() {
    let account = Account::new();
    let condition = json!({"ArnLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/a"}});
    let shared = policies(json!({"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": condition}));
    assert!(format!("{shared:?}").contains("PolicySet"));
    let guard = |role: &str| {
        account.guard(|it| {
            (it.policies, it.role_arn) = (Some(shared.clone()), Some(format!("arn:aws:iam::1:role/{role}")))
        })
    };
    let read = |guard: &Guard| account.call(guard, "ec2:DescribeVpcs", &json!({})).0.checks.remove(0);
    let first = guard("a");
    assert!(Arc::ptr_eq(&read(&first), &read(&guard("a"))));
    assert_eq!((read(&first).decision, read(&guard("b")).decision), (Decision::Allow, Decision::ImplicitDeny));
    for (action, name) in [("shield:CreateProtection", "a"), ("shield:CreateProtection", "b")] {
        let (recorded, _) = account.call(&first, action, &json!({"Tags": [{"Key": name}]}));
        assert!(recorded.checks[0].request_tags.contains_key(name));
    }
    for arn in ["<rule>", "<rule>0"] {
        assert_eq!(
            account.call(&first, "elb:DeleteRule", &json!({"RuleArn": arn})).0.checks[0].resource,
            account.fill(arn)
        );
    }
    first.set_policies(allowing(json!("acm:*")));
    assert_eq!(read(&first).decision, Decision::ImplicitDeny);
}

#[test]
fn only_so_many_decisions_are_kept() {
    let account = Account::new();
    let guard = account.guard(|settings| settings.policies = allowing(json!("*")));
    let check = |number: usize| {
        let params = json!({"Name": format!("group-{number}")});
        account.call(&guard, "elb:CreateTargetGroup", &params).0.checks.remove(0)
    };
    let kept = (0..2000).filter(|number| Arc::ptr_eq(&check(*number), &check(*number))).count();
    assert!((500..=1024).contains(&kept), "{kept}");
}

#[rstest]
#[case(PortError::Transport("gone".into()))]
#[case(PortError::aws(Service::Elbv2, "DescribeTags", 500, "InternalFailure", "oops"))]
fn a_failed_look_up_is_not_taken_for_an_untagged_resource(#[case] error: PortError) {
    struct Failing(PortError);
    #[async_trait::async_trait]
    impl Interceptor for Failing {
        async fn before(&self, _: &Call<'_>) -> Result<()> {
            Err(self.0.clone())
        }
    }
    let account = Account::new();
    let failing: Arc<dyn Interceptor> = Arc::new(Failing(error.clone()));
    let guard = Guard::new(GuardSettings::default(), account.aws.behind(&failing));
    assert_eq!(account.call(&guard, "elb:DeleteRule", &json!({"RuleArn": "<rule>"})).1, Err(error));
}
