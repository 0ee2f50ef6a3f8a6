@provisioning
Feature: Checking a controller before it ships
  `seatrial check` simulates the routine life of each workload, and shows every gap in one run.

  @incident
  Scenario: all four gaps of the kOps 1.20 role show at once, and the proposed statements close them
    Given the nodes' security group is tagged "KubernetesCluster=demo"
    And load balancer controller 2.1.2 runs with the policy "policies/like-kops-1.20.json"
    And the controller has the flags "--enable-waf=false --enable-wafv2=false --enable-shield=false"
    When I check "manifests/https-ingress.yaml"
    Then the check's error findings name the actions: acm:ListCertificates, acm:DescribeCertificate, elasticloadbalancing:ModifyRule, elasticloadbalancing:DeleteRule
    When the controller's role gains the policy "policies/certificates-and-rule-edits.json"
    And I check "manifests/https-ingress.yaml"
    Then the check passes

  @incident
  Scenario Outline: the verdict on the 2.13 bump turns on the subnets' tags
    Given a VPC whose subnets carry <tags>
    And load balancer controller 2.13.4 runs with the policy "<policy>"
    When I check "manifests/public-ingress.yaml"
    Then the check <verdict>
    And the check's error findings name the actions: <errors>

    Examples:
      | tags        | policy                    | verdict        | errors                  |
      | no role tag | policies/before-2.13.json | fails          | ec2:DescribeRouteTables |
      | no role tag | policies/for-2.13.json    | passes cleanly | none                    |
      | role tags   | policies/before-2.13.json | passes         | none                    |

  Scenario: without word of the subnets it cannot tell
    Given load balancer controller 2.13.4 runs with the policy "policies/before-2.13.json"
    When I check "manifests/public-ingress.yaml"
    Then the check cannot tell
    And the check's unknown findings name the actions: ec2:DescribeRouteTables

  Scenario: nor can it where the verdict turns on a tag of the nodes' security group
    Given load balancer controller 2.1.2 runs with the policy "policies/like-kops-1.20.json"
    And the controller's role also has the policy "policies/certificates-and-rule-edits.json"
    And the controller has the flags "--enable-waf=false --enable-wafv2=false --enable-shield=false"
    When I check "manifests/public-ingress.yaml"
    Then the check cannot tell
    And the check's unknown findings name the actions: ec2:AuthorizeSecurityGroupIngress, ec2:RevokeSecurityGroupIngress

  Scenario Outline: one policy serves every release up to the newest known
    Given load balancer controller <release> runs with the policy "policies/for-2.13.json"
    When I check "<manifest>"
    Then the check <verdict>

    Examples:
      | release | manifest                      | verdict        |
      | 2.0.0   | manifests/public-ingress.yaml | passes cleanly |
      | 2.4.7   | manifests/nlb-service.yaml    | passes cleanly |
      | 2.8.1   | manifests/https-ingress.yaml  | passes cleanly |
      | 2.17.1  | manifests/nlb-service.yaml    | passes cleanly |
      | 3.5.0   | manifests/https-ingress.yaml  | passes cleanly |
      | 3.99.0  | manifests/public-ingress.yaml | cannot tell    |

  Rule: A finding's severity is what the controller makes of it

    Background:
      Given load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"

    Scenario: tag-on-create is an error
      Given the controller's policy lacks the statement "TagOnCreate"
      When I check "manifests/public-ingress.yaml"
      Then the check reports an error "iam-tag-on-create" that mentions "elasticloadbalancing:AddTags"

    Scenario Outline: a denial that is <why> is a warning
      Given the controller's policy lacks "<action>"
      When I check "manifests/public-ingress.yaml"
      Then the check passes
      And the check's warning findings name the actions: <action>

      Examples:
        | why                   | action                       |
        | tolerated             | shield:GetSubscriptionState  |
        | only documented       | ec2:DescribeInternetGateways |
        | only in some accounts | ec2:GetSecurityGroupsForVpc  |

    Scenario: an allow list that is ignored is an error
      When I check "manifests/public-ingress.yaml" with the annotations:
        | security-groups | sg-0123456789abcdef0 |
        | inbound-cidrs   | 192.0.2.0/24         |
      Then the check reports an error "ignored-allow-list" that mentions "inbound-cidrs"

    Scenario Outline: an annotation that <fault> is a warning
      When I check "manifests/public-ingress.yaml" with the annotation "<annotation>"
      Then the check passes
      And the check reports a warning "ignored-setting" that mentions "<text>"

      Examples:
        | fault                      | annotation          | text             |
        | is misspelt                | healthcheck-pth=/up | healthcheck-path |
        | comes with a later release | wafv2-acl-name=edge | 2.14.0           |

    Scenario: a Gateway whose class is not in the files may be the controller's
      When I check:
        """yaml
        apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: {name: web, namespace: shop}
        spec: {gatewayClassName: alb, listeners: [{name: http, port: 80, protocol: HTTP}]}
        """
      Then the check cannot tell
      And the check reports an unknown "unknown-class" that mentions "GatewayClass"

    Scenario Outline: ARNs of the commercial partition match nothing in <region>
      Given the check is for the region "<region>"
      When I check "manifests/public-ingress.yaml"
      Then the check reports an error "wrong-partition" that mentions "<partition>"

      Examples:
        | region        | partition  |
        | us-gov-west-1 | aws-us-gov |
        | cn-north-1    | aws-cn     |

    @incident
    Scenario: a trust policy for another namespace is an error that names both subjects
      Given the controller's role trusts the ServiceAccount "cluster-services/aws-load-balancer-controller"
      When I check:
        """yaml
        apiVersion: v1
        kind: ServiceAccount
        metadata: {name: aws-load-balancer-controller, namespace: kube-system}
        """
      Then the check reports an error "trust-denied" that mentions "system:serviceaccount:cluster-services:"
      And the check reports an error "trust-denied" that mentions "system:serviceaccount:kube-system:"

    Scenario: a trust policy that any ServiceAccount satisfies is a warning
      Given the controller's role has the trust policy:
        """json
        {
          "Version": "2012-10-17",
          "Statement": {
            "Effect": "Allow",
            "Principal": {"Federated": "arn:aws:iam::123456789012:oidc-provider/{{issuer}}"},
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": {"StringEquals": {"{{issuer}}:aud": "sts.amazonaws.com"}}
          }
        }
        """
      When I check "manifests/public-ingress.yaml"
      Then the check passes
      And the check reports a warning "trust-open" that mentions "ServiceAccount"

    Scenario: without workloads a table says which features the policy allows
      Given the controller's policy lacks "acm:ListCertificates"
      When I check the controller without workloads
      Then the check passes
      And the check's table says of "IP targets": works
      And the check's table says of "certificate discovery": needs acm:ListCertificates
