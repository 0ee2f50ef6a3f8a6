@provisioning @incident
Feature: Release 2.13 reads route tables
  Where no subnet carries a role tag, 2.13 tells public subnets from private ones by their route tables.
  Policies written for earlier releases lack ec2:DescribeRouteTables.
  https://github.com/kubernetes-sigs/aws-load-balancer-controller/pull/4109

  Scenario Outline: subnets without a role tag are found through their route tables
    Given a VPC whose subnets carry no role tag
    And load balancer controller <release> runs with the policy "<policy>"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports <event>
    And the denied actions are: <denied>

    Examples:
      | release | policy                    | event                  | denied                  |
      | 2.13.0  | policies/before-2.13.json | FailedBuildModel       | ec2:DescribeRouteTables |
      | 2.13.0  | policies/for-2.13.json    | SuccessfullyReconciled | none                    |
      | 2.12.0  | policies/for-2.13.json    | FailedBuildModel       | none                    |

  Scenario: granting the action mends a running controller
    Given a VPC whose subnets carry no role tag
    And load balancer controller 2.13.4 runs with the policy "policies/before-2.13.json"
    When I apply "manifests/public-ingress.yaml" with the annotation "scheme=internal"
    Then the Ingress "shop/web" reports FailedBuildModel saying "is not authorized to perform: ec2:DescribeRouteTables"
    And the Ingress "shop/web" has no address
    When the controller's role is granted "ec2:DescribeRouteTables"
    And the controller tries again
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the Ingress "shop/web" has the load balancer's address
    And the load balancer is an internal application load balancer in the subnets "private-a, private-b"

  Scenario: with tagged subnets the route tables are never asked for
    Given a VPC whose subnets carry role tags
    And load balancer controller 2.13.4 runs with the policy "policies/before-2.13.json"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the controller does not call "ec2:DescribeRouteTables"
    And the load balancer is an internet-facing application load balancer in the subnets "public-a, public-b"

  Scenario: nor are they when the Ingress names its subnets
    Given a VPC whose subnets carry no role tag
    And load balancer controller 2.13.4 runs with the policy "policies/before-2.13.json"
    When I apply "manifests/public-ingress.yaml" with the annotation "subnets=public-a, public-b"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the denied actions are: none

  Scenario: a load balancer that exists keeps its subnets, so the gap stays hidden
    Given a VPC whose subnets carry no role tag
    And load balancer controller 2.12.0 runs with the policy "policies/before-2.13.json"
    And I have applied "manifests/public-ingress.yaml" with the annotation "subnets={{public-a}}, {{public-b}}"
    When the controller is upgraded to 2.13.4
    And I annotate the Ingress "shop/web" with "subnets="
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    When I annotate the Ingress "shop/web" with "scheme=internal"
    Then the denied actions are: ec2:DescribeRouteTables

  Scenario: one tagged subnet prevents the fallback, and is too few
    Given a VPC whose subnets carry no role tag
    And the subnet "public-a" is tagged "kubernetes.io/role/elb=1"
    And load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports FailedBuildModel
    And the controller does not call "ec2:DescribeRouteTables"
