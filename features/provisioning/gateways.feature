@provisioning @gateway
Feature: The life of a Gateway

  Background:
    Given load balancer controller 3.5.0 runs with the policy "policies/for-2.13.json"

  Scenario: an ALB is created, left alone by a restart, and deleted without a trace
    When I apply "manifests/alb-gateway.yaml"
    Then the Gateway "shop/front" has the load balancer's address
    And the load balancer is an internet-facing application load balancer in the subnets "public-a, public-b"
    And the load balancer listens on "HTTP:80"
    And the load balancer admits "198.51.100.0/24"
    And the nodes' security group admits "backend"
    And the registered targets are: node
    When the controller restarts
    Then the controller's writes are: none
    When I delete the Gateway "shop/front"
    Then the Gateway "shop/front" is gone
    And the account holds nothing that the controller created

  Scenario: an NLB is internal, and listens only where it has a backend
    When I apply "manifests/nlb-gateway.yaml"
    Then the load balancer is an internal network load balancer in the subnets "private-a, private-b"
    And the load balancer listens on "TCP:5672"
    And the registered targets are: pod:5672
    When I delete the Gateway "shop/edge"
    Then the account holds nothing that the controller created

  Scenario: before 3.2 a Gateway is served only behind its feature gate
    Given load balancer controller 3.1.0 runs with the policy "policies/for-2.13.json"
    When I apply "manifests/alb-gateway.yaml"
    Then the Gateway "shop/front" reports nothing
    When the controller restarts with the flags "--feature-gates=NLBGatewayAPI=true"
    Then the Gateway "shop/front" has no address
    When the controller restarts with the flags "--feature-gates=ALBGatewayAPI=true"
    Then the Gateway "shop/front" has the load balancer's address

  Scenario: a denial shows on the Gateway
    Given the controller's policy lacks "elasticloadbalancing:CreateRule"
    When I apply "manifests/alb-gateway.yaml"
    Then the Gateway "shop/front" reports FailedDeployModel saying "elasticloadbalancing:CreateRule"
    And the Gateway "shop/front" has no address

  Scenario: rules are in the order of precedence, however they are written
    Given I have applied "manifests/alb-gateway.yaml"
    When I patch the HTTPRoute "shop/web" with:
      """yaml
      spec:
        rules:
          - backendRefs: [{name: web, port: 80}]
            matches:
              - path: {type: PathPrefix, value: /}
              - path: {type: PathPrefix, value: /cart}
              - path: {type: Exact, value: /up}
      """
    Then the load balancer's rules on port 80 are, in order: /up, /cart, /*
    And the account holds 1 load balancer and 1 target group

  Scenario: a backend in another namespace gets traffic only under a ReferenceGrant
    Given I have applied "manifests/alb-gateway.yaml"
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: stock, namespace: depot}
      spec: {type: NodePort, selector: {app: stock}, ports: [{port: 80}]}
      ---
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: stock, namespace: shop}
      spec:
        parentRefs: [{name: front}]
        rules: [{backendRefs: [{name: stock, namespace: depot, port: 80}]}]
      """
    Then the Gateway "shop/front" reports SuccessfullyReconciled
    And the account holds 1 load balancer and 1 target group
    When I apply:
      """yaml
      apiVersion: gateway.networking.k8s.io/v1beta1
      kind: ReferenceGrant
      metadata: {name: shop, namespace: depot}
      spec:
        from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}]
        to: [{group: "", kind: Service}]
      """
    Then the account holds 1 load balancer and 2 target groups

  Scenario: the class's configuration wins, unless it prefers the Gateway's
    Given I have applied "manifests/alb-gateway.yaml"
    When I apply:
      """yaml
      apiVersion: gateway.k8s.aws/v1beta1
      kind: LoadBalancerConfiguration
      metadata: {name: offices, namespace: platform}
      spec: {sourceRanges: [192.0.2.0/24]}
      ---
      apiVersion: gateway.networking.k8s.io/v1
      kind: GatewayClass
      metadata: {name: alb}
      spec:
        controllerName: gateway.k8s.aws/alb
        parametersRef: {group: gateway.k8s.aws, kind: LoadBalancerConfiguration, name: offices, namespace: platform}
      """
    Then the load balancer admits "192.0.2.0/24"
    When I patch the LoadBalancerConfiguration "platform/offices" with:
      """yaml
      spec: {mergingMode: prefer-gateway}
      """
    Then the load balancer admits "198.51.100.0/24"

  Scenario: a certificate is found by the hostname of a route
    Given a certificate "shop" for "shop.example.com"
    And I have applied "manifests/alb-gateway.yaml"
    When I patch the Gateway "shop/front" with:
      """yaml
      spec:
        listeners: [{name: web, port: 443, protocol: HTTPS}]
      """
    Then the controller calls "acm:ListCertificates"
    And the load balancer listens on "HTTPS:443"
    And the load balancer serves the certificate "shop" on port 443

  Scenario: a filter that is not supported stops the whole Gateway
    Given I have applied "manifests/alb-gateway.yaml"
    When I patch the HTTPRoute "shop/web" with:
      """yaml
      spec:
        rules:
          - filters: [{type: RequestHeaderModifier, requestHeaderModifier: {remove: [cookie]}}]
            backendRefs: [{name: web, port: 80}]
      """
    Then the Gateway "shop/front" reports FailedBuildModel saying "RequestHeaderModifier"

  Scenario: before 3.0 a Gateway stays while a route is attached
    Given load balancer controller 2.17.1 runs with the policy "policies/for-2.13.json"
    And the controller has the flags "--feature-gates=ALBGatewayAPI=true"
    And I have applied "manifests/alb-gateway.yaml"
    When I delete the Gateway "shop/front"
    Then the Gateway "shop/front" is held by its finalizer
    When I delete the HTTPRoute "shop/web"
    Then the Gateway "shop/front" is gone

  Scenario: a trace follows a Gateway, whose class and configuration outlive it
    When I trace "manifests/alb-gateway.yaml, manifests/alb-gateway.yaml, nothing"
    Then step 2 of the trace writes: none
    And step 3 of the trace writes: elasticloadbalancing:DeleteLoadBalancer, elasticloadbalancing:DeregisterTargets, ec2:RevokeSecurityGroupIngress, elasticloadbalancing:DeleteTargetGroup, ec2:DeleteSecurityGroup

  Scenario: the least policy carries a Gateway from creation to deletion
    Given the controller's role has only the least policy for "manifests/alb-gateway.yaml"
    When I check "manifests/alb-gateway.yaml"
    Then the check passes cleanly
    When I apply "manifests/alb-gateway.yaml"
    Then the denied actions are: none
    When I delete the Gateway "shop/front"
    Then the account holds nothing that the controller created

  Scenario Outline: a check simulates the changes to a Gateway too
    Given the controller's policy lacks "<action>"
    When I check "manifests/alb-gateway.yaml"
    Then the check's error findings name the actions: <action>

    Examples:
      | action                                 |
      | elasticloadbalancing:SetRulePriorities |
      | elasticloadbalancing:ModifyRule        |
      | elasticloadbalancing:DeleteRule        |
      | ec2:RevokeSecurityGroupIngress         |
