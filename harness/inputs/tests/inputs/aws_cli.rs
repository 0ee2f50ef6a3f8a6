//! What the AWS CLI prints.

use seatrial_iam::PolicyKind;
use seatrial_inputs::Inputs;
use serde_json::{Value, json};

use crate::{allows, decisions, read, refusal, role, trust};

const ARN: &str = "arn:aws:iam::111122223333:policy/Managed";

fn encoded(document: &Value) -> String {
    document.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
}

#[test]
fn a_policy_version_is_read_encoded_or_not() {
    for document in [allows("s3:A"), json!(encoded(&allows("s3:A")))] {
        let inputs = read("v.json", &json!({"PolicyVersion": {"Document": document, "VersionId": "v2"}}).to_string());
        assert_eq!(inputs.policies[0].document().to_json().unwrap(), allows("s3:A"));
    }
}

#[test]
fn the_outputs_about_one_role_come_together() {
    let get_role = json!({"Role": {"RoleName": "r", "AssumeRolePolicyDocument": trust()}}).to_string();
    let inline = |action| json!({"RoleName": "r", "PolicyName": action, "PolicyDocument": allows(action)}).to_string();
    let alone = read("role.json", &get_role);
    assert!(alone.roles.is_empty());
    assert_eq!(alone.policies[0].kind, PolicyKind::Trust);

    let inputs =
        Inputs::from_texts([("role.json", get_role), ("a.json", inline("s3:A")), ("b.json", inline("s3:B"))]).unwrap();
    assert_eq!(decisions(role(&inputs, "r"), &["s3:A", "s3:B", "s3:C"]), "aad");
    assert!(inputs.roles[0].trust.is_some() && inputs.policies.is_empty());
}

#[test]
fn a_listed_policy_takes_the_text_saved_under_its_name() {
    let listed = json!({"AttachedPolicies": [{"PolicyArn": ARN}]}).to_string();
    assert_eq!(read("listed.json", &listed).policies[0].kept_elsewhere(), Some(ARN));
    let inputs = Inputs::from_texts([("listed.json", listed), ("Managed.json", allows("s3:A").to_string())]).unwrap();
    assert_eq!(inputs.policies.len(), 1);
    assert_eq!(inputs.policies[0].document().to_json().unwrap(), allows("s3:A"));
}

#[test]
fn authorization_details_give_the_default_version_the_boundary_and_groups() {
    let versions =
        json!([{"VersionId": "v1", "Document": allows("s3:Old")}, {"VersionId": "v2", "Document": allows("s3:A")}]);
    let details = json!({
        "Policies": [{"PolicyName": "Managed", "Arn": ARN, "DefaultVersionId": "v2", "PolicyVersionList": versions}],
        "RoleDetailList": [{
            "RoleName": "r", "AssumeRolePolicyDocument": encoded(&trust()),
            "RolePolicyList": [{"PolicyName": "p", "PolicyDocument": allows("s3:*")}],
            "PermissionsBoundary": {"PermissionsBoundaryArn": ARN},
        }],
        "GroupDetailList": [{"GroupName": "g", "AttachedManagedPolicies": [{"PolicyArn": ARN}]}],
        "UserDetailList": [{"UserName": "u", "GroupList": ["g"]}],
        "IsTruncated": true,
    });
    let inputs = read("details.json", &details.to_string());
    for name in ["r", "group/g", "user/u"] {
        assert_eq!(decisions(role(&inputs, name), &["s3:A", "s3:Old"]), "ad", "{name}");
    }
    assert!(role(&inputs, "r").policies[0].inline && !role(&inputs, "group/g").policies[0].inline);
    role(&inputs, "r").trust.as_ref().unwrap().policy().unwrap();
    assert_eq!(inputs.unread()[0].reason, "this is only one page of the command's output");
}

#[test]
fn an_organizations_policy_has_its_kind() {
    let policy = json!({"PolicySummary": {"Type": "SERVICE_CONTROL_POLICY"}, "Content": allows("s3:A").to_string()});
    assert_eq!(read("scp.json", &json!({"Policy": policy}).to_string()).policies[0].kind, PolicyKind::Scp);
}

#[test]
fn get_policy_is_told_apart_from_get_policy_version() {
    let error = refusal("p.json", &json!({"Policy": {"Arn": ARN, "DefaultVersionId": "v1"}}).to_string());
    assert!(error.help.unwrap().contains("get-policy-version"));
}
