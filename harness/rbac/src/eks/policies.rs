//! EKS's access policies, as roles. Three are Kubernetes' own `admin`, `edit` and `view`, less a few resources.

use std::sync::{Arc, OnceLock};

use seatrial_source::{File, Node};
use serde_json::{Value, json};

use super::arn::skeleton;
use crate::authorizer::part_of_fresh;
use crate::object::Meta;
use crate::text::Text;
use crate::{Authorizer, Doubt, GROUP, Object, Role, Rule};

/// Stands before a policy's name in its ARN.
pub(super) const MARK: &str = "::aws:cluster-access-policy/";
/// Stands before it in its role's name. No real name has a slash, so no binding can refer to one.
const PREFIX: &str = "access-policy/";
/// The version whose roles were held against AWS's documentation.
const VERSION: &str = "1.34";

/// Every policy whose rules are known.
pub const NAMES: [&str; 5] = [
    "AmazonEKSAdminPolicy",
    "AmazonEKSAdminViewPolicy",
    "AmazonEKSClusterAdminPolicy",
    "AmazonEKSEditPolicy",
    "AmazonEKSViewPolicy",
];

/// A ClusterRole of that name with the policy's rules, as a server would take it.
pub fn cluster_role(name: &str) -> Option<Value> {
    let rules = match name.strip_prefix("AmazonEKS")?.strip_suffix("Policy")? {
        "ClusterAdmin" => rules_of("cluster-admin"),
        "AdminView" => vec![json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]})],
        own @ ("Admin" | "Edit" | "View") => rules_of(&own.to_lowercase()),
        _ => return None,
    };
    Some(
        json!({"apiVersion": format!("{GROUP}/v1"), "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules}),
    )
}

fn rules_of(built_in: &str) -> Vec<Value> {
    static CLUSTER: OnceLock<Authorizer> = OnceLock::new();
    let is_for_users = |line: &str| line.contains("/aggregate-to-") || line.contains("\"cluster-admin\"");
    let cluster = CLUSTER.get_or_init(|| part_of_fresh(VERSION.parse().unwrap_or_default(), is_for_users));
    let known = |list: &[Text]| Vec::from_iter(list.iter().filter_map(Text::known).map(str::to_owned));
    let rule = |rule: &Rule| {
        let (groups, mut resources, verbs) = (known(&rule.api_groups), known(&rule.resources), known(&rule.verbs));
        resources.retain(|it| !["leases", "pods/eviction", "serviceaccounts/token"].contains(&it.as_str()));
        match known(&rule.urls) {
            urls if !urls.is_empty() => Some(json!({"nonResourceURLs": urls, "verbs": verbs})),
            _ if resources.is_empty() || groups == ["resource.k8s.io"] => None,
            _ => Some(json!({"apiGroups": groups, "resources": resources, "verbs": verbs})),
        }
    };
    let held = cluster.role("", built_in).into_iter().flat_map(|role| cluster.effective_rules(role));
    held.filter_map(|held| rule(held.rule)).collect()
}

pub(crate) fn roles() -> &'static [Arc<Role>] {
    static ROLES: OnceLock<Vec<Arc<Role>>> = OnceLock::new();
    ROLES.get_or_init(|| {
        let span = File::new("EKS", "").span(0..0);
        let role = |name: &&str| match crate::read::built_in(&Node::from_json(&cluster_role(name)?, &span))? {
            Object::Role(role) => {
                let meta = Meta::built_in("ClusterRole", &format!("{PREFIX}{name}"), &span);
                Some(Arc::new(Role { meta, ..Role::clone(&role) }))
            }
            Object::Binding(_) => None,
        };
        NAMES.iter().filter_map(role).collect()
    })
}

/// The role that stands for the policy of an ARN.
pub(crate) fn role_name(arn: &Node) -> Text {
    let text = skeleton(arn);
    let doubt = match (text.split_once(MARK), arn.as_unknown()) {
        (Some((_, name)), _) if NAMES.contains(&name) => return Text::Known(format!("{PREFIX}{name}")),
        (_, Some(unknown)) => Doubt { id: unknown.id(), ..Doubt::new(&unknown.reason, &arn.span) },
        (_, None) => Doubt::new(format!("the rules of the access policy `{text}` are not known"), &arn.span),
    };
    Text::Unknown(Arc::new(doubt))
}
