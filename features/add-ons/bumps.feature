@add-ons
Feature: A bump of an add-on is simulated on both sides

  Background:
    Given the file "add-ons/karpenter/policy.json"
    And the file "add-ons/karpenter/nodes.yaml"
    And the files are for the controller "karpenter" at 1.6.0

  Scenario: the new release outgrows the policy
    Then checking the files passes
    When the change moves the controller "karpenter" to 1.7.0
    Then the gate reports an error saying "karpenter: `iam:ListInstanceProfiles` is denied"

  Scenario: the gain that it needs is excused
    When the change moves the controller "karpenter" to 1.7.0
    And the change replaces '"iam:*InstanceProfile"' with '"iam:*InstanceProfile", "iam:ListInstanceProfiles"'
    Then the gate passes
    And the gate reports a warning saying "if 1.7.0 starts before the rest of the change is applied"

  Scenario: the same gain without the bump is not
    When the change replaces '"iam:*InstanceProfile"' with '"iam:*InstanceProfile", "iam:ListInstanceProfiles"'
    Then the gate reports an error saying "the change grants iam:ListInstanceProfiles"

  Scenario: nor is a wider one
    When the change moves the controller "karpenter" to 1.7.0
    And the change replaces '"iam:*InstanceProfile"' with '"iam:*InstanceProfile", "iam:List*"'
    Then the gate reports an error saying "the change grants"

  Scenario: a change to an object alone
    When the change replaces "role: shop-node" with "role: other-node"
    Then the gate reports an error saying "karpenter: `iam:PassRole` is denied"

  Scenario: a change cannot excuse a gain by naming its resource
    When the change replaces "shop-node" with "admin"
    Then the gate reports an error saying "the change grants iam:PassRole"

  Scenario: nor does an unknown resource excuse every one
    Given the files have 'role: "${ROLE}"' in place of "role: shop-node"
    When the change replaces "role/shop-node" with "role/*"
    Then the gate reports an error saying "the change grants iam:PassRole"

  Scenario: a read that the release makes on named resources is excused
    Given the files have "ssm:DescribeParameters" in place of "ssm:GetParameter"
    When the change replaces '"Statement": [' with '"Statement": [{"Effect": "Allow", "Action": "ssm:GetParameter", "Resource": "arn:aws:ssm:*::parameter/aws/service/eks/optimized-ami/*"},'
    Then the gate passes

  Scenario: a call that no object causes is no error
    Given the files have "Pool2" in place of "NodePool"
    And the files have "ec2:CreateVpc" in place of "ec2:TerminateInstances"
    Then checking the files warns: `ec2:TerminateInstances` is denied
    And checking the files passes

  Scenario: flags count
    Given that controller has the flag "--interruption-queue=shop"
    Then checking the files fails with: `sqs:ReceiveMessage` is denied
