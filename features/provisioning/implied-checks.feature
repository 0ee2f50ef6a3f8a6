@provisioning
Feature: AWS checks more than a call's name

  Background:
    Given load balancer controller 2.9.0 runs with the policy "policies/for-2.13.json"

  # https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/2692
  @incident
  Scenario: creating with tags needs AddTags, which the statement for retagging does not give
    Given the controller's policy lacks the statement "TagOnCreate"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports FailedDeployModel saying "CreateTargetGroup"
    And "elasticloadbalancing:AddTags" is denied on a resource whose ARN has ":targetgroup/k8s-shop-web-"
    When the controller's role gains the policy:
      """json
      {
        "Version": "2012-10-17",
        "Statement": {
          "Effect": "Allow",
          "Action": "elasticloadbalancing:AddTags",
          "Resource": "*",
          "Condition": {"StringEquals": {"elasticloadbalancing:CreateAction": ["CreateTargetGroup", "CreateLoadBalancer"]}}
        }
      }
      """
    And the controller tries again
    Then the Ingress "shop/web" reports SuccessfullyReconciled

  # https://github.com/aws-ia/terraform-aws-eks-blueprints/issues/717
  @incident
  Scenario: AddTags is granted, but not on listeners
    Given I have applied "manifests/public-ingress.yaml"
    And the controller's policy lacks the statement "TagListenersAndRules"
    When the controller restarts with the flags "--default-tags=team=shop"
    Then the Ingress "shop/web" reports FailedDeployModel
    And "elasticloadbalancing:AddTags" is denied on a resource whose ARN has ":listener/app/"
    When the controller's role gains the policy "policies/for-2.13.json"
    And the controller tries again
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the load balancer and all its parts are tagged "team=shop"

  # https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/3917
  @incident
  Scenario: some accounts check ec2:GetSecurityGroupsForVpc when a load balancer is created
    Given the controller's policy lacks "ec2:GetSecurityGroupsForVpc"
    And AWS also enforces the "some-accounts" checks
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports FailedDeployModel saying "CreateLoadBalancer"
    And the denied actions are: ec2:GetSecurityGroupsForVpc
    And the account holds 0 load balancers and 1 target group
    When the controller's role is granted "ec2:GetSecurityGroupsForVpc"
    And the controller tries again
    Then the Ingress "shop/web" reports SuccessfullyReconciled

  Scenario: other accounts do not
    Given the controller's policy lacks "ec2:GetSecurityGroupsForVpc"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports SuccessfullyReconciled

  Scenario: a permissions boundary takes away what the policy gives
    Given the controller's role has the permissions boundary:
      """json
      {"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": ["ec2:Describe*", "elasticloadbalancing:*"], "Resource": "*"}}
      """
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports FailedBuildModel saying "no permissions boundary allows the ec2:CreateSecurityGroup"

  Scenario Outline: a service control policy forbids public load balancers
    Given the account is under the service control policy:
      """json
      {
        "Version": "2012-10-17",
        "Statement": [
          {"Effect": "Allow", "Action": "*", "Resource": "*"},
          {
            "Effect": "Deny",
            "Action": "elasticloadbalancing:CreateLoadBalancer",
            "Resource": "*",
            "Condition": {"StringEquals": {"elasticloadbalancing:Scheme": "internet-facing"}}
          }
        ]
      }
      """
    When I apply "manifests/public-ingress.yaml" with the annotation "scheme=<scheme>"
    Then the Ingress "shop/web" reports <event> saying "<text>"

    Examples:
      | scheme          | event                  | text                                              |
      | internet-facing | FailedDeployModel      | with an explicit deny in a service control policy |
      | internal        | SuccessfullyReconciled | Successfully reconciled                           |
