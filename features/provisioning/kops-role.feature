@provisioning @incident
Feature: A hand-picked role, like that of kOps 1.20
  kOps 1.20 ran release 2.1.2 as the control plane's role, whose list of actions covered a plain Ingress and little more.
  https://github.com/kubernetes/kops/issues/11446 and https://github.com/kubernetes/kops/issues/11297

  Background:
    Given the nodes' security group is tagged "KubernetesCluster=demo"
    And load balancer controller 2.1.2 runs with the policy "policies/like-kops-1.20.json"
    And the controller has the flags "--enable-waf=false --enable-wafv2=false --enable-shield=false"
    And the controller has the flags "--default-tags=KubernetesCluster=demo"

  Scenario: a plain Ingress works
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the registered targets are: node
    And the denied actions are: none

  Scenario: an HTTPS Ingress fails on listing certificates, and then on describing them
    Given a certificate "shop" for "shop.example.com"
    When I apply "manifests/https-ingress.yaml"
    Then the Ingress "shop/web" reports FailedBuildModel saying "ingress: shop/web: AccessDeniedException: User:"
    And the denied actions are: acm:ListCertificates
    When the controller's role is granted "acm:ListCertificates"
    And the controller tries again
    Then the Ingress "shop/web" reports FailedBuildModel
    And the denied actions are: acm:DescribeCertificate
    And the account holds 0 load balancers and 0 target groups

  Scenario Outline: a rule can be made, but not <changed>
    Given a certificate "shop" for "shop.example.com"
    When I apply "manifests/https-ingress.yaml" with the annotation "certificate-arn={{shop}}"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    When I set the paths of the Ingress "shop/web" to "<paths>"
    Then the Ingress "shop/web" reports FailedDeployModel
    And the denied actions are: <denied>
    And "<denied>" is denied on a resource whose ARN has ":listener-rule/app/"

    Examples:
      | changed | paths      | denied                          |
      | edited  | /basket, / | elasticloadbalancing:ModifyRule |
      | removed | /cart      | elasticloadbalancing:DeleteRule |

  Scenario: the statements that the reporter proposed mend all four
    Given the controller's role also has the policy "policies/certificates-and-rule-edits.json"
    And a certificate "shop" for "shop.example.com"
    When I apply "manifests/https-ingress.yaml"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the load balancer serves the certificate "shop" on port 443
    When I set the paths of the Ingress "shop/web" to "/basket"
    Then the Ingress "shop/web" reports SuccessfullyReconciled
    And the controller's writes are: elasticloadbalancing:DeleteRule, elasticloadbalancing:ModifyRule
    And the load balancer's rules on port 443 are, in order: /basket

  Scenario: a grant that needs the cluster's tag does not help, because this release tags no rule
    Given the controller's role also has the policy:
      """json
      {
        "Version": "2012-10-17",
        "Statement": {
          "Effect": "Allow",
          "Action": "elasticloadbalancing:ModifyRule",
          "Resource": "*",
          "Condition": {"StringEquals": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "demo"}}
        }
      }
      """
    And I have applied "manifests/public-ingress.yaml"
    When I set the paths of the Ingress "shop/web" to "/basket"
    Then the denied actions are: elasticloadbalancing:ModifyRule

  Scenario: a Service that sets a target group attribute gets no load balancer until that action is granted
    When I apply "manifests/nlb-service.yaml" with the annotations:
      | type                    | nlb-ip                                  |
      | target-group-attributes | deregistration_delay.timeout_seconds=30 |
    Then the Service "shop/edge" reports FailedDeployModel
    And the denied actions are: elasticloadbalancing:ModifyTargetGroupAttributes
    And the account holds 0 load balancers and 1 target group
    When the controller's role is granted "elasticloadbalancing:ModifyTargetGroupAttributes"
    And the controller tries again
    Then the Service "shop/edge" reports SuccessfullyReconciled
    And every target group has the attribute "deregistration_delay.timeout_seconds=30"
