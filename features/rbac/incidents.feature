@rbac
Feature: Roles that looked right and were not

  Rule: A create that is limited by name refuses every POST
    https://github.com/kubernetes/kubectl/issues/779

    Background:
      Given the cluster has these roles and bindings:
        """yaml
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: writer, namespace: shop}
        rules:
          - {verbs: [create, patch], apiGroups: [""], resources: [configmaps], resourceNames: [state]}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: writer, namespace: shop}
        roleRef: {kind: Role, name: writer}
        subjects: [{kind: User, name: alice}]
        """

    Scenario: the object with that very name is refused
      When user "alice" creates:
        """yaml
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: state, namespace: shop}
        """
      Then the request is refused with 403:
        """
        configmaps is forbidden: User "alice" cannot create resource "configmaps" in API group "" in the namespace "shop"
        """

    Scenario: create in a rule without names mends it
      Given the cluster has these roles and bindings:
        """yaml
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: writer, namespace: shop}
        rules:
          - {verbs: [create], apiGroups: [""], resources: [configmaps]}
          - {verbs: [patch], apiGroups: [""], resources: [configmaps], resourceNames: [state]}
        """
      When user "alice" creates:
        """yaml
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: state, namespace: shop}
        """
      Then the request is authorized

  Rule: A release that elects its leader with a Lease needs a rule for it
    https://github.com/bitnami/charts/issues/11192

    Scenario: the role from before the move is refused the Lease
      Given the cluster has the roles and bindings "rbac/edge-configmap-lock.yaml"
      When ServiceAccount "edge/proxy" gets "leases/proxy-leader" in namespace "edge"
      Then the request is refused with 403:
        """
        leases.coordination.k8s.io "proxy-leader" is forbidden: User "system:serviceaccount:edge:proxy"
        cannot get resource "leases" in API group "coordination.k8s.io" in the namespace "edge"
        """

    Scenario: the mended role gets that Lease and no other
      Given the cluster has the roles and bindings "rbac/edge-lease-lock.yaml"
      When ServiceAccount "edge/proxy" gets "leases/proxy-leader" in namespace "edge"
      Then the request is authorized
      And ServiceAccount "edge/proxy" can create "leases" in namespace "edge"
      But ServiceAccount "edge/proxy" cannot get "leases/other" in namespace "edge"

  Rule: A managed identity is a User, named by its object id
    https://github.com/Azure/kubelogin/issues/39

    Scenario Outline: the identity is bound as a <kind>
      Given the cluster has these roles and bindings:
        """yaml
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: pipeline, namespace: shop}
        roleRef: {kind: ClusterRole, name: view}
        subjects: [{kind: <kind>, name: 5f0c1a2e-7b3d-4c8e-9a61-2d4f6b8c0e13}]
        """
      Then user "5f0c1a2e-7b3d-4c8e-9a61-2d4f6b8c0e13" <then> list "pods" in namespace "shop"

      Examples:
        | kind  | then   |
        | Group | cannot |
        | User  | can    |
