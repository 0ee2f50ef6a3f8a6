@network
Feature: kOps' security groups on AWS
  The rules are created through the EC2 port, and read back from it.

  Scenario: without a bastion or a load balancer, each entry gets a rule on each group
    Given a kOps cluster on aws whose spec has:
      """yaml
      sshAccess: [192.0.2.0/24, "2001:db8::/32"]
      kubernetesApiAccess: [198.51.100.0/24]
      nodePortAccess: [203.0.113.0/24]
      """
    When kOps' rules are applied directly
    Then kOps' security groups hold exactly:
      | group   | from            | allows          |
      | masters | 192.0.2.0/24    | tcp:22          |
      | masters | 2001:db8::/32   | tcp:22          |
      | masters | 198.51.100.0/24 | tcp:443         |
      | nodes   | 192.0.2.0/24    | tcp:22          |
      | nodes   | 2001:db8::/32   | tcp:22          |
      | nodes   | 203.0.113.0/24  | tcp:30000-32767 |
      | nodes   | 203.0.113.0/24  | udp:30000-32767 |

  Scenario: with both, the lists apply at the load balancers, and the bastion's own subnet is let in too
    Given the cluster described in "network/kops-aws.yaml"
    When kOps' rules are applied directly
    Then kOps' security groups hold exactly:
      | group       | from         | allows   |
      | api-elb     | 0.0.0.0/0    | tcp:443  |
      | api-elb     | 0.0.0.0/0    | icmp:3/4 |
      | api-elb     | masters      | icmp:3/4 |
      | masters     | api-elb      | tcp:443  |
      | masters     | api-elb      | icmp:3/4 |
      | bastion-elb | 192.0.2.0/24 | tcp:22   |
      | bastion-elb | 192.0.2.0/24 | icmp:3/4 |
      | bastion-elb | 10.0.4.0/22  | tcp:22   |
      | bastion-elb | 10.0.4.0/22  | icmp:3/4 |
      | bastion-elb | bastion      | icmp:3/4 |
      | bastion     | bastion-elb  | tcp:22   |
      | bastion     | bastion-elb  | icmp:3/4 |
      | masters     | bastion      | tcp:22   |
      | nodes       | bastion      | tcp:22   |
    And a client at 192.0.2.9 does not get through the security group "nodes.shop.example.com" on port 22

  Scenario: a certificate opens a second port, and without DNS the nodes go through the load balancer
    Given a kOps cluster on aws whose spec has:
      """yaml
      kubernetesApiAccess: ["2001:db8::/32"]
      api: {loadBalancer: {class: Network, sslCertificate: "arn:aws:acm:us-east-1:123456789012:certificate/api"}}
      topology: {dns: {type: None}}
      """
    When kOps' rules are applied directly
    Then kOps' security groups hold exactly:
      | group   | from          | allows   |
      | api-elb | 2001:db8::/32 | tcp:443  |
      | api-elb | 2001:db8::/32 | tcp:8443 |
      | api-elb | 2001:db8::/32 | icmpv6   |
      | api-elb | masters       | icmp:3/4 |
      | api-elb | nodes         | all      |
      | masters | api-elb       | tcp:443  |
      | masters | api-elb       | tcp:8443 |
      | masters | api-elb       | tcp:3988 |
      | masters | api-elb       | icmp:3/4 |

  Scenario: two prefix lists get the same name, which stops kOps
    Given a kOps cluster on aws whose spec has:
      """yaml
      sshAccess: [pl-0a1b2c3d, pl-4e5f6a7b]
      kubernetesApiAccess: [198.51.100.0/24]
      """
    Then the findings on the allow lists are: error duplicate-rule

  Scenario Outline: only Terraform closes a NodePort range that was dropped
    This follows kOps' source, and was not seen on a real cluster.

    Given a kOps cluster on aws whose spec has:
      """yaml
      nodePortAccess: [203.0.113.0/24]
      """
    When kOps' rules are applied <how>
    And these fields of the cluster's spec are replaced:
      """yaml
      nodePortAccess: []
      """
    And kOps' rules are applied <how>
    Then a client at 203.0.113.9 <passes> through the security group "nodes.shop.example.com" on port 30080

    Examples:
      | how            | passes       |
      | directly       | gets         |
      | with Terraform | does not get |
