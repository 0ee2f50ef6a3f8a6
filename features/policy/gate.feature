@policy
Feature: A bump may merge if it breaks nothing and gains only what is accounted for

  Rule: what the controller needs is accounted for

    Background:
      Given the old policy is "policies/before-2.13.json"
      And the new policy is "policies/for-2.13.json"
      And the bump is for the workloads in "manifests/public-ingress.yaml"

    Scenario: without a controller, the new action is a gain like any other
      Then the gate fails
      And the gate reports an error saying "ec2:DescribeRouteTables"

    Scenario: release 2.13 needs it
      Given the bump is for load balancer controller 2.13.4
      And the bump is for a VPC whose subnets are untagged
      Then the gate passes

    Scenario: release 2.12 does not
      Given the bump is for load balancer controller 2.12.0
      And the bump is for a VPC whose subnets are tagged
      Then the gate fails
      And the gate reports an error saying "ec2:DescribeRouteTables"

    Scenario: the policy has to be applied before the controller that needs it
      Given the bump moves the load balancer controller from 2.12.0 to 2.13.4
      And the bump is for a VPC whose subnets are untagged
      Then the gate passes
      And the gate reports a warning saying "ec2:DescribeRouteTables"

    Scenario: upstream grants the action, but not without its condition
      Given the new policy also has:
        """json
        [{ "Effect": "Allow", "Action": "elasticloadbalancing:DeleteLoadBalancer", "Resource": "*" }]
        """
      And the bump is for load balancer controller 2.13.4
      And the bump is for a VPC whose subnets are tagged
      Then the gate fails
      And the gate reports an error saying "elasticloadbalancing:DeleteLoadBalancer"

  Rule: only what the bump itself breaks counts

    Background:
      Given the bump is for the workloads in "manifests/public-ingress.yaml"

    Scenario Outline: the controller moves and the policy stays
      Given the old policy is "policies/before-2.13.json"
      And the new policy is "policies/before-2.13.json"
      And the bump moves the load balancer controller from <from> to 2.13.4
      And the bump is for a VPC whose subnets are <subnets>
      Then the gate <verdict>

      Examples:
        | from   | subnets  | verdict |
        | 2.12.0 | untagged | fails   |
        | 2.12.0 | tagged   | passes  |
        | 2.13.0 | untagged | passes  |

    Scenario: a loss that may matter, depending on the subnets
      Given the old policy is "policies/for-2.13.json"
      And the new policy is "policies/before-2.13.json"
      And the bump is for load balancer controller 2.13.4
      Then the gate cannot tell
      And the gate reports an open question saying "ec2:DescribeRouteTables"

    Scenario: a loss that breaks nothing
      Given the old policy is "policies/for-2.13.json"
      And the old policy also has "bump/tag-anything.json"
      And the new policy is "policies/for-2.13.json"
      And the bump is for load balancer controller 2.13.4
      And the bump is for a VPC whose subnets are tagged
      Then the gate passes
      And the change loses "elasticloadbalancing:AddTags"
      And the gate reports a note saying "access is lost"

    Scenario: a rollback of both, while the release that needs the action still runs
      Given the old policy is "policies/for-2.13.json"
      And the new policy is "policies/before-2.13.json"
      And the bump moves the load balancer controller from 2.13.4 to 2.12.0
      And the bump is for a VPC whose subnets are untagged
      Then the gate fails
      And the gate reports an error saying "ec2:DescribeRouteTables"

  Rule: a waiver accepts what it names, and no more

    Background:
      Given the old policy is "policies/for-2.13.json"
      And the new policy is "policies/for-2.13.json"
      And the new policy also has "bump/access-logs.json"

    Scenario Outline: a waiver for reading the logs
      Given the bump has the waivers:
        """toml
        [[waiver]]
        action = "s3:GetObject"
        resource = "arn:aws:s3:::<objects>"
        reason = "the log shipper shares this role"
        expires = <expires>
        """
      Then the gate <verdict>

      Examples:
        | objects         | expires    | verdict |
        | shop-logs/*     | 2999-12-31 | passes  |
        | shop-logs/alb/* | 2999-12-31 | fails   |
        | shop-logs/*     | 2020-01-01 | fails   |

    Scenario: a change cannot waive its own gain
      Given the bump adds the waivers:
        """toml
        [[waiver]]
        action = "s3:*"
        resource = "*"
        reason = "trust me"
        """
      Then the gate fails
      Given a reviewer accepts the new waivers
      Then the gate passes
      And the gate reports a warning saying "adds a waiver"

  Rule: what was not read never passes

    Scenario: a module's version moves, and the repository holds no policy text
      Given the old policy is "bump/module-5.55"
      And the new policy is "bump/module-5.56"
      Then the gate cannot tell
      And the gate reports an open question saying "moves from `5.55.0` to `5.56.0`"
