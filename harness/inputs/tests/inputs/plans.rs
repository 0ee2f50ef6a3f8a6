//! Terraform plans and states.

use rstest::rstest;
use seatrial_iam::{Decision, PolicyKind};
use seatrial_inputs::{Inputs, Repository};
use serde_json::{Value, json};

use crate::{allows, decide_on, decisions, read, refusal, role, trust};

const ACTIONS: &[&str] = &["s3:A", "s3:B"];
const ARN: &str = "arn:aws:iam::111122223333:policy/p";

fn text(action: &str) -> String {
    allows(action).to_string()
}

/// `address` is `[module.NAME.]TYPE.NAME[KEY]`.
fn change(address: &str, before: Value, after: Value, unknown: Value) -> Value {
    let (path, key) = address.split_once('[').unwrap_or((address, "null]"));
    let mut steps = path.rsplitn(3, '.');
    json!({
        "address": address, "mode": "managed", "name": steps.next(), "type": steps.next(), "module_address": steps.next(),
        "index": serde_json::from_str::<Value>(key.trim_end_matches(']')).unwrap(),
        "change": {"before": before, "after": after, "after_unknown": unknown},
    })
}

fn create(address: &str, after: Value, unknown: Value) -> Value {
    change(address, Value::Null, after, unknown)
}

fn new_role(address: &str) -> Value {
    let unknown = json!({"arn": true, "inline_policy": true, "managed_policy_arns": true});
    create(address, json!({"name": "r", "assume_role_policy": trust().to_string()}), unknown)
}

fn new_policy(address: &str, action: &str) -> Value {
    create(address, json!({"name": address, "policy": text(action)}), json!({"arn": true}))
}

fn new_attachment(address: &str) -> Value {
    create(address, json!({"role": "r"}), json!({"policy_arn": true}))
}

fn attachment_block(references: &[&str], for_each: &[&str]) -> Value {
    json!({
        "address": "aws_iam_role_policy_attachment.x", "for_each_expression": {"references": for_each},
        "expressions": {"role": {"constant_value": "r"}, "policy_arn": {"references": references}},
    })
}

fn plan(changes: &[Value], root_module: Value) -> Inputs {
    planned(changes, root_module).merged()
}

fn before(changes: &[Value]) -> Inputs {
    planned(changes, json!({})).before().unwrap().merged()
}

fn planned(changes: &[Value], root_module: Value) -> Repository {
    let plan =
        json!({"format_version": "1.2", "resource_changes": changes, "configuration": {"root_module": root_module}});
    Repository::from_texts([("plan.json", plan.to_string())]).unwrap()
}

#[rstest]
#[case::direct(&["aws_iam_policy.a.arn", "aws_iam_policy.a"], "ad")]
#[case::by_key(&["aws_iam_policy.b[0].arn", "aws_iam_policy.b[0]", "aws_iam_policy.b"], "da")]
#[case::beside_a_known_variable(&["var.on", "aws_iam_policy.a.arn", "aws_iam_policy.a"], "ad")]
#[case::one_of_two(&["var.on", "aws_iam_policy.a.arn", "aws_iam_policy.b[0].arn"], "uu")]
#[case::beside_a_local_that_may_be_the_other(&["local.other", "aws_iam_policy.a.arn"], "uu")]
#[case::through_a_local(&["local.arn"], "uu")]
fn a_new_policy_is_linked_only_where_one_reading_is_left(#[case] references: &[&str], #[case] expected: &str) {
    let changes = [
        new_role("aws_iam_role.r"),
        new_policy("aws_iam_policy.a", "s3:A"),
        new_policy("aws_iam_policy.b[0]", "s3:B"),
        new_attachment("aws_iam_role_policy_attachment.x"),
    ];
    let inputs = plan(&changes, json!({"resources": [attachment_block(references, &[])]}));
    assert_eq!(decisions(role(&inputs, "r"), ACTIONS), expected);
}

#[test]
fn links_pass_through_variables_outputs_and_for_each() {
    let changes = [
        new_role("module.role.aws_iam_role.r"),
        new_policy("aws_iam_policy.a", "s3:A"),
        new_policy("module.policy.aws_iam_policy.b", "s3:B"),
        new_policy("aws_iam_policy.unattached", "s3:C"),
        new_attachment(r#"module.role.aws_iam_role_policy_attachment.x["a"]"#),
        new_attachment(r#"module.role.aws_iam_role_policy_attachment.x["b"]"#),
    ];
    let arns = ["aws_iam_policy.a.arn", "aws_iam_policy.a", "module.policy.arn", "module.policy"];
    let calls = json!({
        "policy": {"module": {"outputs": {"arn": {"expression": {"references": ["aws_iam_policy.b.arn"]}}}}},
        "role": {
            "expressions": {"arns": {"references": arns}},
            "module": {"resources": [attachment_block(&["each.value"], &["var.arns"])]},
        },
    });
    let inputs = plan(&changes, json!({"module_calls": calls}));
    assert_eq!(decisions(role(&inputs, "r"), &["s3:A", "s3:B", "s3:C"]), "aad");
    assert_eq!(inputs.policies.len(), 1);
}

#[test]
fn an_instance_takes_the_policy_with_its_own_key() {
    let changes = [
        new_policy(r#"aws_iam_policy.p["a"]"#, "s3:A"),
        new_policy(r#"aws_iam_policy.p["b"]"#, "s3:B"),
        new_attachment(r#"aws_iam_role_policy_attachment.x["b"]"#),
    ];
    let inputs = plan(&changes, json!({"resources": [attachment_block(&["aws_iam_policy.p", "each.key"], &[])]}));
    assert_eq!(decisions(role(&inputs, "r"), ACTIONS), "da");
}

#[test]
fn a_policy_for_an_unknown_role_is_unread() {
    let inline = create("aws_iam_role_policy.p", json!({"policy": text("s3:A")}), json!({"role": true}));
    let inputs = plan(&[new_role("aws_iam_role.r"), inline], json!({}));
    assert_eq!(
        inputs.unread()[0].reason,
        "cannot tell which role gets this policy: `aws_iam_role_policy.p.role` is known only after apply"
    );
}

/// The role is unchanged in the plan, and still shows what the other resources had put on it.
#[test]
fn what_the_role_repeats_of_other_resources_does_not_outlive_them() {
    let stale = json!({
        "name": "r", "assume_role_policy": trust().to_string(), "managed_policy_arns": [ARN],
        "inline_policy": [{"name": "p", "policy": text("s3:A")}, {"name": "by-hand", "policy": text("s3:D")}],
    });
    let inline = |action| json!({"role": "r", "name": "p", "policy": text(action)});
    let managed = json!({"name": "p", "arn": ARN, "policy": text("s3:C")});
    let changes = [
        change("aws_iam_role.r", stale.clone(), stale, json!({})),
        change("aws_iam_role_policy.p", inline("s3:A"), inline("s3:B"), json!({})),
        change("aws_iam_policy.p", managed.clone(), managed, json!({})),
        change("aws_iam_role_policy_attachment.x", json!({"role": "r", "policy_arn": ARN}), Value::Null, json!(false)),
    ];
    let after = plan(&changes, json!({}));
    let before = before(&changes);
    let actions = ["s3:A", "s3:B", "s3:C", "s3:D"];
    assert_eq!(decisions(role(&before, "r"), &actions), "adaa");
    assert_eq!(role(&before, "r").policies.len(), 3);
    assert_eq!(decisions(role(&after, "r"), &actions), "dada");
}

#[test]
fn a_managed_policy_is_unknown_until_its_text_is_supplied() {
    let arn = "arn:aws:iam::aws:policy/service-role/Reader";
    let attached = json!({"role": "r", "policy_arn": arn});
    let changes = [change("aws_iam_role_policy_attachment.x", attached.clone(), attached, json!({}))];
    let plan = json!({"format_version": "1.2", "resource_changes": changes}).to_string();
    let alone = read("plan.json", &plan);
    assert_eq!(decisions(role(&alone, "r"), ACTIONS), "uu");
    assert_eq!(role(&alone, "r").policies[0].kept_elsewhere(), Some(arn));

    let supplied = Repository::from_texts([("plan.json", plan), ("aws/Reader.json", text("s3:A"))]).unwrap();
    for side in [&supplied.merged(), &supplied.before().unwrap().merged()] {
        assert_eq!(decisions(role(side, "r"), ACTIONS), "ad");
        assert!(side.policies.is_empty());
    }
}

#[test]
fn a_sensitive_policy_keeps_its_actions_and_loses_its_values() {
    let statements = json!([
        {"Sid": "hunter2", "Effect": "Allow", "Action": "s3:A", "Resource": "*"},
        {"Effect": "Allow", "Action": "s3:B", "Resource": "arn:aws:s3:::hunter2"},
    ]);
    let values = json!({"role": "r", "name": "hunter2", "policy": json!({"Statement": statements}).to_string()});
    let mut inline = create("aws_iam_role_policy.p", values, json!({}));
    inline["change"]["after_sensitive"] = json!({"policy": true, "name": true});
    let inputs = plan(&[inline], json!({}));
    let role = role(&inputs, "r");
    assert_eq!(decisions(role, &["s3:A", "s3:C"]), "ad");
    assert_eq!(decide_on(role, "s3:B", "arn:aws:s3:::hunter2"), Decision::Unknown);
    assert!(!role.span.file().is_quotable());
    assert!(!format!("{inputs:?}").contains("hunter2"));
}

#[test]
fn both_forms_of_state_are_read() {
    let values = json!({"role": "r", "name": "p", "policy": text("s3:A")});
    let resource = json!({"mode": "managed", "type": "aws_iam_role_policy", "name": "p", "values": values});
    let root = json!({"child_modules": [{"address": "module.a", "resources": [resource]}]});
    let shown = json!({"format_version": "1.0", "values": {"root_module": root}});
    let instances =
        json!([{"attributes": values}, {"deposed": "1", "attributes": {"role": "r", "policy": text("s3:B")}}]);
    let resource = json!({"mode": "managed", "type": "aws_iam_role_policy", "name": "p", "instances": instances});
    let stored = json!({"version": 4, "terraform_version": "1.9.0", "lineage": "x", "resources": [resource]});
    for state in [shown, stored] {
        let inputs = read("state", &state.to_string());
        assert_eq!(decisions(role(&inputs, "r"), ACTIONS), "ad");
        assert!(
            Repository::from_texts([("state", state.to_string())]).unwrap().before().is_none()
                && !inputs.roles[0].span.file().is_quotable()
        );
    }
}

#[test]
fn users_groups_and_other_kinds_of_policy_are_read() {
    let bucket = json!({"Statement": {"Effect": "Allow", "Principal": "*", "Action": "s3:A", "Resource": "*"}});
    let changes = [
        create("aws_iam_group_policy.p", json!({"group": "g", "policy": text("s3:A")}), json!({})),
        create("aws_iam_user_group_membership.m", json!({"user": "u", "groups": ["g"]}), json!({})),
        create("aws_kms_key.default_policy", json!({}), json!({"policy": true})),
        create("aws_organizations_policy.p", json!({"content": text("s3:A")}), json!({})),
        create("aws_s3_bucket_policy.p", json!({"policy": bucket.to_string()}), json!({})),
    ];
    let inputs = plan(&changes, json!({}));
    assert_eq!(decisions(role(&inputs, "user/u"), ACTIONS), "ad");
    assert_eq!(
        inputs.policies.iter().map(|policy| policy.kind).collect::<Vec<_>>(),
        [PolicyKind::Scp, PolicyKind::Resource]
    );
}

#[test]
fn kubernetes_resources_become_manifests() {
    let rbac = "rbac.authorization.k8s.io";
    let binding = json!({
        "metadata": [{"name": "b", "labels": null}],
        "role_ref": [{"api_group": rbac, "kind": "ClusterRole", "name": "view"}],
        "subject": [{"kind": "Group", "name": "all", "namespace": ""}],
    });
    let role = |verb| json!({"metadata": [{"name": "r"}], "rule": [{"api_groups": [""], "verbs": [verb], "resource_names": []}]});
    let whole = json!({"apiVersion": format!("{rbac}/v1"), "kind": "ClusterRole", "metadata": {"name": "w"}});
    let space = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "n"}});
    let changes = [
        create("kubectl_manifest.w", json!({"yaml_body_parsed": whole.to_string()}), json!({})),
        create(
            "kubernetes_cluster_role_binding_v1.b",
            binding,
            json!({"metadata": [{"uid": true}], "subject": [{"api_group": true}]}),
        ),
        create("kubernetes_manifest.s", json!({"manifest": space}), json!({})),
        change("kubernetes_role.r", role("get"), role("list"), json!({})),
    ];
    let manifests =
        |inputs: &Inputs| json!(inputs.objects.iter().map(|o| o.node.to_json().unwrap()).collect::<Vec<_>>());
    let binding = json!({
        "apiVersion": format!("{rbac}/v1"), "kind": "ClusterRoleBinding", "metadata": {"name": "b"},
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "view"}, "subjects": [{"kind": "Group", "name": "all"}],
    });
    let role = |verb| {
        let rules = json!([{"apiGroups": [""], "verbs": [verb]}]);
        json!({"apiVersion": format!("{rbac}/v1"), "kind": "Role", "metadata": {"name": "r", "namespace": "default"}, "rules": rules})
    };
    let after = plan(&changes, json!({}));
    assert_eq!(manifests(&after), json!([whole, binding, space, role("list")]));
    assert_eq!(manifests(&before(&changes)), json!([role("get")]));
}

#[test]
fn a_failed_plan_is_unread() {
    let inputs = read("plan.json", r#"{"format_version": "1.2", "planned_values": {}, "errored": true}"#);
    assert_eq!(inputs.unread()[0].reason, "planning failed, so this plan is incomplete");
}

#[rstest]
#[case::log("{\"@module\": \"terraform.ui\"}\n{\"@module\": \"terraform.ui\"}", "the log of")]
#[case::encrypted(r#"{"encrypted_data": "x", "encryption_version": "v0"}"#, "encrypted")]
#[case::newer(r#"{"format_version": "2.0", "planned_values": {}}"#, "newer format")]
fn what_is_nearly_a_plan_is_refused_by_name(#[case] text: &str, #[case] cause: &str) {
    let error = refusal("plan.json", text);
    assert!(error.message.contains(cause), "{error}");
}

#[rstest]
#[case("kubectl_manifest.m", json!({"yaml_body_parsed": true}))]
#[case("kubernetes_manifest.m", json!({"manifest": true}))]
#[case("awscc_iam_role.r", json!({}))]
#[case("aws_cloudformation_stack.s", json!({}))]
fn what_may_grant_anything_is_unread(#[case] address: &str, #[case] unknown: Value) {
    assert!(plan(&[create(address, json!({}), unknown)], json!({})).unread()[0].reason.contains(address));
}

#[test]
fn a_policy_in_any_resource_is_read() {
    let open = json!({"Statement": {"Effect": "Allow", "Principal": "*", "Action": "ecr:BatchGetImage"}}).to_string();
    let changes = [
        create("aws_ecr_repository_policy.p", json!({"policy": open}), json!({})),
        create("aws_sqs_queue.q", json!({"policy": open}), json!({})),
        create(
            "aws_iam_user_policy_attachments_exclusive.u",
            json!({"user_name": "u", "policy_arns": [ARN]}),
            json!({}),
        ),
    ];
    let inputs = plan(&changes, json!({}));
    let kinds: Vec<_> = inputs.policies.iter().map(|policy| policy.policy().map(|_| policy.kind)).collect();
    assert_eq!(kinds, [Ok(PolicyKind::Resource), Ok(PolicyKind::Resource)]);
    assert_eq!(role(&inputs, "user/u").policies[0].kept_elsewhere(), Some(ARN));
}
