//! Faults of a policy itself, whoever uses it.

use super::Rule;
use crate::Severity;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "ineffective-policy-text",
        severity: Severity::Warning,
        meaning: "A part of a policy is valid and does not do what it seems to. Examples are a space in an action, `*` \
            under `StringEquals`, a wildcard in an ARN's service, and a variable that is not substituted.",
        remedy: "Rewrite it as the help says, for example with `StringLike`.",
    },
    Rule {
        id: "invalid-policy",
        severity: Severity::Error,
        meaning: "IAM would refuse the policy. Causes include a repeated key, an unknown element or operator, a \
            missing `Resource`, a bad `Sid`, a `Principal` or `Id` in an identity policy, and a value of the wrong \
            type for its operator.",
        remedy: "Correct the element that the finding points at.",
    },
    Rule {
        id: "misspelt-action",
        severity: Severity::Warning,
        meaning: "AWS lists no such action, and lists one that is much like it. IAM accepts the policy, and the action \
            matches nothing.",
        remedy: "Use the suggested name.",
    },
    Rule {
        id: "no-controller",
        severity: Severity::Note,
        meaning: "The IAM policies were checked for their own faults only, because no controller was found that uses \
            them.",
        remedy: "To simulate the load balancer controller under them, pass `--controller lbc@2.13.4`.",
    },
    Rule {
        id: "policy-size",
        severity: Severity::Error,
        meaning: "A policy exceeds IAM's quota. That is 6,144 characters for a managed policy, and for all inline \
            policies 10,240 on a role, 5,120 on a group and 2,048 on a user. It is a warning where the files do not \
            settle the size or the use, and for a trust policy, whose quota of 2,048 can be raised.",
        remedy: "Merge statements, or split the policy into several managed ones.",
    },
    Rule {
        id: "role-path-differs",
        severity: Severity::Unknown,
        meaning: "A ServiceAccount's annotation or association has a role's name, and another path than the role has. \
            That is not the role's ARN, and seatrial does not assume that STS accepts it.",
        remedy: "Write the role's whole ARN, as in `arn:aws:iam::111122223333:role/teams/shop`.",
    },
    Rule {
        id: "unknown-policy",
        severity: Severity::Unknown,
        meaning: "A policy's text is not known, so it could not be checked.",
        remedy: "Supply the variables or the file that it comes from, or check a Terraform plan.",
    },
    Rule {
        id: "unlisted-action",
        severity: Severity::Note,
        meaning: "An action is not in seatrial's catalog, and resembles none that is. It may be newer than the \
            catalog.",
        remedy: "Check its spelling against AWS's Service Authorization Reference.",
    },
    Rule {
        id: "upstream-not-covered",
        severity: Severity::Error,
        meaning: "The policy given with `--covers` allows a request that yours does not.",
        remedy: "Add upstream's statement, unless the feature that needs it is off.",
    },
];
