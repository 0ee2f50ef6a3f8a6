//! `seatrial serve`.

use rstest::rstest;

use crate::support::{Project, seatrial};

const POLICY: &str = "fixtures/policies/before-2.13.json";

#[rstest]
#[case(&["--listen", "192.0.2.1:4567"], "loopback only")]
#[case(&["--listen", "4567"], "expected an address and a port")]
#[case(&["--listen", "localhost:0", "--enforce", "own"], "some-accounts")]
#[case(&["--listen", "localhost:0", "--role", "lbc"], "no role `lbc`")]
fn bad_usage_starts_nothing(#[case] args: &[&str], #[case] message: &str) {
    seatrial(&[&["serve", "--upstream", "no URL", "--policy", POLICY], args].concat()).exits(2).says(message);
}

#[test]
fn the_policies_of_several_roles_are_not_pooled() {
    let role = "{Type: 'AWS::IAM::Role', Properties: {ManagedPolicyArns: ['arn:aws:iam::123456789012:policy/p']}}";
    let project = Project::new(&[("stack.yaml", &format!("Resources:\n  A: {role}\n  B: {role}\n"))]);
    let args = ["serve", "--listen", "127.0.0.1:0", "--upstream", "no URL", "--policy", "stack.yaml"];
    project.seatrial(&args).exits(2).says("several roles");
}

#[cfg(all(feature = "live", unix))]
mod live;
