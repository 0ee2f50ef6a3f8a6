@provisioning
Feature: What a release calls

  # https://github.com/DNXLabs/terraform-aws-eks-lb-controller/issues/41
  @incident
  Scenario: from 2.12 a rule that moves needs SetRulePriorities, and the old rules keep serving without it
    Given load balancer controller 2.12.0 runs with the policy "policies/before-2.13.json"
    And the controller's policy lacks "elasticloadbalancing:SetRulePriorities"
    And I have applied "manifests/public-ingress.yaml"
    When I set the paths of the Ingress "shop/web" to "/a"
    And I set the paths of the Ingress "shop/web" to "/a, /b"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    When I set the paths of the Ingress "shop/web" to "/b, /a"
    Then the Ingress "shop/web" reports FailedDeployModel
    And the denied actions are: elasticloadbalancing:SetRulePriorities
    And the load balancer's rules on port 80 are, in order: /a, /b
    When the controller's role is granted "elasticloadbalancing:SetRulePriorities"
    And the controller tries again
    Then the load balancer's rules on port 80 are, in order: /b, /a

  Scenario: 2.11 rewrites the rules in place
    Given load balancer controller 2.11.0 runs with the policy "policies/before-2.13.json"
    And I have applied "manifests/public-ingress.yaml"
    When I set the paths of the Ingress "shop/web" to "/a, /b"
    And I set the paths of the Ingress "shop/web" to "/b, /a"
    Then the controller's writes are: elasticloadbalancing:ModifyRule
    And the load balancer's rules on port 80 are, in order: /b, /a

  Scenario: an upgrade reads everything again, so a new read fails at once
    Given load balancer controller 2.8.2 runs with the policy "policies/before-2.13.json"
    And the controller's policy lacks "elasticloadbalancing:DescribeListenerAttributes"
    When I apply "manifests/public-ingress.yaml"
    Then the denied actions are: none
    When the controller is upgraded to 2.11.0
    Then the Ingress "shop/web" reports FailedDeployModel
    And the denied actions are: elasticloadbalancing:DescribeListenerAttributes

  Scenario: an upgrade from 2.1 tags the listeners and rules that were made without tags
    Given load balancer controller 2.1.2 runs with the policy "policies/before-2.13.json"
    And I have applied "manifests/public-ingress.yaml"
    When the controller is upgraded to 2.2.0
    Then the controller calls "elasticloadbalancing:AddTags"
    And the load balancer and all its parts are tagged "ingress.k8s.aws/stack=shop/web"

  Scenario Outline: from 3.4.1 one certificate is enough to need AddListenerCertificates
    Given load balancer controller <release> runs with the policy "policies/for-2.13.json"
    And the controller's policy lacks "elasticloadbalancing:AddListenerCertificates"
    And a certificate "shop" for "shop.example.com"
    When I apply "manifests/https-ingress.yaml"
    Then the denied actions are: <denied>

    Examples:
      | release | denied                                       |
      | 3.4.0   | none                                         |
      | 3.4.1   | elasticloadbalancing:AddListenerCertificates |
