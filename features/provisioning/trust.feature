@provisioning
Feature: Assuming the role
  The controller runs as the ServiceAccount kube-system/aws-load-balancer-controller.

  Background:
    Given load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"

  # https://github.com/alphagov/govuk-infrastructure/pull/441
  @incident
  Scenario: the trust policy names another namespace, so a complete policy is of no use
    Given the controller's role trusts the ServiceAccount "cluster-services/aws-load-balancer-controller"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports FailedBuildModel saying "Not authorized to perform sts:AssumeRoleWithWebIdentity"
    And every call of the controller is refused

  @incident
  Scenario: the trust policy names the controller's namespace
    Given the controller's role trusts the ServiceAccount "kube-system/aws-load-balancer-controller"
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports SuccessfullyReconciled

  Scenario Outline: a star in the subject needs StringLike
    Given the controller's role has the trust policy:
      """json
      {
        "Version": "2012-10-17",
        "Statement": {
          "Effect": "Allow",
          "Principal": {"Federated": "arn:aws:iam::123456789012:oidc-provider/{{issuer}}"},
          "Action": "sts:AssumeRoleWithWebIdentity",
          "Condition": {"<operator>": {"{{issuer}}:sub": "system:serviceaccount:kube-system:*"}}
        }
      }
      """
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports <event>

    Examples:
      | operator     | event                  |
      | StringLike   | SuccessfullyReconciled |
      | StringEquals | FailedBuildModel       |

  Scenario Outline: EKS Pod Identity needs sts:TagSession too
    Given the controller gets its credentials through EKS Pod Identity
    And the controller's role has the trust policy:
      """json
      {
        "Version": "2012-10-17",
        "Statement": {"Effect": "Allow", "Principal": {"Service": "pods.eks.amazonaws.com"}, "Action": [<actions>]}
      }
      """
    When I apply "manifests/public-ingress.yaml"
    Then the Ingress "shop/web" reports <event>

    Examples:
      | actions                            | event                  |
      | "sts:AssumeRole", "sts:TagSession" | SuccessfullyReconciled |
      | "sts:AssumeRole"                   | FailedBuildModel       |
