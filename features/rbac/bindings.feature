@rbac
Feature: Whom a binding reaches, and where

  Scenario: a RoleBinding to cluster-admin stops at its namespace
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: owner, namespace: shop}
      roleRef: {kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: User, name: alice}]
      """
    Then user "alice" can delete "secrets/tls" in namespace "shop"
    And user "alice" can get "namespaces/shop" at the cluster scope
    But user "alice" cannot list "secrets" in namespace "bank"
    And user "alice" cannot get "/metrics" at the cluster scope
    When user "alice" lists "nodes" at the cluster scope
    Then the request is refused with 403:
      """
      nodes is forbidden: User "alice" cannot list resource "nodes" in API group "" at the cluster scope
      """

  Scenario: a ServiceAccount without a namespace is the one beside the binding
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: web, namespace: shop}
      roleRef: {kind: ClusterRole, name: view}
      subjects: [{kind: ServiceAccount, name: web}]
      """
    Then ServiceAccount "shop/web" can list "pods" in namespace "shop"
    But ServiceAccount "default/web" cannot list "pods" in namespace "shop"

  Scenario: a ServiceAccount is in the group of its namespace
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: builders, namespace: shop}
      roleRef: {kind: ClusterRole, name: view}
      subjects: [{kind: Group, name: "system:serviceaccounts:ci"}]
      """
    Then ServiceAccount "ci/runner" can list "pods" in namespace "shop"
    But ServiceAccount "shop/runner" cannot list "pods" in namespace "shop"

  Scenario: a binding to a missing role is stored, and grants nothing
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: reader, namespace: shop}
      roleRef: {kind: ClusterRole, name: reader}
      subjects: [{kind: User, name: alice}]
      """
    When user "alice" lists "pods" in namespace "shop"
    Then the request is refused with 403:
      """
      User "alice" cannot list resource "pods" in API group "" in the namespace "shop":
      RBAC: clusterrole.rbac.authorization.k8s.io "reader" not found
      """

  Scenario: system:masters needs no binding
    When user "alice" in group "system:masters" lists "secrets" at the cluster scope
    Then the request is authorized

  Scenario: a caller without credentials is system:anonymous
    When an anonymous user creates:
      """yaml
      apiVersion: v1
      kind: ServiceAccount
      metadata: {name: deployer, namespace: shop}
      """
    Then the request is refused with 403:
      """
      serviceaccounts is forbidden: User "system:anonymous" cannot create resource "serviceaccounts"
      in API group "" in the namespace "shop"
      """

  Scenario: the role of a binding cannot be changed
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: team, namespace: shop}
      roleRef: {kind: ClusterRole, name: view}
      subjects: [{kind: User, name: alice}]
      """
    When the administrator applies:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: team, namespace: shop}
      roleRef: {kind: ClusterRole, name: edit}
      subjects: [{kind: User, name: alice}]
      """
    Then the request is refused with 422:
      """
      cannot change roleRef
      """

  Scenario: a ClusterRoleBinding must name a ServiceAccount's namespace
    When the administrator creates:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: web}
      roleRef: {kind: ClusterRole, name: view}
      subjects: [{kind: ServiceAccount, name: web}]
      """
    Then the request is refused with 422:
      """
      ClusterRoleBinding.rbac.authorization.k8s.io "web" is invalid: subjects[0].namespace: Required value
      """
