//! An installation from an EKS add-on, as Terraform, CloudFormation or eksctl declares it.

use seatrial_inputs::{Inputs, Item, Values, digest_of_all, placed_yaml_in};
use seatrial_source::{Node, Value};

use super::chart::read_values;
use super::installation::Installation;
use crate::installed::account::{Account, Annotations};
use crate::profile::Profile;
use crate::profile::version::Version;
use crate::statements::listed;
use crate::symbols::with_outputs;

/// What a tool calls each field.
struct Keys {
    name: &'static str,
    version: &'static str,
    role: &'static str,
    values: &'static str,
    /// The list of associations, and in each the ServiceAccount and the role. eksctl's are read with its roles.
    associations: Option<[&'static str; 3]>,
    cluster: &'static [&'static str],
}

const TERRAFORM: Keys = Keys {
    name: "addon_name",
    version: "addon_version",
    role: "service_account_role_arn",
    values: "configuration_values",
    associations: Some(["pod_identity_association", "service_account", "role_arn"]),
    cluster: &["cluster_name"],
};
const CLOUDFORMATION: Keys = Keys {
    name: "AddonName",
    version: "AddonVersion",
    role: "ServiceAccountRoleArn",
    values: "ConfigurationValues",
    associations: Some(["PodIdentityAssociations", "ServiceAccount", "RoleArn"]),
    cluster: &["ClusterName"],
};
const EKSCTL: Keys = Keys {
    name: "name",
    version: "version",
    role: "serviceAccountRoleARN",
    values: "configurationValues",
    associations: None,
    cluster: &["metadata", "name"],
};

pub(super) fn installations(profile: &Profile, inputs: &Inputs) -> Vec<Installation> {
    let mut all = Vec::new();
    for item in inputs.items.iter().filter(|_| profile.marks().add_on.is_some()) {
        let (keys, declared) = match item.kind.as_str() {
            "aws_eks_addon" => (&TERRAFORM, listed(&item.body)),
            "AWS::EKS::Addon" => (&CLOUDFORMATION, listed(&item.body)),
            "ClusterConfig.eksctl.io" => (&EKSCTL, item.body.get("addons").map_or(&[][..], listed)),
            _ => continue,
        };
        let is_it = |body: &&Node| body.get(keys.name).and_then(Node::as_str) == profile.marks().add_on.as_deref();
        all.extend(declared.iter().filter(is_it).map(|body| installation(profile, item, body, keys, inputs)));
    }
    all
}

fn installation(profile: &Profile, item: &Item, body: &Node, keys: &Keys, inputs: &Inputs) -> Installation {
    let resolved = |node: &Node| with_outputs(node, &item.place, inputs);
    let field = |key| body.get(key).filter(|it| it.value != Value::Null && it.as_str() != Some("")).map(resolved);
    let span = body.span.first_line();
    let mut found =
        Installation { is_add_on: true, rests_on: vec![item.id()], ..Installation::new(profile, item.title()) };
    let version = field(keys.version);
    found.release = version.as_ref().and_then(|it| Version::of_tag(it.as_str()?));
    found.place = Some(match version.filter(|it| it.as_str().is_some()) {
        Some(version) => (version.span, "this names no one release".into()),
        None => (span.clone(), "this installs it, and pins no version".into()),
    });
    found.cluster = item.body.at(keys.cluster).map(resolved);
    let values = field(keys.values);
    let decoded = |text: &Node| match text.as_map() {
        Some(_) => text.clone(),
        None => placed_yaml_in(text).unwrap_or_else(|| Node::unknown("this is not YAML", text.span.clone())),
    };
    found.values = values.as_ref().map(|it| Values::of(decoded(it))).unwrap_or_default();
    read_values(&mut found, inputs);

    let Account { namespace, name, .. } = found.usual_account();
    if let Some([list, account, role]) = keys.associations {
        let all = field(list);
        let is_its =
            |it: &&Node| it.get(account).is_some_and(|own| own.as_str().is_none_or(|own| Some(own) == name.as_str()));
        found.addon_association = all.iter().flat_map(listed).find(is_its).and_then(|it| it.get(role)).cloned();
    } else {
        found.own_role = profile.marks().add_on.as_ref().map(|name| format!("addon/{name}"));
    }
    let mut account = Account::find(namespace, name, inputs, &mut found.rests_on);
    let role = field(keys.role);
    found.digest = digest_of_all(values.iter().chain(&role).chain(&found.addon_association).map(Node::digest));
    if role.is_some() || account.annotations.is_none() {
        account.annotations = Some(Annotations { role, audience: None, span, conflict: None });
    }
    Installation { account: Some(account), ..found }
}
