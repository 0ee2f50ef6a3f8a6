//! Whether the controller gets its role, and whether that role serves its workloads.

use super::Rule;
use crate::Severity;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "controller-rbac",
        severity: Severity::Error,
        meaning: "The controller's Kubernetes roles lack a right that its release uses. It is a warning if the \
            controller works without the right, as with events, and *cannot tell* if the release or the bindings are \
            not known.",
        remedy: "Add the rule that the finding gives, or take the RBAC from the chart of the same release.",
    },
    Rule {
        id: "feature-denied",
        severity: Severity::Warning,
        meaning: "The policy lacks an action that an optional feature of the controller needs. This is reported when \
            there are no objects to say which features are in use, or when files cannot show whether the call is made.",
        remedy: "Allow the action if you use the feature. Add your manifests to the inputs for a definite answer.",
    },
    Rule {
        id: "iam-denied",
        severity: Severity::Error,
        meaning: "The controller makes an AWS call that its policies deny. The finding names the step of the \
            workload's life that makes it, and the statement that comes nearest to allowing it.",
        remedy: "Add the suggested statement to the role's policy, or narrow the Deny that matches.",
    },
    Rule {
        id: "iam-if-subscribed",
        severity: Severity::Warning,
        meaning: "`shield:DescribeProtection` is denied. In an account with Shield Advanced, releases up to 2.8.1 call \
            it for every ALB.",
        remedy: "Allow it, or run the controller with `--enable-shield=false`.",
    },
    Rule {
        id: "iam-implied",
        severity: Severity::Warning,
        meaning: "An action is denied that AWS may check on behalf of another call. AWS documents the check, makes it \
            only in some accounts, or upstream's policy suggests it.",
        remedy: "Allow the action, as upstream's policy does.",
    },
    Rule {
        id: "iam-tag-on-create",
        severity: Severity::Error,
        meaning: "A call that creates a resource with tags also needs the tagging action, and that is denied. For \
            example, `CreateTargetGroup` needs `elasticloadbalancing:AddTags`.",
        remedy: "Allow the tagging action for that create action, with the suggested statement.",
    },
    Rule {
        id: "iam-tolerated",
        severity: Severity::Warning,
        meaning: "A call is denied that the controller does without, and the finding says what is lost. Without \
            `shield:GetSubscriptionState`, the load balancer controller reports success and applies no Shield protection.",
        remedy: "Allow it, or turn the feature off, as with `--enable-shield=false`.",
    },
    Rule {
        id: "iam-undecided",
        severity: Severity::Unknown,
        meaning: "Whether a call is allowed depends on something that the files do not give. That may be a tag, the \
            subnets, the account, the text of a managed policy, or a value known only after apply.",
        remedy: "Supply what the finding names, with an option such as `--subnets`, `--account` or `--policy`, or \
            check a plan.",
    },
    Rule {
        id: "ignored-setting",
        severity: Severity::Warning,
        meaning: "A setting has no effect. An annotation is misspelt, newer than the release or switched off by a \
            flag, or `--controller-arg` leaves out a flag that the installation has.",
        remedy: "Correct or remove the setting, or move to a release that knows it.",
    },
    Rule {
        id: "invalid-flag",
        severity: Severity::Error,
        meaning: "The controller would not start with these arguments, or its chart would not install. A missing \
            cluster name is one cause.",
        remedy: "Correct the flag or the chart's value.",
    },
    Rule {
        id: "invalid-manifest",
        severity: Severity::Error,
        meaning: "The API server or the controller's webhook would refuse the object, under any IAM policy.",
        remedy: "Correct the field that the message names.",
    },
    Rule {
        id: "life-not-played",
        severity: Severity::Unknown,
        meaning: "A workload was created, and the simulation then stopped at a restart, an update or the deletion. The calls \
            after that point were not judged.",
        remedy: "Mend the cause that the message gives. `seatrial trace` simulates states that you write yourself.",
    },
    Rule {
        id: "missing-object",
        severity: Severity::Unknown,
        meaning: "A Gateway or a route depends on an object that is not among the inputs: a parent, a configuration, a \
            Namespace that is chosen by its labels, or a backend in another namespace.",
        remedy: "Add its manifest, or mend the reference.",
    },
    Rule {
        id: "name-clash",
        severity: Severity::Error,
        meaning: "Two workloads give one name to a load balancer or a target group, or two bindings have one target \
            group. Whichever comes second is refused.",
        remedy: "Give each its own. If they are for different clusters, declare each `[[environment]]`.",
    },
    Rule {
        id: "no-policy",
        severity: Severity::Unknown,
        meaning: "The controller was found, and no usable IAM policy for it. It is a note if the inputs hold only the \
            controller's own manifests.",
        remedy: "Add its role to the inputs, or give its policy with `--policy`.",
    },
    Rule {
        id: "not-reconciled",
        severity: Severity::Warning,
        meaning: "An object has the controller's annotations, and the controller would not act on it. Its class or its \
            namespace may be another's.",
        remedy: "Give it the controller's class, or remove the annotations.",
    },
    Rule {
        id: "not-served",
        severity: Severity::Error,
        meaning: "A Gateway's listener is invalid, a route does not attach, or a backend cannot be used. The controller \
            builds the rest and reports success.",
        remedy: "Mend what the message names. A backend in another namespace needs a ReferenceGrant there.",
    },
    Rule {
        id: "oidc-provider",
        severity: Severity::Error,
        meaning: "The OIDC provider that the role trusts cannot serve the controller. It lies in another account, or \
            does not accept the token's audience. It is *cannot tell* if the provider seems to be missing, or to be \
            another cluster's.",
        remedy: "Create a provider for the cluster's issuer with the client id `sts.amazonaws.com`, and name it in the \
            trust policy.",
    },
    Rule {
        id: "other-controller",
        severity: Severity::Note,
        meaning: "An Ingress seems to belong to another controller, such as nginx, and was not simulated.",
        remedy: "None is needed. If it is this controller's, add its IngressClass to the inputs.",
    },
    Rule {
        id: "pod-identity-unusable",
        severity: Severity::Error,
        meaning: "The controller gets its role through EKS Pod Identity, and its release is older than 2.7.0, whose \
            AWS SDK first supports that. It is *cannot tell* if the files make the cluster and do not install the \
            agent.",
        remedy: "Upgrade the controller or use IRSA. For the agent, add the add-on `eks-pod-identity-agent`.",
    },
    Rule {
        id: "reconcile-failed",
        severity: Severity::Error,
        meaning: "The controller or AWS would reject the workload, under any IAM policy. The finding says what the \
            cluster would show.",
        remedy: "Correct the annotation or field that the message names.",
    },
    Rule {
        id: "role-not-annotated",
        severity: Severity::Error,
        meaning: "Nothing gives the controller's ServiceAccount its role, or the annotation is not a role's ARN. The \
            controller would start, and its calls to AWS would fail. It is *cannot tell* if the link may be made \
            elsewhere.",
        remedy: "Set `eks.amazonaws.com/role-arn` on the ServiceAccount, or add a Pod Identity association.",
    },
    Rule {
        id: "trust-denied",
        severity: Severity::Error,
        meaning: "The role's trust policy does not let the controller's ServiceAccount assume it. A wrong namespace or \
            name in the `sub` condition is a common cause.",
        remedy: "Make the trust policy name the subject and audience that the finding shows.",
    },
    Rule {
        id: "trust-open",
        severity: Severity::Warning,
        meaning: "Any ServiceAccount in the cluster can assume the controller's role.",
        remedy: "Add a condition on `sub` that admits only the controller's ServiceAccount.",
    },
    Rule {
        id: "trust-undecided",
        severity: Severity::Unknown,
        meaning: "Whether the controller can assume its role depends on something unknown. That may be a part of the \
            trust policy, or the name of its ServiceAccount.",
        remedy: "Add the controller's Deployment or ServiceAccount to the inputs, or supply the missing variable.",
    },
    Rule {
        id: "unknown-class",
        severity: Severity::Unknown,
        meaning: "An Ingress or a Gateway may be the controller's, and its class is not among the inputs.",
        remedy: "Add the class, or give the controller's Ingress class with `--controller-arg=--ingress-class=NAME`.",
    },
    Rule {
        id: "unknown-release",
        severity: Severity::Unknown,
        meaning: "The release is not one that seatrial models. It was simulated as the nearest earlier one, and may need \
            more than that does. It is a warning if upstream's policy for it is known, and the role has all of that.",
        remedy: "Upgrade seatrial, or compare your policy with upstream's by `--covers`.",
    },
    Rule {
        id: "unknown-value",
        severity: Severity::Unknown,
        meaning: "A field of a workload, or an argument of the controller, has a value that the files do not give.",
        remedy: "Supply the variable, give the rendered manifest, or pass the argument with `--controller-arg`.",
    },
    Rule {
        id: "unmodelled",
        severity: Severity::Unknown,
        meaning: "A kind, annotation or flag lies outside seatrial's model of the controller, as Global Accelerator does. \
            The calls that it causes were not judged.",
        remedy: "Compare your policy with upstream's by `--covers`. In `gate`, waive the doubt once you have reviewed \
            it.",
    },
    Rule {
        id: "unread-values",
        severity: Severity::Unknown,
        meaning: "Some values of the controller's chart are not known, or a post-renderer changes its output. They \
            could set a flag that adds a call.",
        remedy: "Add the values file or the output of `helm template` to the inputs, or give the flags with \
            `--controller-arg`.",
    },
    Rule {
        id: "which-copy",
        severity: Severity::Unknown,
        meaning: "One environment has two differing copies of an object that the controller depends on.",
        remedy: "Declare each `[[environment]]` in `seatrial.toml`, or check one cluster's files at a time.",
    },
    Rule {
        id: "which-policy",
        severity: Severity::Unknown,
        meaning: "Several policies belong to no role, and the answer depends on which of them are the controller's.",
        remedy: "Name its policies with `--policy`.",
    },
    Rule {
        id: "which-release",
        severity: Severity::Unknown,
        meaning: "The controller is installed or has workloads, and its release is not known. Its chart may be \
            unpinned, or lie in a module that was not read. An EKS add-on may have no `addon_version`.",
        remedy: "Pin the chart's version, add the Deployment to the inputs, or pass `--controller lbc@2.13.4`.",
    },
    Rule {
        id: "which-role",
        severity: Severity::Unknown,
        meaning: "The files do not show which IAM role the controller gets, or that role is not among them. seatrial \
            does not guess it from a role's name.",
        remedy: "Add the role to the inputs, run with `--fetch` if a module makes it, or pass `--role` or \
            `--policy`.",
    },
    Rule {
        id: "wrong-partition",
        severity: Severity::Error,
        meaning: "The policy's ARNs are for another partition than the controller's region, such as `arn:aws:` in \
            GovCloud. A stray one in a commercial policy is a warning. It is *cannot tell* if the region is not \
            known.",
        remedy: "Use the partition of the cluster's region, or say which region that is with `--region`.",
    },
];
