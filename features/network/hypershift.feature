@network
Feature: HyperShift's allow list
  Every object is written to the management cluster, and every Service is read back from it.

  Rule: v1alpha1 behaves as the commit that added the list

    Background:
      Given the management cluster serves "network/crds/hostedclusters-v1alpha1.yaml"
      And the management cluster serves "network/crds/hostedcontrolplanes.yaml"
      And a v1alpha1 HostedCluster whose spec has:
        """yaml
        platform: {type: AWS, aws: {endpointAccess: PublicAndPrivate}}
        networking: {apiServer: {port: 1234, allowedCIDRBlocks: [198.51.100.0/24]}}
        services:
          - service: APIServer
            servicePublishingStrategy: {type: LoadBalancer, loadBalancer: {hostname: api.shop.example.com}}
        """
      When HyperShift reconciles it

    Scenario: the public Service gets the list, and the private one does not
      Then the HostedControlPlane has in spec.apiAllowedCIDRBlocks: 198.51.100.0/24
      And the control plane has exactly these Services:
        | name                   | type         | port | source ranges   |
        | kube-apiserver         | LoadBalancer | 1234 | 198.51.100.0/24 |
        | kube-apiserver-private | LoadBalancer | 6443 | none            |
      And the control plane's Service "kube-apiserver" has exactly these annotations:
        | annotation                                        | value                |
        | service.beta.kubernetes.io/aws-load-balancer-type | nlb                  |
        | external-dns.alpha.kubernetes.io/hostname         | api.shop.example.com |
      And the control plane's Service "kube-apiserver-private" has exactly these annotations:
        | annotation                                            | value |
        | service.beta.kubernetes.io/aws-load-balancer-type     | nlb   |
        | service.beta.kubernetes.io/aws-load-balancer-internal | true  |

    Scenario Outline: the list is updated and emptied, but stays when its whole block is removed
      When these fields of the cluster's spec are replaced:
        """yaml
        networking: <networking>
        """
      And HyperShift reconciles it
      Then the control plane has exactly these Services:
        | name                   | type         | port | source ranges |
        | kube-apiserver         | LoadBalancer | 1234 | <ranges>      |
        | kube-apiserver-private | LoadBalancer | 6443 | none          |
      And the cluster's exposure is now <relation>

      Examples:
        | networking                                                   | ranges          | relation     |
        | {apiServer: {port: 1234, allowedCIDRBlocks: [192.0.2.0/24]}} | 192.0.2.0/24    | incomparable |
        | {apiServer: {port: 1234, allowedCIDRBlocks: []}}             | none            | wider        |
        | null                                                         | 198.51.100.0/24 | unknown      |

    Scenario: IPv6 is refused
      When these fields of the cluster's spec are replaced:
        """yaml
        networking: {apiServer: {allowedCIDRBlocks: ["2001:db8::/32"]}}
        """
      Then HyperShift fails to reconcile it, with "spec.networking.apiServer.allowedCIDRBlocks"
      And the findings on the allow lists are: error invalid-cidr

  Rule: v1beta1 behaves as HyperShift does today

    Background:
      Given the management cluster serves "network/crds/hostedclusters-v1beta1.yaml"
      And the management cluster serves "network/crds/hostedcontrolplanes.yaml"

    Scenario Outline: only a public load balancer gets the list, and a list that nothing gets is an error
      Given a v1beta1 HostedCluster whose spec has:
        """yaml
        platform: {<platform>}
        networking: {apiServer: {allowedCIDRBlocks: [198.51.100.0/24]}}
        services:
          - {service: APIServer, servicePublishingStrategy: {type: <strategy>, route: {hostname: "<host>"}}}
        """
      When HyperShift reconciles it
      Then the HostedControlPlane has in spec.networking.apiServer.allowedCIDRBlocks: 198.51.100.0/24
      And the control plane's Services with source ranges are: <filtered>
      And a client at 198.51.100.9 <listed> api
      And a client at 203.0.113.9 <stranger> api
      And the findings on the allow lists are: <findings>

      Examples: enforced
        | platform                                           | strategy     | host    | filtered         | listed  | stranger       | findings |
        | type: AWS, aws: {endpointAccess: Public}           | LoadBalancer |         | kube-apiserver   | reaches | does not reach | none     |
        | type: AWS, aws: {endpointAccess: PublicAndPrivate} | LoadBalancer |         | kube-apiserver   | reaches | does not reach | none     |
        | type: AWS, aws: {endpointAccess: Public}           | Route        | api.dev | router           | reaches | does not reach | none     |
        | type: GCP, gcp: {endpointAccess: PublicAndPrivate} | Route        | api.dev | router           | reaches | does not reach | none     |
        | type: Azure, azure: {topology: PublicAndPrivate}   | LoadBalancer |         | kube-apiserverlb | reaches | does not reach | none     |
        | type: IBMCloud                                     | LoadBalancer |         | kube-apiserver   | reaches | does not reach | none     |
        | type: KubeVirt                                     | Route        | api.dev | router           | reaches | does not reach | none     |

      Examples: enforced on ARO, by the shared HAProxy
        | platform                                                                                            | strategy | host    | filtered | listed  | stranger       | findings |
        | type: Azure, azure: {azureAuthenticationConfig: {azureAuthenticationConfigType: ManagedIdentities}} | Route    | api.dev | none     | reaches | does not reach | none     |

      Examples: ignored, and open to all
        | platform       | strategy | host    | filtered | listed  | stranger | findings                                            |
        | type: IBMCloud | Route    | api.dev | none     | reaches | reaches  | error ignored-allow-list, warning api-open-to-world |
        | type: Agent    | NodePort |         | none     | reaches | reaches  | error ignored-allow-list, warning api-open-to-world |

      Examples: ignored, on a Route that HyperShift will not create without a hostname
        | platform  | strategy | host | filtered | listed    | stranger  | findings                                           |
        | type: AWS | Route    |      | none     | may reach | may reach | error ignored-allow-list, warning invalid-strategy |

      Examples: ignored, and private
        | platform                                  | strategy     | host    | filtered | listed         | stranger       | findings                 |
        | type: AWS, aws: {endpointAccess: Private} | LoadBalancer |         | none     | does not reach | does not reach | error ignored-allow-list |
        | type: GCP, gcp: {endpointAccess: Private} | Route        | api.dev | none     | does not reach | does not reach | error ignored-allow-list |

    Scenario: a value that only the Service refuses leaves the earlier ranges in force
      Given the cluster described in "network/hosted-cluster.yaml"
      When HyperShift reconciles it
      And these fields of the cluster's spec are replaced:
        """yaml
        networking: {apiServer: {allowedCIDRBlocks: [192.0.2.0/33]}}
        """
      Then HyperShift fails to reconcile it, with "spec.LoadBalancerSourceRanges"
      And the control plane has exactly these Services:
        | name           | type         | port | source ranges   |
        | kube-apiserver | ClusterIP    | 6443 | none            |
        | private-router | LoadBalancer | 443  | none            |
        | router         | LoadBalancer | 443  | 198.51.100.0/24 |

    Scenario: going private stalls while the Service still has its ranges
      Given a v1beta1 HostedCluster whose spec has:
        """yaml
        platform: {type: AWS, aws: {endpointAccess: PublicAndPrivate}}
        networking: {apiServer: {allowedCIDRBlocks: [198.51.100.0/24]}}
        services: [{service: APIServer, servicePublishingStrategy: {type: LoadBalancer}}]
        """
      When HyperShift reconciles it
      And these fields of the cluster's spec are replaced:
        """yaml
        platform: {type: AWS, aws: {endpointAccess: Private}}
        networking: null
        """
      Then HyperShift fails to reconcile it, with "may only be used when `type` is 'LoadBalancer'"
      And the control plane's Services with source ranges are: kube-apiserver
      And the cluster's exposure is now unknown

    Scenario: another strategy cannot publish the API
      Given a v1beta1 HostedCluster whose spec has:
        """yaml
        platform: {type: AWS}
        services: [{service: APIServer, servicePublishingStrategy: {type: S3}}]
        """
      Then HyperShift fails to reconcile it, with "invalid publishing strategy for Kube API server service: S3"

    Scenario: the list goes all the way to the security group of the load balancer
      HyperShift leaves this Service to the cloud provider. The load balancer controller claims it only with its
      class, and makes it public only with the scheme, so the management cluster has to add both.

      Given load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"
      And the management cluster gives the Service "kube-apiserver" the class "service.k8s.aws/nlb" and the scheme "internet-facing"
      And a v1beta1 HostedCluster whose spec has:
        """yaml
        platform: {type: AWS, aws: {endpointAccess: Public}}
        networking: {apiServer: {allowedCIDRBlocks: [198.51.100.0/24]}}
        services: [{service: APIServer, servicePublishingStrategy: {type: LoadBalancer}}]
        """
      When HyperShift reconciles it
      Then a client at 198.51.100.9 gets through to the internet-facing load balancer on port 6443
      And a client at 203.0.113.9 does not get through to the internet-facing load balancer on port 6443
      When these fields of the cluster's spec are replaced:
        """yaml
        networking: {apiServer: {allowedCIDRBlocks: [203.0.113.0/24]}}
        """
      And HyperShift reconciles it
      Then a client at 198.51.100.9 does not get through to the internet-facing load balancer on port 6443
      And a client at 203.0.113.9 gets through to the internet-facing load balancer on port 6443
      When these fields of the cluster's spec are replaced:
        """yaml
        networking: null
        """
      And HyperShift reconciles it
      Then a client at 192.0.2.9 gets through to the internet-facing load balancer on port 6443
