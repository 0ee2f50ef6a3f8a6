//! `seatrial iam eval`, and `diff` on IAM policies.
#![cfg(test)]

use serde_json::json;

use crate::support::{Project, command, finish};

const POLICY: &str = r#"{
  "Version": "2012-10-17",
  "Statement": [
    {"Sid": "Look", "Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"},
    {
      "Effect": "Allow",
      "Action": "ec2:DeleteSecurityGroup",
      "Resource": "*",
      "Condition": {"StringEquals": {"aws:ResourceTag/team": "shop"}}
    },
    {"Effect": "Deny", "Action": "iam:*", "Resource": "*"}
  ]
}"#;

fn project() -> Project {
    Project::new(&[("p.json", POLICY)])
}

#[test]
fn one_request_is_decided_and_explained() {
    let project = project();
    let eval = |args: &[&str]| project.seatrial(&[&["iam", "eval", "--policy", "p.json"], args].concat());
    eval(&["ec2:DescribeSubnets", "*"])
        .exits(0)
        .says("allowed by statement `Look` of the identity-based policy (p.json:4)");
    eval(&["iam:CreateUser", "*"]).exits(1).says("explicit-deny").says("p.json:11");
    let delete = ["ec2:DeleteSecurityGroup", "*", "--context", "aws:ResourceTag/team=web"];
    eval(&delete).exits(1).says("(p.json:9): `aws:ResourceTag/team` is `web`, which fails `StringEquals` `shop`");
    eval(&[&delete[..], &["--context", "aws:ResourceTag/team=shop"]].concat()).exits(3).says("multivalued");
    let json = eval(&[&delete[..], &["--format", "json"]].concat()).exits(1).json();
    assert_eq!((&json["decision"], &json["nearest"]["location"]["line"]), (&json!("implicit-deny"), &json!(9)));
    eval(&["ec2:DescribeSubnets", "p.json"]).exits(2).says("in quotes");
}

#[test]
fn a_malformed_policy_is_refused_with_its_line() {
    let project = Project::new(&[("p.json", &POLICY.replace("StringEquals", "StringEqual"))]);
    project.seatrial(&["iam", "eval", "a:b", "*", "--policy", "p.json"]).exits(2).says("p.json:9").says("did you mean");
}

#[test]
fn a_batch_answers_each_line_and_goes_on_after_a_bad_one() {
    let everything = json!({ "Statement": { "Effect": "Allow", "Action": "*", "Resource": "*" } });
    let lines = [
        json!({ "action": "ec2:DescribeSubnets", "resource": "*", "id": 1 }),
        json!({ "action": "iam:CreateUser", "resource": "*" }),
        json!({ "action": "iam:CreateUser", "resource": "*", "identityPolicies": [everything] }),
        json!({ "action": "ec2:DescribeSubnets", "resource": "*", "scps": [[everything], []] }),
        json!({ "action": "ec2:DescribeSubnets", "resource": "*", "session_policy": everything }),
        json!({ "action": "ec2:DeleteSecurityGroup", "resource": "*", "context": { "aws:ResourceTag/team": ["shop"] } }),
    ];
    let project = project();
    let input: String = lines.iter().map(|line| format!("{line}\r\n")).collect();
    let ran = finish(command(project.path()).args(["iam", "eval", "--batch", "--policy", "p.json"]), &input).exits(2);
    let answers: Vec<&str> = ran.stdout.lines().filter_map(|line| line.split('"').nth(3)).collect();
    let error = "line 5: `session_policy` is not a field; did you mean `sessionPolicy`?";
    assert_eq!(answers, ["allow", "explicit-deny", "allow", "implicit-deny", error, "unknown"]);
}

#[test]
fn a_witness_of_diff_is_confirmed_by_eval() {
    let project = project();
    project.write("new.json", POLICY.replace("StringEquals", "StringEqualsIfExists"));
    let json = project.seatrial(&["diff", "p.json", "new.json", "--format", "json"]).exits(1).json();
    assert_eq!(json["relation"], "wider");
    let witness = json["gained"][0]["witness"].to_string();
    for (policy, decision) in [("p.json", "implicit-deny"), ("new.json", "allow")] {
        let ran = finish(command(project.path()).args(["iam", "eval", "--batch", "--policy", policy]), &witness);
        assert_eq!(ran.exits(0).json()["decision"], decision);
    }
}
