//! Real files of each form, from the corpus.

use rstest::rstest;
use seatrial_inputs::{Inputs, LoadOptions, load};
use seatrial_testkit::corpus;

use crate::{decisions, role};

fn sample(name: &str) -> Inputs {
    load(&[corpus(&format!("inputs/{name}"))]).unwrap()
}

#[rstest]
#[case("account-authorization-details.json", (0, 8, 28))]
#[case("ack-policy.yaml", (1, 0, 1))]
#[case("crossplane-composition.yaml", (1, 0, 1))]
#[case("eksctl-service-accounts.yaml", (1, 10, 0))]
#[case("irsa-v5.55.0-unknown.plan.json", (0, 1, 0))]
#[case("irsa-v5.55.0.plan.json", (0, 1, 0))]
#[case("irsa-v5.56.0.plan.json", (0, 1, 0))]
#[case("karpenter.cloudformation.yaml", (0, 1, 7))]
#[case("kops-cluster.yaml", (3, 3, 0))]
#[case("prometheus.rolelist.yaml", (3, 0, 0))]
#[case("vpc-cni.helm-output.yaml", (6, 0, 0))]
#[ignore = "needs SEATRIAL_CORPUS"]
fn objects_roles_and_lone_policies(#[case] name: &str, #[case] counts: (usize, usize, usize)) {
    let inputs = sample(name);
    let roles = inputs.roles.iter().filter(|role| !role.is_only_named || !role.policies.is_empty());
    assert_eq!((inputs.objects.len(), roles.count(), inputs.policies.len()), counts);
    assert_eq!(inputs.unread(), super::NOTHING_UNREAD);
    let of_roles = inputs.roles.iter().flat_map(|role| role.policies.iter().chain(&role.trust));
    for policy in inputs.policies.iter().chain(of_roles) {
        policy.policy().unwrap();
    }
}

#[rstest]
#[case("irsa-v5.55.0.plan.json", "ad")]
#[case("irsa-v5.56.0.plan.json", "aa")]
#[case("irsa-v5.55.0-unknown.plan.json", "uu")]
#[ignore = "needs SEATRIAL_CORPUS"]
fn a_plan_links_the_modules_policy_to_its_role(#[case] name: &str, #[case] expected: &str) {
    let inputs = sample(name);
    let role = role(&inputs, "aws-load-balancer-controller");
    assert_eq!(decisions(role, &["ec2:DescribeSubnets", "ec2:DescribeRouteTables"]), expected);
    assert!(
        LoadOptions::default()
            .collect(&[corpus(&format!("inputs/{name}"))])
            .unwrap()
            .before()
            .unwrap()
            .merged()
            .roles
            .is_empty()
    );
}
