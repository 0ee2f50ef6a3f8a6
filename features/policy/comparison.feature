@policy
Feature: Policies are compared by what they allow

  Scenario: the bump for 2.13 adds one action, and takes away another that is still named
    A list of action names shows only the gain, because narrower AddTags statements stay.
    https://github.com/terraform-aws-modules/terraform-aws-iam/pull/573

    Given the old policy is "policies/before-2.13.json"
    And the old policy also has "bump/tag-anything.json"
    And the new policy is "policies/for-2.13.json"
    Then the new policy is incomparable with the old one
    And the change gains "ec2:DescribeRouteTables"
    And the change loses "elasticloadbalancing:AddTags"
    And the new policy covers "policies/before-2.13.json"
    And the new policy grants nothing beyond the old one and:
      """json
      [{ "Effect": "Allow", "Action": "ec2:DescribeRouteTables", "Resource": "*" }]
      """

  Scenario: order, letter case and splitting change nothing
    Given the old policy is:
      """json
      [{ "Effect": "Allow", "Action": ["elasticloadbalancing:SetWebAcl", "acm:ListCertificates"], "Resource": "*" }]
      """
    And the new policy is:
      """json
      [
        { "Effect": "Allow", "Action": "acm:ListCertificates", "Resource": "*" },
        { "Effect": "Allow", "Action": "elasticloadbalancing:SetWebACL", "Resource": ["*"] }
      ]
      """
    Then the new policy is equal to the old one

  Scenario: a wildcard is wider than the actions that it replaces
    Given the old policy is "bump/access-logs.json"
    And the new policy is:
      """json
      [{ "Effect": "Allow", "Action": "s3:Get*", "Resource": "arn:aws:s3:::shop-logs/*" }]
      """
    Then the new policy is wider than the old one
    And the change loses nothing

  Scenario: a Deny takes away what is still allowed by name
    Given the old policy is "policies/for-2.13.json"
    And the new policy is "policies/for-2.13.json"
    And the new policy also has:
      """json
      [{ "Effect": "Deny", "Action": "ec2:DescribeRoute*", "Resource": "*" }]
      """
    Then the new policy is narrower than the old one
    And the change loses "ec2:DescribeRouteTables"
    And the old policy allows "ec2:DescribeRouteTables" on "*"
    But the new policy denies "ec2:DescribeRouteTables" on "*"

  Scenario: a condition that is dropped is a gain
    Given the old policy is "policies/for-2.13.json"
    And the new policy is "policies/for-2.13.json"
    And the new policy also has:
      """json
      [{ "Effect": "Allow", "Action": "elasticloadbalancing:DeleteLoadBalancer", "Resource": "*" }]
      """
    Then the change gains "elasticloadbalancing:DeleteLoadBalancer"
    And the old policy allows "elasticloadbalancing:DeleteLoadBalancer" on "*" given "aws:ResourceTag/elbv2.k8s.aws/cluster=demo"
    But the old policy denies "elasticloadbalancing:DeleteLoadBalancer" on "*"
