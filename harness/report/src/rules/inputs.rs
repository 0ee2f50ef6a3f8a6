//! What could not be read, and what there was to judge.

use super::Rule;
use crate::Severity;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "empty-input",
        severity: Severity::Unknown,
        meaning: "A file is empty where content was expected. It was named on the command line, or it held something \
            before the change. A render that fails leaves such a file, so it is not read as the removal of all \
            access.",
        remedy: "Run the command that writes the file again. If the removal is meant, delete the file.",
    },
    Rule {
        id: "module-not-pinned",
        severity: Severity::Warning,
        meaning: "A Terraform module comes from a branch, or from a URL that names no release. It was judged as it was \
            when it was fetched, and may be another when it is applied. It is *cannot tell* in a change that adds \
            such a module or moves one there.",
        remedy: "Name a tag or a commit in `?ref=`, or give an archive a `?checksum=`.",
    },
    Rule {
        id: "module-skipped",
        severity: Severity::Note,
        meaning: "A remote Terraform module was left unread on purpose. Either `--skip-module` names it, or it is \
            known to make no role, policy or Kubernetes object. Its outputs are unknown.",
        remedy: "None is needed. To have it read, run with `--fetch`.",
    },
    Rule {
        id: "nothing-judged",
        severity: Severity::Unknown,
        meaning: "The run found nothing to judge or compare, or no scenario ran to its end. That is never a pass, \
            since a wrong path would look the same.",
        remedy: "Check the paths. `--verbose` lists each file and why it was passed over.",
    },
    Rule {
        id: "unread-input",
        severity: Severity::Unknown,
        meaning: "Something that could change the verdict was not read. It may be a malformed or encrypted file, a \
            module that was not fetched, or a kustomization that rewrites a judged manifest. It is a warning for a \
            variable file, and in `gate` for what the change leaves alone.",
        remedy: "Mend or decrypt the file, run with `--fetch`, or give the rendered output in its place.",
    },
    Rule {
        id: "unused-option",
        severity: Severity::Unknown,
        meaning: "A `--var` or `--var-file` serves no root module or template. If its name is misspelt, the files were \
            judged with other values than you meant.",
        remedy: "Correct the name, or drop the option.",
    },
    Rule {
        id: "which-environment",
        severity: Severity::Unknown,
        meaning: "The folders can be combined into environments in too many ways to try them all. A workload that may \
            be this controller's was never simulated beside it.",
        remedy: "Declare each `[[environment]]` in `seatrial.toml`.",
    },
];
