@provisioning
Feature: WAF and Shield

  Background:
    Given a web ACL named "edge"

  # https://github.com/terraform-aws-modules/terraform-aws-eks-pod-identity/pull/47
  @incident
  Scenario: a web ACL by name needs an action that upstream's policy lacks, and the event hides the denial
    Given load balancer controller 2.14.1 runs with the policy "policies/for-2.13.json"
    When I apply "manifests/public-ingress.yaml" with the annotation "wafv2-acl-name=edge"
    Then the Ingress "shop/web" reports FailedBuildModel saying "with name: edge"
    And the denied actions are: wafv2:ListWebACLs
    When the controller's role is granted "wafv2:ListWebACLs"
    And the controller tries again
    Then the load balancer is protected by: edge

  @incident
  Scenario: a web ACL by ARN does not, and `none` detaches it
    Given load balancer controller 2.14.1 runs with the policy "policies/for-2.13.json"
    When I apply "manifests/public-ingress.yaml" with the annotation "wafv2-acl-arn={{edge}}"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the load balancer is protected by: edge
    When I annotate the Ingress "shop/web" with "wafv2-acl-arn=none"
    Then the load balancer is protected by: none

  Scenario: to 2.8.1 every Ingress asks WAF, and a denial leaves a load balancer without an address
    Given load balancer controller 2.8.1 runs with the policy "policies/for-2.13.json"
    And the controller's policy lacks the statement "WebAcls"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports FailedDeployModel
    And the account holds 1 load balancer and 1 target group
    And the Ingress "shop/web" has no address
    When the controller restarts with the flags "--enable-waf=false --enable-wafv2=false"
    Then the denied actions are: none
    And the Ingress "shop/web" has the load balancer's address

  Scenario: a denied look at the Shield subscription is tolerated, and the protection silently left out
    Given the account subscribes to Shield Advanced
    And load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"
    And the controller's policy lacks "shield:GetSubscriptionState"
    When I apply "manifests/public-ingress.yaml" with the annotation "shield-advanced-protection=true"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the denied actions are: shield:GetSubscriptionState
    And the load balancer is protected by: none
    When the controller's role is granted "shield:GetSubscriptionState"
    And the controller restarts
    Then the load balancer is protected by: Shield
