@provisioning
Feature: Network Load Balancers and TargetGroupBindings

  Background:
    Given load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"

  Scenario: a Service gets a Network Load Balancer that holds to its source ranges
    When I apply "manifests/nlb-service.yaml"
    Then the Service "shop/edge" has the load balancer's address
    And the load balancer is an internet-facing network load balancer in the subnets "public-a, public-b"
    And the load balancer listens on "TCP:443"
    And the registered targets are: pod:8443
    When I patch the Service "shop/edge" with:
      """yaml
      spec: {loadBalancerSourceRanges: [192.0.2.0/24]}
      """
    Then the load balancer admits "192.0.2.0/24"
    When I delete the Service "shop/edge"
    Then the Service "shop/edge" is gone
    And the account holds nothing that the controller created

  Scenario: a Service ends TLS without a call to ACM
    Given a certificate "edge" for "edge.example.com"
    When I apply "manifests/nlb-service.yaml" with the annotations:
      | ssl-cert        | {{edge}} |
      | nlb-target-type | instance |
    Then the load balancer listens on "TLS:443"
    And the load balancer serves the certificate "edge" on port 443
    And the registered targets are: node
    And the controller does not call "acm:ListCertificates, acm:DescribeCertificate"

  Scenario: an Ingress reports success while its binding registers nothing
    Given the controller's policy lacks "elasticloadbalancing:RegisterTargets"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the denied actions are: elasticloadbalancing:RegisterTargets
    And the registered targets are: none

  Scenario: IP targets are registered even if the nodes' port cannot be opened
    Given the controller's policy lacks "ec2:AuthorizeSecurityGroupIngress"
    And the controller's role also has the policy:
      """json
      {
        "Version": "2012-10-17",
        "Statement": {
          "Effect": "Allow",
          "Action": "ec2:AuthorizeSecurityGroupIngress",
          "Resource": "*",
          "Condition": {"Null": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "false"}}
        }
      }
      """
    When I apply "manifests/nlb-service.yaml"
    Then "ec2:AuthorizeSecurityGroupIngress" is denied on a resource whose ARN has "{{nodes}}"
    And the bindings report FailedNetworkReconcile
    And the registered targets are: pod:8443
    And the nodes' security group admits "none"

  Scenario: a binding fills a target group that the controller did not create, and leaves it behind empty
    Given a target group named "own" for ip targets
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web, namespace: shop}
      spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
      ---
      apiVersion: elbv2.k8s.aws/v1beta1
      kind: TargetGroupBinding
      metadata: {name: web, namespace: shop}
      spec: {targetGroupARN: "{{own}}", targetType: ip, serviceRef: {name: web, port: 80}}
      """
    Then the TargetGroupBinding "shop/web" reports SuccessfullyReconciled
    And the controller's writes are: elasticloadbalancing:RegisterTargets
    And the registered targets are: pod:8080
    When I delete the TargetGroupBinding "shop/web"
    Then the registered targets are: none
    And the account holds 0 load balancers and 1 target group
