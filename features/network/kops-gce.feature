@network
Feature: kOps' firewall on GCE

  Scenario: without a bastion or a load balancer, the lists apply to the VMs themselves
    The control plane is also targeted by its old tag, `master`. Each rule has an IPv6 twin. One with no entries is
    disabled and names the whole world, because GCE reads a rule without a source as open to all.

    Given the cluster described in "network/kops-gce.yaml"
    Then the GCE firewall has exactly these rules:
      | rule                           | from                          | to                    | allows                           |
      | ssh-external-to-master         | 192.0.2.0/24                  | control-plane, master | tcp:22                           |
      | ssh-external-to-master-ipv6    | ::/0 (disabled)               | control-plane, master | tcp:22                           |
      | ssh-external-to-node           | 192.0.2.0/24                  | node                  | tcp:22                           |
      | ssh-external-to-node-ipv6      | ::/0 (disabled)               | node                  | tcp:22                           |
      | nodeport-external-to-node      | 0.0.0.0/0 (disabled)          | node                  | tcp:30000-32767, udp:30000-32767 |
      | nodeport-external-to-node-ipv6 | ::/0 (disabled)               | node                  | tcp:30000-32767, udp:30000-32767 |
      | kubernetes-master-https        | 192.0.2.0/24, 198.51.100.0/25 | control-plane, master | tcp:443                          |
      | kubernetes-master-https-ipv6   | ::/0 (disabled)               | control-plane, master | tcp:443                          |
    And a client at 203.0.113.9 does not reach nodeport
    And a client at 2001:db8::9 does not reach ssh
    And the findings on the allow lists are: none

  Scenario: a bastion shuts the direct way to SSH
    Given the cluster described in "network/kops-gce.yaml"
    And the kOps cluster has an instance group with the role Bastion
    Then the GCE firewall has these rules:
      | rule                         | from            | to                    | allows |
      | ssh-external-to-bastion      | 192.0.2.0/24    | bastion               | tcp:22 |
      | ssh-external-to-bastion-ipv6 | ::/0 (disabled) | bastion               | tcp:22 |
      | bastion-to-master-ssh        | bastion         | control-plane, master | tcp:22 |
      | bastion-to-master-ssh-ipv6   | bastion         | control-plane, master | tcp:22 |
      | bastion-to-node-ssh          | bastion         | node                  | tcp:22 |
      | bastion-to-node-ssh-ipv6     | bastion         | node                  | tcp:22 |
    And the GCE firewall has no rule "ssh-external-to-master"
    And the GCE firewall has no rule "ssh-external-to-node"

  Scenario: NodePorts are opened over the API server's own range, and each family goes to its twin
    Given a kOps cluster on gce whose spec has:
      """yaml
      nodePortAccess: ["2001:db8::/32", 203.0.113.0/24]
      kubeAPIServer: {serviceNodePortRange: 28000-28999}
      """
    Then the GCE firewall has these rules:
      | rule                           | from           | to   | allows                           |
      | nodeport-external-to-node      | 203.0.113.0/24 | node | tcp:28000-28999, udp:28000-28999 |
      | nodeport-external-to-node-ipv6 | 2001:db8::/32  | node | tcp:28000-28999, udp:28000-28999 |

  Scenario Outline: with a load balancer, the API list still applies at the VMs
    Given a kOps cluster on gce whose spec has:
      """yaml
      kubernetesApiAccess: [198.51.100.0/24]
      api: <api>
      subnets: [{name: main, type: Private}]
      """
    Then the GCE firewall has these rules:
      | rule      | from            | to            | allows  |
      | https-api | 198.51.100.0/24 | control-plane | tcp:443 |
    And the GCE firewall has no rule "kubernetes-master-https"

    Examples: asked for, or brought by a private subnet
      | api                              |
      | {loadBalancer: {type: Public}}   |
      | {loadBalancer: {type: Internal}} |
      | {}                               |

  Scenario: dedicated API servers are targeted too
    Given the cluster described in "network/kops-gce.yaml"
    And the kOps cluster has an instance group with the role APIServer
    Then the GCE firewall has these rules:
      | rule                   | from         | to                               | allows |
      | ssh-external-to-master | 192.0.2.0/24 | control-plane, apiserver, master | tcp:22 |

  Scenario Outline: with IP alias, pods reach the API from their own range
    Given a kOps cluster on gce whose spec has:
      """yaml
      networking: {gce: {}}
      podCIDR: 10.4.0.0/14
      api: <api>
      """
    Then the GCE firewall has these rules:
      | rule                   | from        | to            | allows  |
      | pod-cidrs-to-https-api | 10.4.0.0/14 | control-plane | tcp:443 |
    And the GCE firewall has no rule "pod-cidrs-to-https-api-ipv6"

    Examples:
      | api                |
      | {dns: {}}          |
      | {loadBalancer: {}} |

  Scenario: without IP alias, they do not
    Given a kOps cluster on gce whose spec has:
      """yaml
      networking: {kubenet: {}}
      podCIDR: 10.4.0.0/14
      """
    Then the GCE firewall has no rule "pod-cidrs-to-https-api"
    And a client at 10.4.0.9 does not reach api

  Scenario: a long name is cut to 63 bytes, and ends in a hash
    Given a kOps cluster on gce whose spec has:
      """yaml
      sshAccess: [192.0.2.0/24]
      """
    And the kOps cluster is named "minimal-gce-with-a-very-very-very-very-very-long-name.example.com"
    Then the GCE rule "ssh-external-to-node" is named "ssh-external-to-node-minimal-gce-with-a-very-very-very-v-96dqvi"
    And the GCE rule "ssh-external-to-node-ipv6" is named "ssh-external-to-node-ipv6-minimal-gce-with-a-very-very-v-96dqvi"
    And the GCE rule "ssh-external-to-node" targets the tag "minimal-gce-with-a-very-very-very-very--96dqvi-k8s-io-role-node"
