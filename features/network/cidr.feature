@network
Feature: What counts as a CIDR

  Rule: HyperShift's first pattern accepts exactly the canonical IPv4 CIDRs

    Background:
      Given the field "spec.networking.apiServer.allowedCIDRBlocks[]" of the definition "network/crds/hostedclusters-v1alpha1.yaml"

    Scenario: it is proven for every string
      Then the field is proven to accept the canonical IPv4 CIDRs and nothing else

    Scenario: host bits pass, and near misses do not
      Then the field accepts "192.0.2.4/24"
      And the field refuses "192.0.02.0/24"
      And the field refuses "192.0.256.0/24"
      And the field refuses "192.0.2.0/33"
      And the field refuses " 192.0.2.0/24"
      And the field refuses "192.0.2.0/24\n"
      And the field refuses "192.0.٢.0/24"
      And the field refuses "2001:db8::/64"

    Scenario: an API server judges it the same way
      Then the API server, the field and the validator v1alpha1 agree on 200 generated values

    Scenario: an unescaped dot is caught
      When `\.` in the definition becomes `.`
      Then the shortest string that the definition newly accepts is "0000000/0"

    Scenario: a lost anchor is caught
      When `))$` in the definition becomes `))`
      Then the shortest string that the definition newly accepts is "0.0.0.0/00"

    Scenario: a pattern that lost a prefix length is caught
      When `3[0-2]` in the definition becomes `3[01]`
      Then the shortest string that the definition newly refuses is "0.0.0.0/32"

    Scenario: a digit is an ASCII digit, as it is in RE2
      When `[0-9]` in the definition becomes `\d`
      Then the field is proven to accept the canonical IPv4 CIDRs and nothing else

    Scenario: syntax that may mean something else to the API server is not guessed at
      When `[0-9]` in the definition becomes `\pN`
      Then the field's strings cannot be told, because "not read here exactly as RE2 reads it"

    Scenario: today's rule is looser
      When the definition is replaced by "network/crds/hostedclusters-v1beta1.yaml"
      Then the shortest string that the definition newly accepts is "::/0"
      And the field accepts "999.0.0.0/99"
      And the API server, the field and the validator v1beta1 agree on 200 generated values

  Rule: A value can pass one layer and be refused by the next

    Scenario: the validators side by side
      Then the validators of a CIDR answer:
        | value                  | v1alpha1 | v1beta1 | Service | strict | kOps | AKS | probably meant |
        | "192.0.2.0/24"         | ok       | ok      | ok      | ok     | ok   | ok  |                |
        | "192.0.2.4/24"         | ok       | ok      | ok      | no     | no   | ok  | 192.0.2.0/24   |
        | "010.0.0.0/8"          | no       | ok      | ok      | no     | no   | ok  | 10.0.0.0/8     |
        | "10.0.0.0/08"          | no       | ok      | ok      | no     | ok   | no  | 10.0.0.0/8     |
        | "999.0.0.0/8"          | no       | ok      | no      | no     | no   | ok  |                |
        | "192.0.2.4/33"         | no       | ok      | no      | no     | no   | no  | 192.0.2.4/32   |
        | "2001:db8::/64"        | no       | ok      | ok      | ok     | ok   | no  |                |
        | "::ffff:192.0.2.0/120" | no       | no      | ok      | no     | ok   | no  | 192.0.2.0/24   |
        | " 192.0.2.0/24 "       | no       | no      | ok      | ok     | no   | no  | 192.0.2.0/24   |
        | "192.0.2.4"            | no       | no      | no      | no     | no   | ok  | 192.0.2.4/32   |

    Scenario Outline: the check names the layer, and the value that was probably meant
      Given the cluster described in "network/hosted-cluster.yaml"
      When these fields of the cluster's spec are replaced:
        """yaml
        networking: {apiServer: {allowedCIDRBlocks: [<value>]}}
        """
      Then the findings on the allow lists are: <finding>
      And a finding on the allow lists says "<meant>"

      Examples:
        | value        | finding                          | meant        |
        | 192.0.2.4    | error invalid-cidr               | 192.0.2.4/32 |
        | 192.0.2.4/33 | error cidr-refused-later         | 192.0.2.4/32 |
        | 192.0.2.4/24 | warning cidr-refused-when-strict | 192.0.2.0/24 |
