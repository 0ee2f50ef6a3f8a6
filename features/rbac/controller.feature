@rbac
Feature: The load balancer controller acts as its ServiceAccount
  From v2.4.1 its ClusterRole covers no Secret, so OIDC needs a Role beside the Ingress.
  https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/2906

  Background:
    Given the cluster has the roles and bindings "rbac/controller.yaml"
    And the administrator creates:
      """yaml
      apiVersion: v1
      kind: Secret
      metadata: {name: oidc-client, namespace: shop}
      data: {clientID: ZXhhbXBsZQ==, clientSecret: ZXhhbXBsZQ==}
      """
    And a certificate "admin" for "admin.example.com"
    And load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"
    And the controller acts as the ServiceAccount "kube-system/aws-load-balancer-controller"

  Scenario: IAM allows everything, and RBAC refuses the Secret
    When I apply "rbac/oidc-ingress.yaml"
    Then the Ingress "shop/admin" reports FailedBuildModel saying "cannot get resource"
    And the denied actions are: none
    And ServiceAccount "kube-system/aws-load-balancer-controller" cannot get "secrets/oidc-client" in namespace "shop"

  Scenario: a Role for that one Secret mends it
    When I apply "rbac/oidc-ingress.yaml"
    And the cluster has the roles and bindings "rbac/oidc-secret-reader.yaml"
    And the controller tries again
    Then the Ingress "shop/admin" reports SuccessfullyReconciled
    But ServiceAccount "kube-system/aws-load-balancer-controller" cannot list "secrets" in namespace "shop"
