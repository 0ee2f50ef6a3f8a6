//! Bare policy documents.

use rstest::rstest;
use seatrial_iam::PolicyKind;

use crate::{POLICY, SERVICE, read, refusal};

#[rstest]
#[case::no_extension("policy", POLICY)]
#[case::byte_order_mark("p.json", &format!("\u{feff}{}", POLICY.replace('\n', "\r\n")))]
#[case::tabs("p.json", &POLICY.replace("  ", "\t"))]
#[case::yaml("p.yaml", "Version: 2012-10-17\nStatement:\n- {Effect: Allow, Action: 's3:GetObject', Resource: '*'}")]
#[case::statements("p.json", r#"[{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]"#)]
#[case::quoted("p.json", &serde_json::json!(POLICY).to_string())]
#[case::url_encoded("p.txt", &POLICY.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>())]
fn each_wrapping_gives_the_same_document(#[case] name: &str, #[case] text: &str) {
    let inputs = read(name, text);
    let clean: serde_json::Value = serde_json::from_str(POLICY).unwrap();
    assert_eq!(inputs.policies.len(), 1);
    assert_eq!(inputs.policies[0].document().to_json().unwrap(), clean);
    inputs.policies[0].policy().unwrap();
}

#[rstest]
#[case(r#""Action": "s3:*", "Resource": "*""#, PolicyKind::Identity)]
#[case(r#""Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}"#, PolicyKind::Trust)]
#[case(r#""Action": "s3:*", "Resource": "*", "Principal": "*""#, PolicyKind::Resource)]
fn the_kind_is_told_from_the_content(#[case] elements: &str, #[case] kind: PolicyKind) {
    let inputs = read("p.json", &format!(r#"{{"Statement": {{"Effect": "Allow", {elements}}}}}"#));
    assert_eq!(inputs.policies[0].kind, kind);
    inputs.policies[0].policy().unwrap();
}

#[test]
fn an_option_fixes_the_kind() {
    let inputs = read("p.json", POLICY);
    assert_eq!(inputs.policies_as(PolicyKind::Identity).unwrap().len(), 1);
    assert!(inputs.policies_as(PolicyKind::Trust).is_err());
    let none = read("s.yaml", SERVICE).policies_as(PolicyKind::Identity).unwrap_err();
    assert_eq!(none[0].message, "found no IAM policy in `s.yaml`");
}

#[test]
fn a_policy_is_bounded() {
    let inputs = read("p.json", &POLICY.replace("\"*\"", &format!("[{}0]", "0,".repeat(100_000))));
    assert!(inputs.policies[0].policy().unwrap_err()[0].message.contains("more than the limit"));
}

#[test]
fn a_misspelt_policy_is_kept_so_that_it_can_be_refused() {
    assert!(read("p.json", &POLICY.replace("Statement", "Statment")).policies[0].policy().is_err());
}

#[rstest]
#[case::trailing_comma("p.json", &POLICY.replace("}]", "}],"), "trailing comma")]
#[case::trailing_comma_without_a_name("p", &POLICY.replace("}]", "}],"), "trailing comma")]
#[case::comment("p.json", &format!("// why\n{POLICY}"), "comments")]
#[case::two_documents("p.json", &POLICY.repeat(2), "more text")]
#[case::template("p.json.tpl", &POLICY.replace("\"*\"", "${jsonencode(arns)}"), "template")]
#[case::something_else("package.json", r#"{"name": "web"}"#, "holds no policy")]
#[case::terraform("-", "# why\nresource \"aws_iam_role\" \"r\" {\n}", "Terraform source")]
#[case::binary_plan("plan.out", "PK\x03\x04\0\0tfplan", "binary form")]
fn a_named_file_that_cannot_be_used_is_refused(#[case] name: &str, #[case] text: &str, #[case] cause: &str) {
    let error = refusal(name, text);
    assert!(error.message.contains(cause), "{error}");
}
