@rbac
Feature: What a rule allows
  One rule must match the verb, the API group, the resource and the name together.

  Scenario Outline: a resource and its subresources are granted apart
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: reader, namespace: shop}
      rules:
        - {verbs: [get], apiGroups: [""], resources: ["<resource>"]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: reader, namespace: shop}
      roleRef: {kind: Role, name: reader}
      subjects: [{kind: User, name: alice}]
      """
    Then user "alice" <pod> get "pods/web" in namespace "shop"
    And user "alice" <log> get "pods/web/log" in namespace "shop"

    Examples:
      | resource | pod    | log    |
      | pods     | can    | cannot |
      | pods/log | cannot | can    |
      | *        | can    | can    |
      | */log    | cannot | can    |
      | pods/*   | cannot | cannot |
      | */*      | cannot | cannot |

  Scenario Outline: a name is matched as it is written
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: reader, namespace: shop}
      rules:
        - {verbs: [get, list], apiGroups: [""], resources: [secrets], resourceNames: ["<name>"]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: reader, namespace: shop}
      roleRef: {kind: Role, name: reader}
      subjects: [{kind: User, name: alice}]
      """
    Then user "alice" <one> get "secrets/tls" in namespace "shop"
    And user "alice" <all> list "secrets" in namespace "shop"

    Examples:
      | name | one    | all    |
      | tls  | can    | cannot |
      | *    | cannot | cannot |
      |      | cannot | can    |

  Scenario: a URL is matched by its start only when the rule ends in a star
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: scraper}
      rules:
        - {verbs: [get], nonResourceURLs: ["/metrics/*"]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: scraper}
      roleRef: {kind: ClusterRole, name: scraper}
      subjects: [{kind: User, name: alice}]
      """
    Then user "alice" can get "/metrics/slis" at the cluster scope
    But user "alice" cannot get "/metrics" at the cluster scope

  Scenario: a role labelled into view widens edit and admin too
    Given the cluster has these roles and bindings:
      """yaml
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata:
        name: view-widgets
        labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
      rules:
        - {verbs: [list], apiGroups: [example.com], resources: [widgets]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: owner, namespace: shop}
      roleRef: {kind: ClusterRole, name: admin}
      subjects: [{kind: User, name: alice}]
      """
    Then user "alice" can list "widgets.example.com" in namespace "shop"
    But user "alice" cannot delete "widgets.example.com" in namespace "shop"
