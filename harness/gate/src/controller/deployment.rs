//! The controller's own Deployment among the inputs: its release, flags and ServiceAccount.

use seatrial_inputs::{Inputs, Object};
use seatrial_provision::controller::Release;
use seatrial_source::{InputError, Node, Value};

use super::ControllerOptions;

pub(super) const NAME: &str = "aws-load-balancer-controller";

/// A Deployment, and the container in it that runs the controller.
pub(super) struct Deployment<'a> {
    pub(super) object: &'a Object,
    pub(super) container: &'a Node,
}

impl<'a> Deployment<'a> {
    pub(super) fn all(inputs: &'a Inputs) -> impl Iterator<Item = Self> {
        inputs.objects.iter().filter(|object| object.is("apps", "Deployment")).filter_map(|object| {
            let containers = object.node.at(&["spec", "template", "spec", "containers"])?.as_list()?;
            let runs = |container: &&Node| {
                let image = container.get("image").and_then(Node::as_str).unwrap_or_default();
                let repository = image.rsplit('/').next().unwrap_or_default().split([':', '@']).next();
                // The first releases kept the name of the controller that they replaced.
                matches!(repository, Some(NAME | "aws-alb-ingress-controller"))
                    || container.get("name").and_then(Node::as_str) == Some(NAME)
            };
            Some(Self { object, container: containers.iter().find(runs)? })
        })
    }

    pub(super) fn image(&self) -> &'a Node {
        self.container.get("image").unwrap_or(self.container)
    }

    /// Absent for a tag such as `latest`, or a digest.
    pub(super) fn release(&self) -> Option<Release> {
        self.image().as_str()?.split('@').next()?.rsplit_once(':')?.1.parse().ok()
    }

    /// An argument that is not known stands as its reason, so that it counts as an unknown flag.
    pub(super) fn args(&self) -> Vec<String> {
        let list =
            |key| self.container.get(key).map_or(&[][..], |node| node.as_list().unwrap_or(std::slice::from_ref(node)));
        let text = |node: &Node| match &node.value {
            Value::String(text) | Value::Number(text) => Some(text.clone()),
            Value::Unknown(unknown) => Some(unknown.reason.clone()),
            _ => None,
        };
        list("command").iter().skip(1).chain(list("args")).filter_map(text).collect()
    }
}

/// The release that the options name, or else the Deployment's.
pub(crate) fn release(inputs: &Inputs, options: &ControllerOptions) -> Result<Option<Release>, Vec<InputError>> {
    if let Some(text) = &options.controller {
        let help = "write it as `--controller lbc@2.13.4`";
        return match text.split_once('@') {
            Some(("lbc" | NAME, version)) => {
                version.parse().map(Some).map_err(|why: String| vec![InputError::new(why)])
            }
            Some((name, _)) => Err(vec![
                InputError::new(format!("`{name}` is not a controller that seatrial models"))
                    .with_help("`lbc` is; for any other, `--covers` compares a policy with upstream's"),
            ]),
            None => {
                Err(vec![InputError::new(format!("`{text}` does not name a controller and a release")).with_help(help)])
            }
        };
    }
    let mut all = Deployment::all(inputs);
    let Some(first) = all.next() else { return Ok(None) };
    match all.find(|other| other.release() != first.release() || other.args() != first.args()) {
        Some(other) => Err(vec![
            InputError::at(
                &other.image().span,
                format!("this controller differs from the one at {}", first.image().span),
            )
            .with_help("check one cluster's files at a time, or name the release with `--controller`"),
        ]),
        None => Ok(first.release()),
    }
}

/// The controller's flags: those given, or else the Deployment's.
pub(crate) fn args(inputs: &Inputs, options: &ControllerOptions) -> Vec<String> {
    match Deployment::all(inputs).next() {
        Some(deployment) if options.args.is_empty() => deployment.args(),
        _ => options.args.clone(),
    }
}

/// The value of one flag, whether given or in the Deployment.
pub(super) fn flag(inputs: &Inputs, options: &ControllerOptions, name: &str) -> Option<String> {
    let value = |args: &[String]| {
        let mut found = args.iter().enumerate().filter_map(|(index, arg)| match arg.strip_prefix(name)? {
            "" => args.get(index + 1).cloned(),
            rest => rest.strip_prefix('=').map(Into::into),
        });
        found.next_back().filter(|value| !value.is_empty())
    };
    value(&options.args).or_else(|| value(&Deployment::all(inputs).next()?.args()))
}

/// The namespace and name of the ServiceAccount that the controller runs as.
pub(crate) fn service_account(inputs: &Inputs) -> Option<(String, String)> {
    let named = |object: &Object, name: &str| (object.namespace().unwrap_or("kube-system").into(), name.into());
    if let Some(Deployment { object, .. }) = Deployment::all(inputs).next() {
        let name = object.node.at(&["spec", "template", "spec", "serviceAccountName"]);
        return Some(named(object, name.map_or(Some("default"), Node::as_str)?));
    }
    let is_its = |object: &&Object| {
        let label = object.node.at(&["metadata", "labels", "app.kubernetes.io/name"]).and_then(Node::as_str);
        object.is("", "ServiceAccount") && (object.name() == NAME || label == Some(NAME))
    };
    inputs.objects.iter().find(is_its).map(|object| named(object, object.name()))
}

/// That ServiceAccount itself, if it is among the inputs.
pub(super) fn service_account_object(inputs: &Inputs) -> Option<&Object> {
    let (namespace, name) = service_account(inputs)?;
    inputs.objects.iter().find(|object| {
        object.is("", "ServiceAccount")
            && object.name() == name
            && object.namespace().is_none_or(|own| own == namespace)
    })
}

/// The annotation by which that ServiceAccount names its role.
pub(super) fn role_annotation(inputs: &Inputs) -> Option<&Node> {
    service_account_object(inputs)?.node.at(&["metadata", "annotations", "eks.amazonaws.com/role-arn"])
}
