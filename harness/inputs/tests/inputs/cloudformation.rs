//! CloudFormation templates.

use rstest::rstest;
use seatrial_iam::Decision::{self, Allow, ImplicitDeny, Unknown};
use seatrial_inputs::LoadOptions;
use serde_json::json;

use crate::folders::folder;
use crate::{allows, decide_on, decisions, read, refusal, role};

const HEAD: &str = "
Parameters:
  Stage: {Type: String, Default: prod}
  Open: {Type: String}
  Token: {Type: String, NoEcho: true, Default: a}
  Names: {Type: CommaDelimitedList, Default: 'b, a'}
Mappings:
  Buckets: {prod: {main: a}}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  IsTest: !Not [!Condition IsProd]
  IsOpen: !Equals [!Ref Open, x]
  Either: !Or [!Condition IsOpen, !Condition IsProd]
  Cycle: !Not [!Condition Cycle]
Resources:
";

fn with_resource(resource: &str) -> String {
    format!(
        "{HEAD}
  R:
    Type: AWS::IAM::Role
    Properties:
      Policies:
      - PolicyName: p
        PolicyDocument:
          Version: 2012-10-17
          Statement:
          - Effect: Allow
            Action: s3:A
            Resource: {resource}
"
    )
}

#[rstest]
#[case("!Sub 'arn:${AWS::Partition}:s3:::a'", Allow)]
#[case("!Sub ['arn:aws:s3:::${Name}', {Name: !FindInMap [Buckets, !Ref Stage, main]}]", Allow)]
#[case("!Join ['', ['arn:aws:s3:::', !Select [1, !Ref Names]]]", Allow)]
#[case("{'Fn::Split': [',', 'arn:aws:s3:::b,arn:aws:s3:::a']}", Allow)]
#[case("['arn:aws:s3:::b', !If [Either, 'arn:aws:s3:::a', !Ref 'AWS::NoValue']]", Allow)]
#[case("['arn:aws:s3:::b', !If [IsTest, 'arn:aws:s3:::a', !Ref 'AWS::NoValue']]", ImplicitDeny)]
#[case("!Sub 'arn:aws:s3:::${Open}'", Unknown)]
#[case("!Sub 'arn:aws:s3:::b-${Open}'", ImplicitDeny)]
#[case("!Sub 'arn:aws:s3:::${Token}'", Unknown)]
#[case("'arn:aws:s3:::{{resolve:ssm:name}}'", Unknown)]
#[case("!If [IsOpen, '*', 'arn:aws:s3:::b']", Unknown)]
#[case("!If [Cycle, '*', 'arn:aws:s3:::b']", Unknown)]
#[case("!GetAtt Bucket.Arn", Unknown)]
#[case("!ImportValue bucket", Unknown)]
fn functions_are_worked_out_as_far_as_the_template_allows(#[case] resource: &str, #[case] decision: Decision) {
    let inputs = read("stack.yaml", &with_resource(resource));
    assert_eq!(decide_on(role(&inputs, "R"), "s3:A", "arn:aws:s3:::a"), decision);
}

#[test]
fn the_account_and_region_can_be_given() {
    let template = with_resource("!Sub 'arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:q'");
    let mut options = LoadOptions::default();
    (options.account, options.region) = (Some("111122223333".into()), Some("cn-north-1".into()));
    let inputs = options.load(&[folder(&[("stack.yaml", &template)]).path().to_owned()]).unwrap();
    assert_eq!(decide_on(role(&inputs, "R"), "s3:A", "arn:aws-cn:sqs:cn-north-1:111122223333:q"), Allow);
}

#[test]
fn json_inside_sub_keeps_its_lines_and_iams_variables() {
    let inputs = read(
        "stack.yaml",
        r#"Resources:
  P:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument: !Sub |
        {"Version": "2012-10-17", "Statement": {
          "Effect": "Allow", "Action": "s3:A",
          "Resource": "arn:${AWS::Partition}:s3:::${!aws:username}",
          "Condition": {"StringEquals": {"aws:ResourceTag/${Cluster}": "owned"}}
        }}
"#,
    );
    let statement = inputs.policies[0].document().get("Statement").unwrap();
    let resource = statement.get("Resource").unwrap();
    assert_eq!((resource.as_str(), resource.span.line()), (Some("arn:aws:s3:::${aws:username}"), 8));
    let key = &statement.at(&["Condition", "StringEquals"]).unwrap().as_map().unwrap()[0].key;
    assert!(key.as_unknown().unwrap().reason.contains("`Cluster`"));
}

#[rstest]
#[case("IsProd", "aaad")]
#[case("IsTest", "aadd")]
#[case("IsOpen", "aaud")]
fn policies_find_their_role(#[case] condition: &str, #[case] expected: &str) {
    let resource = |id: &str, kind: &str, rest: &str| {
        format!(
            "  {id}:\n    Type: AWS::IAM::{kind}\n    Properties: {{PolicyDocument: {}, {rest}}}\n",
            allows(&format!("s3:{id}"))
        )
    };
    let template = [
        HEAD.to_owned(),
        "  R: {Type: 'AWS::IAM::Role', Properties: {RoleName: !Sub 'r-${Stage}', ManagedPolicyArns: [!Ref A]}}\n"
            .to_owned(),
        resource("A", "ManagedPolicy", ""),
        resource("B", "Policy", "Roles: [!Ref R]"),
        resource("C", "ManagedPolicy", "Roles: [r-prod]") + &format!("    Condition: {condition}\n"),
        resource("D", "ManagedPolicy", ""),
    ];
    let inputs = read("stack.yaml", &template.concat());
    assert_eq!(decisions(role(&inputs, "r-prod"), &["s3:A", "s3:B", "s3:C", "s3:D"]), expected);
}

#[test]
fn a_template_is_found_in_what_the_cli_prints() {
    let inputs = read("out.json", &json!({"TemplateBody": with_resource("'*'")}).to_string());
    assert_eq!(decisions(role(&inputs, "R"), &["s3:A", "s3:B"]), "ad");
}

#[rstest]
#[case("  'Fn::ForEach::R': []", "macro")]
#[case("  F: {Type: 'AWS::Serverless::Function', Properties: {Policies: [AdministratorAccess]}}", "serverless")]
#[case("  S: {Type: 'AWS::CloudFormation::Stack'}", "nested stack")]
#[case("  M: {Type: 'Acme::Iam::Admin::MODULE'}", "module")]
#[case("  {}\nTransform: [AWS::LanguageExtensions, AddAdmin]", "macro may rewrite")]
fn what_only_cloudformation_expands_is_unread(#[case] resource: &str, #[case] cause: &str) {
    let inputs = read("stack.yaml", &format!("AWSTemplateFormatVersion: 2010-09-09{HEAD}{resource}"));
    assert!(inputs.unread()[0].reason.contains(cause), "{:?}", inputs.unread());
}

#[test]
fn expansion_is_bounded() {
    let doubled =
        (0..40).fold("'x'".to_owned(), |inner, _| format!("!Sub ['${{a}}${{a}}${{a}}${{a}}', {{a: {inner}}}]"));
    assert!(refusal("stack.yaml", &with_resource(&doubled)).message.contains("expands to more than"));
}

#[rstest]
#[case::cli(r#"[{"ParameterKey": "Stage", "ParameterValue": "a"}]"#, 1)]
#[case::pipeline(r#"{"Parameters": {"Stage": "a"}}"#, 1)]
#[case::git_sync(r#"{"template-file-path": "stack.yaml", "parameters": {"Stage": "a"}}"#, 1)]
#[case::the_default(r#"{"Parameters": {"Stage": "prod"}}"#, 0)]
#[case::not_used(r#"{"Parameters": {"Names": "c"}}"#, 0)]
fn a_parameter_file_puts_a_default_in_doubt_until_a_value_is_given(#[case] file: &str, #[case] unread: usize) {
    let folder = folder(&[("stack.yaml", &with_resource("!Sub 'arn:aws:s3:::${Stage}'")), ("values.json", file)]);
    let mut options = LoadOptions::default();
    assert_eq!(options.load(&[folder.path().to_owned()]).unwrap().unread().len(), unread);
    options.variables.push(("Stage".into(), "a".into()));
    let all = options.collect(&[folder.path().to_owned()]).unwrap();
    let inputs = all.merged();
    assert_eq!(decide_on(role(&inputs, "R"), "s3:A", "arn:aws:s3:::a"), Allow);
    assert!(inputs.unread().is_empty() && seatrial_inputs::Repository::unused_options(&[&all]).is_empty());
}
