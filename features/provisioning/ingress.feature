@provisioning
Feature: The life of an Ingress

  Background:
    Given load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"

  Scenario: it is created, left alone by a restart, and deleted without a trace
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" has the load balancer's address
    And the load balancer listens on "HTTP:80"
    And the load balancer has the security groups "managed, backend"
    And the nodes' security group admits "backend"
    And the registered targets are: node
    When the controller restarts
    Then the controller's writes are: none
    When I delete the Ingress "shop/web"
    Then the Ingress "shop/web" is gone
    And the account holds nothing that the controller created

  Scenario: a denied delete holds the Ingress, and no event says so
    Given the controller's policy lacks "elasticloadbalancing:DeleteLoadBalancer"
    And I have applied "manifests/public-ingress.yaml"
    When I delete the Ingress "shop/web"
    Then the denied actions are: elasticloadbalancing:DeleteLoadBalancer
    And the Ingress "shop/web" is held by its finalizer
    And the Ingress "shop/web" reports nothing

  Scenario: IP targets follow the pods
    When I apply "manifests/public-ingress.yaml" with the annotation "target-type=ip"
    Then the registered targets are: pod:8080
    When the pod of the Service "shop/web" is replaced
    Then the controller's writes are: elasticloadbalancing:DeregisterTargets, elasticloadbalancing:RegisterTargets
    And the registered targets are: pod:8080

  Scenario: another target type takes another target group
    Given I have applied "manifests/public-ingress.yaml"
    When I annotate the Ingress "shop/web" with "target-type=ip"
    Then the controller calls "elasticloadbalancing:CreateTargetGroup, elasticloadbalancing:DeleteTargetGroup"
    And the registered targets are: pod:8080

  Scenario: tags reach every part as it is created
    When I apply "manifests/public-ingress.yaml" with the annotation "tags=team=shop"
    Then the load balancer and all its parts are tagged "team=shop"
    And the controller does not call "elasticloadbalancing:AddTags, ec2:CreateTags"

  Scenario: a change of tags sends only the changed keys, which the policy's conditions rely on
    Given load balancer controller 2.8.2 runs with the policy "policies/for-2.13.json"
    And I have applied "manifests/public-ingress.yaml" with the annotation "tags=team=shop"
    When I annotate the Ingress "shop/web" with "tags=owner=ops"
    Then the denied actions are: none
    And the load balancer and all its parts are tagged "owner=ops"
    And the load balancer and all its parts are tagged "team="

  Scenario: an attribute is written only if it differs
    When I apply "manifests/public-ingress.yaml" with the annotation "load-balancer-attributes=idle_timeout.timeout_seconds=60"
    Then the controller does not call "elasticloadbalancing:ModifyLoadBalancerAttributes"
    When I annotate the Ingress "shop/web" with "load-balancer-attributes=idle_timeout.timeout_seconds=120"
    Then the controller's writes are: elasticloadbalancing:ModifyLoadBalancerAttributes
    And the load balancer has the attribute "idle_timeout.timeout_seconds=120"

  Scenario: narrowing the sources without Revoke leaves the old range open
    Given the controller's policy lacks "ec2:RevokeSecurityGroupIngress"
    And I have applied "manifests/public-ingress.yaml"
    When I annotate the Ingress "shop/web" with "inbound-cidrs=192.0.2.0/24"
    Then the Ingress "shop/web" reports FailedDeployModel
    And the load balancer admits "0.0.0.0/0, 192.0.2.0/24"
    When the controller's role is granted "ec2:RevokeSecurityGroupIngress"
    And the controller tries again
    Then the load balancer admits "192.0.2.0/24"

  Scenario: with its own security groups the controller makes none, and ignores the sources
    Given a security group named "own"
    When I apply "manifests/public-ingress.yaml" with the annotations:
      | security-groups | own          |
      | inbound-cidrs   | 192.0.2.0/24 |
    Then the controller does not call "ec2:CreateSecurityGroup, ec2:AuthorizeSecurityGroupIngress"
    And the load balancer has the security group "own"
    And the load balancer admits "none"
    When I annotate the Ingress "shop/web" with "manage-backend-security-group-rules=true"
    Then the load balancer has the security groups "own, backend"
    And the nodes' security group admits "backend"

  Scenario: without the shared backend group, the nodes admit the load balancer's own
    Given the controller has the flags "--enable-backend-security-group=false"
    When I apply "manifests/public-ingress.yaml"
    Then the load balancer has the security group "managed"
    And the nodes' security group admits "managed"

  Scenario: a feature gate changes how load balancers are found, and so what the policy needs
    Given the controller has the flags "--feature-gates=EnableRGTAPI=true"
    When I apply "manifests/public-ingress.yaml"
    Then the denied actions are: tag:GetResources
    When the controller's role is granted "tag:GetResources"
    And the controller tries again
    Then the Ingress "shop/web" reports SuccessfullyReconciled
