//! What the AWS CLI prints of IAM, and what IAM's API sends.

use seatrial_iam::PolicyKind;
use seatrial_source::{InputError, Node};

use crate::assembly::{Assembly, Holder, Reference};
use crate::fields::{is_true, items, set, text, unknown};
use crate::reading::Reading;
use crate::{NamedPolicy, Role, Unread};

/// The list of each kind of holder in `get-account-authorization-details`, its name, and its inline policies.
const DETAILS: [(&str, Holder, &str, &str); 3] = [
    ("RoleDetailList", Holder::Role, "RoleName", "RolePolicyList"),
    ("UserDetailList", Holder::User, "UserName", "UserPolicyList"),
    ("GroupDetailList", Holder::Group, "GroupName", "GroupPolicyList"),
];

/// Reads the document if one of the commands printed it, and says which.
pub(super) fn read(document: &Node, file: &str, reading: &mut Reading) -> Result<Option<&'static str>, InputError> {
    let has = |key| document.entry(key).is_some();
    let lists_versions = items(document, "Policies").iter().any(|policy| policy.entry("PolicyVersionList").is_some());
    let version = document.entry("PolicyVersion").map_or(document, |version| &version.value);
    let organization =
        document.entry("Policy").map(|policy| &policy.value).filter(|policy| policy.entry("PolicySummary").is_some());

    let form = if lists_versions || DETAILS.iter().any(|(list, ..)| has(list)) {
        authorization_details(document, reading);
        "output of `aws iam get-account-authorization-details`"
    } else if let (Some(text), Some(_)) = (version.entry("Document"), version.entry("VersionId")) {
        reading.inputs.policies.push(NamedPolicy::bare(file, text.value.clone()));
        "output of `aws iam get-policy-version`"
    } else if let Some(written) = document.entry("PolicyDocument") {
        inline_policy(document, &written.value, file, reading);
        "output of `aws iam get-role-policy`"
    } else if let Some(role) = [document].into_iter().chain(document.get("Role")).find(|role| is_role(role)) {
        trust_policy(role, reading);
        "output of `aws iam get-role`"
    } else if items(document, "Roles").iter().any(is_role) {
        items(document, "Roles").iter().for_each(|role| trust_policy(role, reading));
        "output of `aws iam list-roles`"
    } else if has("AttachedPolicies") {
        let arns = items(document, "AttachedPolicies").iter().filter_map(|policy| set(policy, "PolicyArn"));
        reading
            .inputs
            .policies
            .extend(arns.filter_map(|arn| Some(NamedPolicy::by_arn(arn.as_str()?, arn.span.clone()))));
        "output of `aws iam list-attached-role-policies`"
    } else if let Some(policy) = organization {
        let kind = match policy.at(&["PolicySummary", "Type"]).and_then(Node::as_str) {
            Some("SERVICE_CONTROL_POLICY") => PolicyKind::Scp,
            Some("RESOURCE_CONTROL_POLICY") => PolicyKind::Rcp,
            _ => return Ok(None),
        };
        let name = policy.at(&["PolicySummary", "Name"]).and_then(Node::as_str).unwrap_or(file);
        reading.inputs.policies.push(NamedPolicy::new(name, policy.get("Content").unwrap_or(policy).clone(), kind));
        "output of `aws organizations describe-policy`"
    } else if let Some(policy) = set(document, "Policy").filter(|policy| super::document::is_policy(policy)) {
        reading.inputs.policies.push(NamedPolicy::bare(file, policy.clone()));
        "a resource's policy, as the AWS CLI prints it"
    } else if document.at(&["Policy", "DefaultVersionId"]).is_some_and(|id| id.as_str().is_some()) {
        return Err(InputError::at(
            &document.span,
            "the output of `aws iam get-policy` does not hold the policy's text",
        )
        .with_help("give that of `aws iam get-policy-version`, for the `DefaultVersionId` that it names"));
    } else {
        return Ok(None);
    };
    if is_true(document, "IsTruncated") || set(document, "NextToken").is_some() {
        let unread = Unread::new(document.span.clone(), "this is only one page of the command's output");
        reading.inputs.not_read(unread.with_help("run it without `--max-items` and `--no-paginate`"));
    }
    Ok(Some(form))
}

fn is_role(node: &Node) -> bool {
    node.entry("AssumeRolePolicyDocument").is_some() && text(node, "RoleName").is_some()
}

fn inline_policy(output: &Node, document: &Node, file: &str, reading: &mut Reading) {
    let policy = NamedPolicy::new(text(output, "PolicyName").unwrap_or(file), document.clone(), PolicyKind::Identity);
    match DETAILS.iter().find_map(|&(_, holder, key, _)| Some(Reference::to(set(output, key)?).to_a(holder))) {
        Some(holder) => reading.shared.inline(holder, policy),
        None => reading.inputs.policies.push(policy),
    }
}

/// These commands do not say what a role may do, so they make no role that would seem to be allowed nothing.
fn trust_policy(role: &Node, reading: &mut Reading) {
    let (Some(name), Some(document)) = (set(role, "RoleName"), role.get("AssumeRolePolicyDocument")) else { return };
    let trust = NamedPolicy::new(name.as_str().unwrap_or_default(), document.clone(), PolicyKind::Trust);
    reading.shared.trust(Reference::to(name), trust);
    boundary(role, &Reference::to(name), &mut reading.shared);
}

fn boundary(holder: &Node, this: &Reference, assembly: &mut Assembly) {
    if let Some(arn) = holder.at(&["PermissionsBoundary", "PermissionsBoundaryArn"]) {
        assembly.bound(this.clone(), Reference::to(arn));
    }
}

fn authorization_details(details: &Node, reading: &mut Reading) {
    let mut assembly = Assembly::default();
    for policy in items(details, "Policies") {
        let name = text(policy, "PolicyName").unwrap_or_default();
        let default_id = text(policy, "DefaultVersionId");
        let is_default = |version: &&Node| match default_id {
            Some(id) => text(version, "VersionId") == Some(id),
            None => is_true(version, "IsDefaultVersion"),
        };
        let document =
            items(policy, "PolicyVersionList").iter().find(is_default).and_then(|version| set(version, "Document"));
        let absent =
            || unknown(format!("the default version of `{name}` is not listed"), policy.digest(), &policy.span);
        let mut named = NamedPolicy::new(name, document.cloned().unwrap_or_else(absent), PolicyKind::Identity);
        named.arn = text(policy, "Arn").map(str::to_owned);
        assembly.policy(Vec::new(), named);
    }
    for (list, holder, name_key, inline_key) in DETAILS {
        for detail in items(details, list) {
            let mut role = Role::new(holder.name(text(detail, name_key).unwrap_or_default()), detail.span.clone());
            role.arn = text(detail, "Arn").map(str::to_owned);
            role.trust = set(detail, "AssumeRolePolicyDocument")
                .map(|document| NamedPolicy::new(&role.name, document.clone(), PolicyKind::Trust));
            for inline in items(detail, inline_key) {
                let document = inline.get("PolicyDocument").unwrap_or(inline).clone();
                role.embed([NamedPolicy::new(
                    text(inline, "PolicyName").unwrap_or_default(),
                    document,
                    PolicyKind::Identity,
                )]);
            }
            let this = assembly.own_role(Vec::new(), role);
            for attached in items(detail, "AttachedManagedPolicies") {
                assembly.attach(this.clone(), Reference::to(attached.get("PolicyArn").unwrap_or(attached)));
            }
            for group in items(detail, "GroupList") {
                assembly.join(this.clone(), Reference::to(group).to_a(Holder::Group));
            }
            boundary(detail, &this, &mut assembly);
        }
    }
    assembly.finish(&mut reading.inputs);
}
