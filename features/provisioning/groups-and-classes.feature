@provisioning
Feature: Ingress groups and classes

  Background:
    Given load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"

  Scenario: members share one load balancer, in the order that they ask for
    Given I have applied "manifests/public-ingress.yaml" with the annotation "group.name=front"
    When I apply "manifests/second-ingress.yaml" with the annotations:
      | group.name  | front |
      | group.order | -1    |
    Then the account holds 1 load balancer and 2 target groups
    And the Ingress "blog/posts" has the load balancer's address
    And the load balancer's rules on port 80 are, in order: /posts, /*
    When I delete the Ingress "blog/posts"
    Then the account holds 1 load balancer and 1 target group
    And the load balancer's rules on port 80 are, in order: /*

  Scenario: one member's denial blocks them all
    Given the controller's policy lacks "acm:ListCertificates"
    And I have applied "manifests/public-ingress.yaml" with the annotation "group.name=front"
    When I apply "manifests/second-ingress.yaml" with the annotations:
      | group.name   | front            |
      | listen-ports | [{"HTTPS": 443}] |
    Then the Ingress "shop/web" reports FailedBuildModel saying "ingress: blog/posts:"
    And the denied actions are: acm:ListCertificates

  Scenario: the parameters of a class beat the annotations
    Given I have applied:
      """yaml
      apiVersion: elbv2.k8s.aws/v1beta1
      kind: IngressClassParams
      metadata: {name: inside}
      spec:
        scheme: internal
        inboundCIDRs: [10.0.0.0/8]
        tags: [{key: reach, value: inside}]
      ---
      apiVersion: networking.k8s.io/v1
      kind: IngressClass
      metadata: {name: alb}
      spec:
        controller: ingress.k8s.aws/alb
        parameters: {apiGroup: elbv2.k8s.aws, kind: IngressClassParams, name: inside}
      """
    When I apply "manifests/public-ingress.yaml" with the annotation "inbound-cidrs=0.0.0.0/0"
    Then the load balancer is an internal application load balancer in the subnets "private-a, private-b"
    And the load balancer admits "10.0.0.0/8"
    And the load balancer and all its parts are tagged "reach=inside"

  Scenario: an Ingress that moves to another controller's class loses its load balancer
    Given I have applied "manifests/public-ingress.yaml"
    And I have applied:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: IngressClass
      metadata: {name: other}
      spec: {controller: example.com/other}
      """
    When I patch the Ingress "shop/web" with:
      """yaml
      spec: {ingressClassName: other}
      """
    Then the account holds nothing that the controller created
