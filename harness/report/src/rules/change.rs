//! What `diff` and `gate` say of a change.

use super::Rule;
use crate::Severity;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "access-gained",
        severity: Severity::Error,
        meaning: "The change grants access that the old side did not. The finding has a request that shows it. `gate` \
            excuses what a waiver accepts, and what the controller's release needs of its own role.",
        remedy: "Take the grant out, or add the suggested waiver to `seatrial.toml` with a reason.",
    },
    Rule {
        id: "access-lost",
        severity: Severity::Note,
        meaning: "The change takes access away. In `gate` that is a note, unless something that was simulated needs it, \
            which is reported under its own rule.",
        remedy: "Make sure that nothing which seatrial does not model relies on that access.",
    },
    Rule {
        id: "already-so",
        severity: Severity::Note,
        meaning: "Some errors or doubts are the same on both sides of the change. They are counted in this one \
            finding, and do not block the change.",
        remedy: "Run `seatrial check` to see them in full.",
    },
    Rule {
        id: "change-not-played",
        severity: Severity::Unknown,
        meaning: "IAM access is lost, and the controller could not be simulated in full under the narrower policy. Either \
            an older doubt stands in the way, or both sides share one `--policy`.",
        remedy: "Settle the doubt that the note names. In place of `--policy`, pick the role with `--role`.",
    },
    Rule {
        id: "chart-not-read",
        severity: Severity::Unknown,
        meaning: "A Helm chart is added, moves to another version or source, or gets other values, and it could not be \
            rendered. A chart can install any RBAC. To `gate`, one that is removed is a warning.",
        remedy: "The finding says why. Usually it takes `--fetch`, and `helm` on the PATH. Or else pass \
            `--allow-unread-chart NAME`, or waive the doubt.",
    },
    Rule {
        id: "comparison-undecided",
        severity: Severity::Unknown,
        meaning: "Whether the change grants or removes IAM access could not be decided. For example, one ARN that is \
            known only after apply replaces another.",
        remedy: "Supply the value with `--var`, or compare a Terraform plan. If the change is harmless, waive the \
            doubt.",
    },
    Rule {
        id: "controller-broken",
        severity: Severity::Error,
        meaning: "The change takes away something that an installed controller had. That is its role, the OIDC \
            provider that the role trusts, its Kubernetes rights, its replicas, or a workload that no controller now \
            reconciles. It is a doubt where something outside the files may supply what is taken away.",
        remedy: "Put it back, or remove the controller and its workloads in the same change.",
    },
    Rule {
        id: "module-not-read",
        severity: Severity::Unknown,
        meaning: "A remote Terraform module is added, removed, moved or given other arguments, and was not read on \
            both sides. What the change grants is therefore not known.",
        remedy: "Run with `--fetch`. For a module that cannot be fetched, check each side out in its own folder, run \
            `terraform get` in both and compare the folders, or compare a plan.",
    },
    Rule {
        id: "not-judged",
        severity: Severity::Unknown,
        meaning: "Something changed that bears on access and that seatrial cannot compare by meaning. Examples are a \
            security group rule, a kustomization's patch and a chart's template.",
        remedy: "Compare the rendered output where there is one. Otherwise review the change yourself, and waive the \
            doubt by the digest that the finding gives.",
    },
    Rule {
        id: "options-changed",
        severity: Severity::Warning,
        meaning: "The change edits the options in `seatrial.toml`. It is judged under the old options as well, so that \
            it cannot choose its own terms. It is *cannot tell* if the old options no longer fit the files.",
        remedy: "Review the edit. If the old options stand in the way, change them in a pull request of their own.",
    },
    Rule {
        id: "role-ref-changed",
        severity: Severity::Unknown,
        meaning: "A binding keeps its name and points at another role. The API server refuses that update, so the old \
            role stays bound unless the tool that applies it deletes the binding first.",
        remedy: "Give the binding a new name.",
    },
    Rule {
        id: "waiver-added",
        severity: Severity::Warning,
        meaning: "The change itself adds or widens a waiver. Such a waiver counts only under `--accept-new-waivers`.",
        remedy: "Have a reviewer approve it, or merge the waiver first in a change of its own.",
    },
    Rule {
        id: "waiver-expired",
        severity: Severity::Warning,
        meaning: "A waiver is past its `expires` day, and accepts nothing.",
        remedy: "Remove it, or set a later day.",
    },
    Rule {
        id: "waiver-unused",
        severity: Severity::Note,
        meaning: "Nothing in this change needs the waiver. That is usual once the access that it accepted has \
            merged.",
        remedy: "Remove it, so that it cannot accept the same access again unnoticed.",
    },
    Rule {
        id: "waiver-used",
        severity: Severity::Note,
        meaning: "A waiver accepts a gain or a doubt of this change. It is shown so that no waiver acts unseen.",
        remedy: "None is needed.",
    },
];
