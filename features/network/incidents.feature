@network
Feature: Allow lists that locked people out, or kept nobody out

  Rule: On GCE, nodes that go through the public load balancer are strangers
    https://github.com/kubernetes/kops/issues/16127

    Background:
      Given a kOps cluster on gce whose spec has:
        """yaml
        kubernetesApiAccess: [198.51.100.0/24]
        api: {loadBalancer: {type: Public}}
        """

    Scenario: a node that arrives from its public address is locked out
      Then a client at 203.0.113.9 does not reach api

    Scenario: through the internal load balancer its tag lets it in
      Then the GCE firewall lets the role node reach the role control-plane on tcp:443 inside the network

  Rule: A range that is taken off a list must be closed
    https://github.com/kubernetes/kops/issues/7125 was this on OpenStack, and issue 145 on AWS.

    Background:
      Given a kOps cluster on aws whose spec has:
        """yaml
        sshAccess: [192.0.2.0/24, 203.0.113.0/24]
        kubernetesApiAccess: [192.0.2.0/24, 203.0.113.0/24]
        """
      When kOps' rules are applied directly
      And these fields of the cluster's spec are replaced:
        """yaml
        sshAccess: [192.0.2.0/24]
        kubernetesApiAccess: [192.0.2.0/24]
        """

    Scenario: until its rules are deleted, the dropped range still gets in
      Then the addresses newly shut out are: api (443) from 203.0.113.0/24; ssh (22) from 203.0.113.0/24
      But a client at 203.0.113.9 gets through the security group "masters.shop.example.com" on port 22

    Scenario: the update deletes them
      When kOps' rules are applied directly
      Then a client at 203.0.113.9 does not get through the security group "masters.shop.example.com" on port 22
      And a client at 203.0.113.9 does not get through the security group "masters.shop.example.com" on port 443
      And a client at 203.0.113.9 does not get through the security group "nodes.shop.example.com" on port 22
      But a client at 192.0.2.9 gets through the security group "masters.shop.example.com" on port 443

  Rule: With the Route strategy, the list belongs on the public router
    It was ignored until https://github.com/openshift/hypershift/pull/6859, and then stayed in force when it was
    emptied, until https://github.com/openshift/hypershift/pull/7425.

    Background:
      Given the management cluster serves "network/crds/hostedclusters-v1beta1.yaml"
      And the management cluster serves "network/crds/hostedcontrolplanes.yaml"
      And the cluster described in "network/hosted-cluster.yaml"
      When HyperShift reconciles it

    Scenario: the public router carries the list, and the private one does not
      Then the control plane has exactly these Services:
        | name           | type         | port | source ranges   |
        | kube-apiserver | ClusterIP    | 6443 | none            |
        | private-router | LoadBalancer | 443  | none            |
        | router         | LoadBalancer | 443  | 198.51.100.0/24 |
      And a client at 203.0.113.9 does not reach api

    Scenario: on IBMCloud there is no such router, so the list is still ignored
      When these fields of the cluster's spec are replaced:
        """yaml
        platform: {type: IBMCloud}
        """
      And HyperShift reconciles it
      Then the control plane's Services with source ranges are: none
      And a client at 203.0.113.9 reaches api
      And the findings on the allow lists are: error ignored-allow-list, warning api-open-to-world

    Scenario: removing the list clears it from the router
      When these fields of the cluster's spec are replaced:
        """yaml
        networking: null
        """
      And HyperShift reconciles it
      Then the control plane's Services with source ranges are: none
      And a client at 203.0.113.9 reaches api

  Rule: Only a load balancer may have source ranges
    https://github.com/openshift/hypershift/pull/7298

    Background:
      Given the management cluster serves "network/crds/hostedcontrolplanes.yaml"

    Scenario Outline: the first version put them on any API Service, which Kubernetes refuses
      Given the management cluster serves "network/crds/hostedclusters-v1alpha1.yaml"
      And a v1alpha1 HostedCluster whose spec has:
        """yaml
        platform: {type: AWS, aws: {endpointAccess: <access>}}
        networking: {apiServer: {allowedCIDRBlocks: [198.51.100.0/24]}}
        services: [{service: APIServer, servicePublishingStrategy: {type: <strategy>}}]
        """
      Then HyperShift fails to reconcile it, with "may only be used when `type` is 'LoadBalancer'"
      And the findings on the allow lists are: error invalid-service

      Examples:
        | access  | strategy     |
        | Public  | NodePort     |
        | Public  | Route        |
        | Private | LoadBalancer |

    Scenario: today the field is left unset
      Given the management cluster serves "network/crds/hostedclusters-v1beta1.yaml"
      And a v1beta1 HostedCluster whose spec has:
        """yaml
        platform: {type: AWS, aws: {endpointAccess: Public}}
        networking: {apiServer: {allowedCIDRBlocks: [198.51.100.0/24]}}
        services: [{service: APIServer, servicePublishingStrategy: {type: NodePort}}]
        """
      When HyperShift reconciles it
      Then the control plane has exactly these Services:
        | name           | type     | port | source ranges |
        | kube-apiserver | NodePort | 6443 | none          |
