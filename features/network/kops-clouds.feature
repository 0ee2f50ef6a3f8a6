@network
Feature: kOps keeps the same promises on GCE and on AWS

  Rule: The promises

    Scenario Outline: each list opens its own target, to its own addresses
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        sshAccess: [192.0.2.0/24]
        kubernetesApiAccess: [198.51.100.0/24, "2001:db8::/32"]
        nodePortAccess: [203.0.113.0/24]
        api: <api>
        """
      And the kOps cluster has an instance group with the role <role>
      Then a client at 192.0.2.9 reaches ssh
      And a client at 192.0.2.9 does not reach api
      And a client at 198.51.100.9 reaches api
      And a client at 2001:db8::9 reaches api
      And a client at 198.51.100.9 does not reach nodeport
      And a client at 203.0.113.9 reaches nodeport
      And a client at 203.0.113.9 does not reach ssh
      And the findings on the allow lists are: none

      Examples:
        | cloud | api                | role    |
        | gce   | {dns: {}}          | Node    |
        | aws   | {dns: {}}          | Node    |
        | gce   | {loadBalancer: {}} | Bastion |
        | aws   | {loadBalancer: {}} | Bastion |

    Scenario Outline: empty lists let nobody in, and draw kOps' two warnings
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        sshAccess: []
        """
      Then a client at 203.0.113.9 does not reach ssh
      And a client at 203.0.113.9 does not reach api
      And the findings on the allow lists are: warning empty-allow-list, warning empty-allow-list

      Examples:
        | cloud |
        | gce   |
        | aws   |

    Scenario Outline: the whole world draws a warning, however it is written
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        sshAccess: [0.0.0.0/1, 128.0.0.0/1]
        kubernetesApiAccess: ["::/0"]
        """
      Then the findings on the allow lists are: warning ssh-open-to-world, warning api-open-to-world

      Examples:
        | cloud |
        | gce   |
        | aws   |

    Scenario Outline: exposure is compared as sets of addresses
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        sshAccess: [192.0.2.0/24]
        """
      When these fields of the cluster's spec are replaced:
        """yaml
        sshAccess: [192.0.2.128/25, 192.0.2.0/25]
        """
      Then the cluster's exposure is now equal
      When these fields of the cluster's spec are replaced:
        """yaml
        sshAccess: [192.0.2.0/23]
        """
      Then the cluster's exposure is now wider
      And the addresses newly let in are: ssh (22) from 192.0.3.0/24

      Examples:
        | cloud |
        | gce   |
        | aws   |

  Rule: Where they differ

    Scenario Outline: only GCE opens kops-controller and Cilium's etcd to the API list
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        kubernetesApiAccess: [198.51.100.0/24]
        api: {loadBalancer: {}}
        topology: {dns: {type: None}}
        networking: {cilium: {etcdManaged: true}}
        etcdClusters: [{name: main}, {name: cilium}]
        """
      Then a client at 198.51.100.9 <reaches> kops-controller
      And a client at 198.51.100.9 <reaches> cilium-etcd

      Examples:
        | cloud | reaches        |
        | gce   | reaches        |
        | aws   | does not reach |

    Scenario Outline: only AWS lets the bastion's subnet in
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        sshAccess: [192.0.2.0/24]
        subnets: [{name: utility, type: Utility, cidr: 10.0.4.0/22}]
        """
      And the kOps cluster has an instance group with the role Bastion
      Then a client at 10.0.4.9 <reaches> ssh

      Examples:
        | cloud | reaches        |
        | gce   | does not reach |
        | aws   | reaches        |

    Scenario Outline: only on GCE can a public VM be reached past an internal load balancer
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        kubernetesApiAccess: [0.0.0.0/0]
        api: {loadBalancer: {type: Internal}}
        subnets: [{name: main, type: Public}]
        """
      Then a client at 203.0.113.9 <reaches> api

      Examples:
        | cloud | reaches        |
        | gce   | reaches        |
        | aws   | does not reach |

    Scenario Outline: only AWS takes a prefix list, and only GCE an entry twice
      Given a kOps cluster on <cloud> whose spec has:
        """yaml
        sshAccess: [<entries>]
        kubernetesApiAccess: [198.51.100.0/24]
        """
      Then the findings on the allow lists are: <findings>

      Examples:
        | cloud | entries                    | findings             |
        | gce   | pl-0a1b2c3d                | error invalid-cidr   |
        | aws   | pl-0a1b2c3d                | none                 |
        | gce   | 192.0.2.0/24, 192.0.2.0/24 | none                 |
        | aws   | 192.0.2.0/24, 192.0.2.0/24 | error duplicate-rule |

    Scenario: who is in a prefix list cannot be told
      Given a kOps cluster on aws whose spec has:
        """yaml
        sshAccess: [pl-0a1b2c3d]
        """
      Then a client at 203.0.113.9 may reach ssh
