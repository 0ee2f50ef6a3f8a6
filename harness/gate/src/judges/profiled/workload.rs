//! An installation from the controller's own Deployment or DaemonSet.

use seatrial_inputs::{Inputs, ItemId, digest_of_all, scalar};
use seatrial_source::{Node, Unknown, Value};

use super::evaluate::Declared;
use super::installation::Installation;
use super::text::Text;
use super::values::Found;
use crate::installed::account::Account;
use crate::installed::container::{known_end, known_stretches, overriding_tag, variable};
use crate::profile::Profile;
use crate::profile::version::Version;
use crate::statements::listed;
use crate::symbols::with_outputs;

/// The variables by which an AWS SDK gets credentials other than its ServiceAccount's or its node's.
const CREDENTIALS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_ROLE_ARN", "AWS_SHARED_CREDENTIALS_FILE"];

pub(super) fn installation(
    profile: &Profile,
    id: ItemId,
    declared: &Declared,
    inputs: &Inputs,
) -> Option<Installation> {
    let (object, place, title, _) = declared;
    let is_its_image = |image: &str| {
        let name = image.split('@').next().unwrap_or(image);
        let name = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name);
        let starts_a_step = |start: &str| start.is_empty() || start.ends_with('/');
        profile.marks().images.iter().any(|own| name.strip_suffix(own).is_some_and(starts_a_step))
    };
    let pod = object.at(&["spec", "template", "spec"])?;
    let runs = |container: &&Node| container.get("image").is_some_and(|it| known_stretches(it).any(is_its_image));
    let resolved = |node: &Node| with_outputs(node, place, inputs);
    let container = resolved(pod.get("containers")?.as_list()?.iter().find(runs)?);
    let mut found = Installation { rests_on: vec![id], ..Installation::new(profile, title) };

    let image = container.get("image")?;
    let (tag, span) = match overriding_tag(place, inputs, is_its_image) {
        Some(tag) => (tag.as_str(), &tag.span),
        None => (known_end(image).split('@').next().and_then(|image| Some(image.rsplit_once(':')?.1)), &image.span),
    };
    found.release = tag.and_then(Version::of_tag);
    found.place = Some((span.clone(), "this tag names no release".into()));

    let field = |key| container.get(key).into_iter().flat_map(Found::of);
    read_env(&Vec::from_iter(field("env")), &mut found);
    for source in field("envFrom") {
        found.given.open_env(source.with(Value::Unknown(Unknown::new("variables are set in the cluster"))));
    }
    let args = field("command").chain(field("args")).flat_map(|arg| words(&arg, &container));
    found.given.add_args(&Vec::from_iter(args));
    found.is_on_host_network |= pod.get("hostNetwork").is_some_and(|it| it.value == Value::Bool(true));

    let default = || Node::new(Value::String("default".into()), pod.span.clone());
    let name = pod.get("serviceAccountName").or(pod.get("serviceAccount")).map_or_else(default, resolved);
    let account = Account::find(object.at(&["metadata", "namespace"]).map(resolved), name, inputs, &mut found.rests_on);
    let said = ["args", "command", "env", "envFrom"].map(|key| container.get(key)).into_iter().flatten();
    found.digest = digest_of_all(said.chain([&account.name]).chain(&account.namespace).map(Node::digest));
    Some(Installation { account: Some(account), ..found })
}

/// Also notes the region, and other credentials than a role's.
pub(super) fn read_env(env: &[Found], found: &mut Installation) {
    // Upstream's manifests offer keys from a Secret that need not exist.
    let is_offer = |it: &&Found| {
        let name = it.node.get("name").and_then(Node::as_str).unwrap_or_default();
        let optional = it.node.at(&["valueFrom", "secretKeyRef", "optional"]).and_then(scalar);
        CREDENTIALS.contains(&name) && optional.as_deref() == Some("true")
    };
    found.given.add_env(&Vec::from_iter(env.iter().filter(|it| !is_offer(it)).cloned()));
    let first_of =
        |names: &[&str]| names.iter().find_map(|name| found.given.variable(name)).map(|it| (*it.node).clone());
    found.keys = first_of(&CREDENTIALS).map(|it| it.span);
    found.region = first_of(&["AWS_REGION", "AWS_DEFAULT_REGION"]);
}

/// An argument with `$(NAME)` filled in, as the kubelet does. A shell's script is its words.
fn words(arg: &Found, container: &Node) -> Vec<Found> {
    let Some(written) = arg.node.as_str() else { return vec![arg.clone()] };
    let is_script = !written.starts_with('-') && written.contains(" --");
    let expanded = |word: &str| {
        let mut pieces = word.split("$(");
        let mut text = Text::from(pieces.next().unwrap_or_default());
        for (name, after) in pieces.map(|piece| piece.split_once(')').unwrap_or((piece, ""))) {
            let value = variable(container, name).and_then(|it| Text::of(listed(it.get("value")?).first()?));
            text = text.join(&value.unwrap_or_else(Text::hole)).join(&after.into());
        }
        arg.with(text.into_value("a variable in it is set in the cluster"))
    };
    if is_script {
        written.split_whitespace().filter(|it| *it != "\\").map(expanded).collect()
    } else {
        vec![expanded(written)]
    }
}
