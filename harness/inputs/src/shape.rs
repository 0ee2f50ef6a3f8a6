//! What a kind's name, or a field's key and value, say of whether it bears on access.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use seatrial_source::{Node, Part, Value};

use crate::document::is_policy;

/// Words in the name of a kind.
const KIND_WORDS: &[&str] = &[
    "access",
    "acl",
    "addon",
    "assignment",
    "auth",
    "authentication",
    "authorization",
    "authorizer",
    "binding",
    "collaborator",
    "collaborators",
    "constraints",
    "firewall",
    "grant",
    "iam",
    "identity",
    "identitystore",
    "ipset",
    "keypair",
    "member",
    "members",
    "membership",
    "middleware",
    "protection",
    "oidc",
    "openid",
    "organizations",
    "peering",
    "permission",
    "permissions",
    "policies",
    "policy",
    "principal",
    "ram",
    "rbac",
    "role",
    "roles",
    "saml",
    "security",
    "sso",
    "ssoadmin",
    "trust",
    "user",
    "waf",
    "wafregional",
    "wafv2",
    "webhook",
];

/// Words that make a policy one about something else than access.
const OTHER_POLICIES: &[&str] = &[
    "alert",
    "appautoscaling",
    "autoscaling",
    "backup",
    "cache",
    "escalation",
    "image",
    "ism",
    "instances",
    "lifecycle",
    "maintenance",
    "pull",
    "restart",
    "termination",
    "notification",
    "request",
    "retention",
    "scaling",
    "snapshot",
];

/// Words in the key of a field.
const KEY_WORDS: &[&str] = &[
    "anonymous",
    "auth",
    "authenticate",
    "authentication",
    "authorizer",
    "privileges",
    "ssh",
    "unauthenticated",
    "waf",
    "wafv2",
    "acl",
    "acls",
    "addons",
    "allowlist",
    "authorization",
    "authorized",
    "cidr",
    "cidrs",
    "firewall",
    "grant",
    "grants",
    "iam",
    "members",
    "permission",
    "permissions",
    "principal",
    "principals",
    "privileged",
    "public",
    "publicly",
    "rbac",
    "role",
    "rolearn",
    "roles",
    "subjects",
    "verbs",
    "whitelist",
];

/// Runs of words in the key of a field, written as one.
const KEY_PHRASES: &[&str] = &[
    "accesscontrol",
    "accesstype",
    "aggregateto",
    "hostipc",
    "httptokens",
    "identityprovider",
    "iprule",
    "mapaccounts",
    "podsecurity",
    "policycsv",
    "policydefault",
    "privatecluster",
    "privateendpoint",
    "remoteaccess",
    "sharedaccount",
    "workloadidentity",
    "accessconfig",
    "accessentr",
    "allowedip",
    "authtype",
    "hostnetwork",
    "hostpath",
    "hostpid",
    "instanceprofile",
    "iprange",
    "securitygroup",
    "serviceaccount",
    "sourcerange",
];

/// The ends of keys that hold what a machine does as root when it starts. That is a manifest of its users, their keys and
/// its firewall, in a language that is not read and often in base64.
const BOOT_SCRIPTS: &[&str] = &["bootstrapcommand", "bootstrapcommands", "customdata", "startupscript", "userdata"];

/// How the public key of somebody who may log in starts.
const PUBLIC_KEYS: &[&str] = &["ecdsa-sha2-nistp", "ssh-ed25519 AAAA", "ssh-rsa AAAA"];

/// Whole keys.
const KEYS: &[&str] = &["internal", "visibility"];

/// Whole values that let somebody in, or keep them out.
const VALUES: &[&str] = &[
    "Allow",
    "Deny",
    "INGRESS_TRAFFIC_ALL",
    "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER",
    "INGRESS_TRAFFIC_INTERNAL_ONLY",
    "Internal",
    "Public",
    "allAuthenticatedUsers",
    "allUsers",
    "internal",
    "internet-facing",
    "system:authenticated",
    "system:masters",
];

/// Commands that grant something, as a provisioner may run them.
const COMMANDS: &[&str] =
    &["aws iam ", "eksctl create ", "helm install ", "helm upgrade ", "kubectl apply ", "kubectl create "];

/// Keys that, when `false`, ask for nothing that their absence would not give.
const OFF_IS_SAFE: &[&str] = &["hostipc", "hostnetwork", "hostpid", "privileged"];

/// The last words of keys that say whom or what a field beside them is about.
const TARGETS: &[&str] = &["arn", "email", "group", "id", "name", "repository"];

/// Words that make such a key one about the thing's own make-up.
const MAKE_UP: &[&str] = &["ami", "image", "kms", "launch", "option", "parameter", "snapshot", "subnet"];

/// Keys that name a chart, a template or a repository, whose content is then applied.
const POINTERS: &[&str] = &["chart", "charts", "gitrepo", "helmchart", "repourl", "templatebody", "templateurl"];

/// Keys whose values only describe or select.
const DESCRIPTIONS: &[&str] = &[
    "affinity",
    "comment",
    "description",
    "labels",
    "matchlabels",
    "nodeselector",
    "selector",
    "status",
    "tags",
    "tagsall",
    "timeouts",
    "tolerations",
];

/// The words of `snake_case`, `kebab-case` or `CamelCase`, in lower case.
fn words(name: &str) -> Vec<Cow<'_, str>> {
    let mut words = Vec::new();
    for run in name.split(|letter: char| !letter.is_alphanumeric()).filter(|run| !run.is_empty()) {
        if run.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
            words.push(run.into());
            continue;
        }
        let lower = |word: &str| word.chars().flat_map(char::to_lowercase).collect::<String>().into();
        let (mut start, mut follows_lower) = (0, false);
        for (at, letter) in run.char_indices() {
            // `IAMPolicy` is two words, and `CIDRs` is one.
            let starts_word = || run[at..].chars().skip(1).take(2).filter(|it| it.is_lowercase()).count() == 2;
            if at > 0 && letter.is_uppercase() && (follows_lower || starts_word()) {
                words.push(lower(&run[start..at]));
                start = at;
            }
            follows_lower = letter.is_lowercase();
        }
        words.push(lower(&run[start..]));
    }
    words
}

fn has_key_phrase(joined: &str) -> bool {
    static PHRASES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| AhoCorasick::new(KEY_PHRASES).ok());
    PHRASES.as_ref().is_none_or(|phrases| phrases.is_match(joined))
}

pub(crate) fn name_bears_on_access(kind: &str) -> bool {
    let words = words(kind);
    if kind.ends_with("_deploy_key") {
        return true;
    }
    let has = |list: &[&str], word: &str| list.contains(&word);
    let is_other_policy = words.iter().any(|word| has(OTHER_POLICIES, word));
    words.iter().any(|word| has(KIND_WORDS, word) && !(is_other_policy && word.starts_with("polic")))
}

/// For a JSON pointer, such as `/spec/template/spec/serviceAccountName`.
pub(crate) fn path_bears_on_access(path: &str) -> bool {
    let words = words(path);
    if words.concat().contains("securitycontext") {
        return true;
    }
    words.iter().any(|word| KEY_WORDS.contains(&word.as_ref())) || has_key_phrase(&words.concat())
}

pub(crate) fn is_description(key: &str) -> bool {
    DESCRIPTIONS.contains(&words(key).concat().as_str())
}

/// What a walk over a body finds.
#[derive(Default)]
pub(crate) struct Scan<'a> {
    /// Each field that bears on access, with the keys that lead to it.
    pub(crate) fields: Vec<(String, &'a Node)>,
    pub(crate) has_pointer: bool,
    /// Says which dotted paths to pass over.
    is_covered: Option<&'a dyn Fn(&str) -> bool>,
}

impl<'a> Scan<'a> {
    pub(crate) fn of(body: &'a Node) -> Self {
        Self::beside(body, &|_| false)
    }

    pub(crate) fn beside(body: &'a Node, is_covered: &'a dyn Fn(&str) -> bool) -> Self {
        let mut scan = Self { is_covered: Some(is_covered), ..Self::default() };
        if body.as_unknown().is_some() {
            scan.fields.push((String::new(), body));
        }
        scan.walk(body, "");
        scan
    }

    /// A few labels are enforced, and do not only describe.
    fn labels(&mut self, labels: &'a Node, path: &str) {
        let is_enforced = |key: &str| key.starts_with("pod-security.") || key.contains("/aggregate-to-");
        let entries =
            labels.as_map().into_iter().flatten().filter_map(|entry| Some((entry.key.as_str()?, &entry.value)));
        self.fields
            .extend(entries.filter(|(key, _)| is_enforced(key)).map(|(key, value)| (format!("{path}.{key}"), value)));
    }

    fn walk(&mut self, node: &'a Node, path: &str) {
        match &node.value {
            Value::List(items) => items.iter().for_each(|item| self.walk(item, path)),
            Value::Map(entries) => {
                let (mut targets, mut is_about_access) = (Vec::new(), false);
                for entry in entries.iter().filter(|entry| entry.value.value != Value::Null) {
                    let key = entry.key.as_str().unwrap_or_default();
                    let path = if path.is_empty() { key.to_owned() } else { [path, ".", key].concat() };
                    if self.is_covered.is_some_and(|is_covered| is_covered(&path)) {
                        continue;
                    }
                    let words = words(key);
                    let joined = words.concat();
                    if joined == "labels" {
                        self.labels(&entry.value, &path);
                    }
                    let is_off = entry.value.value == Value::Bool(false) && OFF_IS_SAFE.contains(&joined.as_str());
                    if is_off || joined == "automountserviceaccounttoken" || DESCRIPTIONS.contains(&joined.as_str()) {
                        continue;
                    }
                    self.has_pointer |= POINTERS.contains(&joined.as_str());
                    // The name of an environment variable is some program's own word.
                    let is_variable = !key.contains(char::is_lowercase) && key.contains('_');
                    if !is_variable && key_bears_on_access(&words, &joined, &entry.value)
                        || path.ends_with("capabilities.add")
                    {
                        is_about_access = true;
                        self.fields.push((path, &entry.value));
                    } else if !is_variable && names_target(&words, &entry.value) && !holds_access(&entry.value) {
                        targets.push((path, &entry.value));
                    } else {
                        self.walk(&entry.value, &path);
                    }
                }
                self.fields.extend(targets.into_iter().filter(|_| is_about_access));
            }
            Value::String(text) if text_bears_on_access(text) => self.fields.push((path.to_owned(), node)),
            Value::Unknown(unknown) => {
                let bears = |part: &Part| matches!(part, Part::Text(text) if text_bears_on_access(text));
                self.fields.extend(unknown.parts.iter().any(bears).then(|| (path.to_owned(), node)));
            }
            _ => {}
        }
    }
}

fn names_target(words: &[Cow<str>], value: &Node) -> bool {
    let is_scalar = value.as_map().is_none() && value.as_list().is_none();
    is_scalar
        && words.last().is_some_and(|last| TARGETS.contains(&last.as_ref()))
        && !words.iter().any(|word| MAKE_UP.contains(&word.as_ref()))
}

fn holds_access(scalar: &Node) -> bool {
    let mut scan = Scan::default();
    scan.walk(scalar, "");
    !scan.fields.is_empty()
}

fn key_bears_on_access(words: &[Cow<str>], joined: &str, value: &Node) -> bool {
    // `imagePullPolicy: Always` and `restart_policy { … }` are settings.
    let may_be_policy = || {
        let is_document = |it: &Node| it.as_unknown().is_some() || is_policy(it) || it.as_str().is_some_and(is_arn);
        value.as_list().map_or_else(|| is_document(value), |all| all.iter().any(is_document)) || is_policy(value)
    };
    words.iter().any(|word| KEY_WORDS.contains(&word.as_ref()))
        || has_key_phrase(joined)
        || joined.contains("polic")
            && !words.iter().any(|word| OTHER_POLICIES.contains(&word.as_ref()))
            && may_be_policy()
        || names_boot_script(joined) && value.as_str() != Some("")
        || joined == "statement"
        || KEYS.contains(&joined)
}

fn names_boot_script(joined: &str) -> bool {
    BOOT_SCRIPTS.iter().any(|end| joined.trim_end_matches("base64").ends_with(end))
}

/// Whether a field holds a boot script of which no text is known.
pub(crate) fn is_unknown_boot_script(key: &str, value: &Node) -> bool {
    value.as_unknown().is_some_and(|unknown| !unknown.parts.iter().any(|part| matches!(part, Part::Text(_))))
        && names_boot_script(&words(key).concat())
}

fn is_arn(text: &str) -> bool {
    text.starts_with("arn:")
}

/// An address range, a principal's ARN, or a policy or a manifest within a string.
fn text_bears_on_access(text: &str) -> bool {
    let is_range = |piece: &str| piece.trim().parse::<ipnet::IpNet>().is_ok();
    text.contains('/') && text.len() < 4096 && text.split(',').any(is_range)
        || text_names_access(text)
        || VALUES.contains(&text)
        || COMMANDS.iter().chain(PUBLIC_KEYS).any(|mark| text.contains(mark))
        || ["apiVersion", "kind", "metadata"].iter().all(|key| text.contains(key))
}

/// Whether a text names an IAM principal, or holds a policy.
pub(crate) fn text_names_access(text: &str) -> bool {
    [":iam::", "policy.csv", "policy.default", "rolearn", "userarn"].iter().any(|mark| text.contains(mark))
        || text.contains("Statement") && text.contains("Effect")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("aws_lambda_permission", true)]
    #[case("AWS::IAM::InstanceProfile", true)]
    #[case("IAMPolicyMember", true)]
    #[case("SecurityContextConstraints", true)]
    #[case("aws_ecr_lifecycle_policy", false)]
    #[case("oci_oracle_database", false)]
    #[case("aws_route53_record", false)]
    fn names(#[case] kind: &str, #[case] bears: bool) {
        assert_eq!(super::name_bears_on_access(kind), bears);
    }
}
