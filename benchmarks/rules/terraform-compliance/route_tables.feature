Feature: The policy suits controller 2.13

  Scenario: it names the action that 2.13 added
    Given I have aws_iam_policy defined
    Then it must contain policy
    And it must contain Statement
    And it must contain Action
    And any of its values must match the "^ec2:DescribeRouteTables$" regex
