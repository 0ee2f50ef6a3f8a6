@provisioning
Feature: Tracing the controller, and the least policy

  Background:
    Given load balancer controller 2.13.4 runs with the policy "policies/before-2.13.json"

  Scenario: a trace follows the cluster through a create, a restart and a delete
    When I trace "manifests/nlb-service.yaml, manifests/nlb-service.yaml, nothing"
    Then step 1 of the trace writes: ec2:CreateSecurityGroup, ec2:AuthorizeSecurityGroupIngress, elasticloadbalancing:CreateTargetGroup, elasticloadbalancing:CreateLoadBalancer, elasticloadbalancing:CreateListener, elasticloadbalancing:RegisterTargets
    And step 2 of the trace writes: none
    And step 3 of the trace writes: elasticloadbalancing:DeleteLoadBalancer, elasticloadbalancing:DeregisterTargets, ec2:RevokeSecurityGroupIngress, elasticloadbalancing:DeleteTargetGroup, ec2:DeleteSecurityGroup

  Scenario: a traced pass stops where the real one would
    Given a VPC whose subnets carry no role tag
    When I trace "manifests/public-ingress.yaml"
    Then step 1 of the trace stops at a denied "ec2:DescribeRouteTables"

  Scenario: the least policy carries its workload from creation to deletion
    Given the controller's role has only the least policy for "manifests/public-ingress.yaml"
    When I check "manifests/public-ingress.yaml"
    Then the check passes cleanly
    When I apply "manifests/public-ingress.yaml"
    Then the denied actions are: none
    And the registered targets are: node
    When I delete the Ingress "shop/web"
    Then the account holds nothing that the controller created

  Scenario: and allows nothing that only another workload needs
    Given the controller's role has only the least policy for "manifests/public-ingress.yaml"
    When I check "manifests/https-ingress.yaml"
    Then the check's error findings name the actions: acm:ListCertificates, acm:DescribeCertificate, elasticloadbalancing:DescribeListenerCertificates
