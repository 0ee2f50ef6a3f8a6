@rbac
Feature: Nobody hands out a right that they do not hold

  Background:
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: deployer, namespace: shop}
      rules:
        - {verbs: [create], apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings]}
        - {verbs: [get], apiGroups: [""], resources: [pods]}
        - {verbs: [list], apiGroups: [""], resources: [pods]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: deployer, namespace: shop}
      roleRef: {kind: Role, name: deployer}
      subjects: [{kind: User, name: alice}]
      """

  Scenario: rights from several rules add up
    When user "alice" creates:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: reader, namespace: shop}
      rules:
        - {verbs: [get, list], apiGroups: [""], resources: [pods]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: reader, namespace: shop}
      roleRef: {kind: Role, name: reader}
      subjects: [{kind: User, name: bob}]
      """
    Then the request is authorized
    And user "bob" can list "pods" in namespace "shop"

  Scenario: a role with more rights is refused
    When user "alice" creates:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: snoop, namespace: shop}
      rules:
        - {verbs: [get, list], apiGroups: [""], resources: [secrets]}
      """
    Then the request is refused with 403:
      """
      roles.rbac.authorization.k8s.io "snoop" is forbidden: user "alice" (groups=["system:authenticated"])
      is attempting to grant RBAC permissions not currently held:
      {APIGroups:[""], Resources:["secrets"], Verbs:["get" "list"]}
      """

  Scenario: escalate lets the role be written, but not bound
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: escalator, namespace: shop}
      rules:
        - {verbs: [escalate], apiGroups: [rbac.authorization.k8s.io], resources: [roles]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: escalator, namespace: shop}
      roleRef: {kind: Role, name: escalator}
      subjects: [{kind: User, name: alice}]
      """
    When user "alice" creates:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: snoop, namespace: shop}
      rules:
        - {verbs: [get, list], apiGroups: [""], resources: [secrets]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: snoop, namespace: shop}
      roleRef: {kind: Role, name: snoop}
      subjects: [{kind: User, name: alice}]
      """
    Then the request is refused with 403:
      """
      rolebindings.rbac.authorization.k8s.io "snoop" is forbidden: user "alice"
      """

  Scenario Outline: bind can be limited to one role
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: binder, namespace: shop}
      rules:
        - {verbs: [bind], apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [view]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: binder, namespace: shop}
      roleRef: {kind: Role, name: binder}
      subjects: [{kind: User, name: alice}]
      """
    When user "alice" creates:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: guest, namespace: shop}
      roleRef: {kind: ClusterRole, name: <role>}
      subjects: [{kind: User, name: bob}]
      """
    Then user "bob" <then> list "services" in namespace "shop"

    Examples:
      | role | then   |
      | view | can    |
      | edit | cannot |
