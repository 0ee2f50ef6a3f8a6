@add-ons
Feature: A controller of your own

  Background:
    Given the controller profile "add-ons/vault-keeper.yaml"
    And the file "add-ons/backups/keeper.yaml"
    And the file "add-ons/backups/policy.json"
    And the files have "v1.0.2" in place of "v1.1.0"

  Scenario: its bump is simulated
    Then checking the files passes
    When the change replaces "v1.0.2" with "v1.1.0"
    Then the gate reports an error saying "vault-keeper: `s3:DeleteObject` is denied"

  Scenario: its profile excuses no gain
    When the change replaces "v1.0.2" with "v1.1.0"
    And the change replaces '"s3:PutObject"' with '["s3:PutObject", "s3:DeleteObject"]'
    Then the gate reports an error saying "the change grants s3:DeleteObject"
