apiVersion: v1
kind: List
items:
- apiVersion: eksctl.io/v1alpha5
  kind: ClusterConfig
  iam:
    serviceAccounts:
    - &a {metadata: {name: a}, attachPolicy: {Statement: [{Effect: Deny, NotAction: "s3:*", Resource: "*"}]}}
    - {<<: *a, wellKnownPolicies: {autoScaler: yes}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
spec: {additionalPolicies: {node: '[{"Effect": "Allow", "Action": "*", "Resource": "*"}]'}}
---
apiVersion: iam.services.k8s.aws/v1alpha1
kind: Role
spec: {name: r, policyRefs: [{from: {name: p}}]}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
spec:
  resources:
  - base: {apiVersion: iam.aws.upbound.io/v1, kind: RolePolicy, spec: {forProvider: {roleSelector: {matchLabels: {a: b}}}}}
    patches:
    - toFieldPath: spec.forProvider.policy
      combine: {string: {fmt: '{"Statement": {"Effect": "Allow", "Action": "s3:%s", "Resource": %q}}'}}
