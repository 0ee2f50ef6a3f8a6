//! The controller's own Deployment among the inputs: its release, flags and ServiceAccount.

use seatrial_inputs::{Inputs, Object};
use seatrial_provision::controller::Release;
use seatrial_source::{InputError, Node, Value};

use super::ControllerOptions;
use crate::policy::written::listed;

pub(crate) const NAME: &str = "aws-load-balancer-controller";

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

    /// The value of a variable of its environment, if that is written out.
    pub(super) fn variable(&self, name: &str) -> Option<&'a str> {
        let mut all = self.container.get("env")?.as_list()?.iter();
        all.rfind(|variable| variable.get("name").and_then(Node::as_str) == Some(name))?.get("value")?.as_str()
    }

    /// With `$(NAME)` filled in, as the kubelet does.
    fn expanded(&self, arg: &str) -> String {
        let (first, rest) = arg.split_once("$(").map_or((arg, None), |(first, rest)| (first, Some(rest)));
        let filled = |piece: &str| {
            let known = piece.split_once(')').and_then(|(name, after)| Some([self.variable(name)?, after].concat()));
            known.unwrap_or_else(|| format!("$({piece}"))
        };
        std::iter::once(first.to_owned())
            .chain(rest.into_iter().flat_map(|rest| rest.split("$(")).map(filled))
            .collect()
    }

    /// Those whose value is known.
    pub(super) fn args(&self) -> Vec<String> {
        self.all_args().into_iter().filter(|arg| !arg.contains("$(")).collect()
    }

    /// Those that take their value from a variable that the cluster sets.
    pub(super) fn open_args(&self) -> Vec<String> {
        self.all_args().into_iter().filter(|arg| arg.contains("$(")).collect()
    }

    /// An argument that is not known stands as its reason, so that it counts as an unknown flag.
    fn all_args(&self) -> Vec<String> {
        let list = |key| self.container.get(key).map_or(&[][..], listed);
        let text = |node: &Node| match &node.value {
            Value::String(text) | Value::Number(text) => Some(text.clone()),
            Value::Unknown(unknown) => Some(unknown.reason.clone()),
            _ => None,
        };
        let mut args: Vec<String> = Vec::new();
        for arg in list("command").iter().skip(1).chain(list("args")).filter_map(text) {
            let arg = self.expanded(&arg);
            match args.last_mut().filter(|flag| flag.starts_with("--") && !flag.contains('=')) {
                Some(flag) if arg.contains("$(") && !arg.starts_with('-') => *flag = format!("{flag}={arg}"),
                _ => args.push(arg),
            }
        }
        args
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

/// Each copy of that ServiceAccount among the inputs.
pub(super) fn service_account_objects(inputs: &Inputs) -> impl Iterator<Item = &Object> {
    let account = service_account(inputs);
    inputs.objects.iter().filter(move |object| {
        let is_it = |(namespace, name): &(String, String)| {
            object.name() == name && object.namespace().is_none_or(|own| own == namespace)
        };
        object.is("", "ServiceAccount") && account.as_ref().is_some_and(is_it)
    })
}

/// The annotations by which they name its role.
pub(super) fn role_annotations(inputs: &Inputs) -> impl Iterator<Item = &Node> {
    let path = ["metadata", "annotations", "eks.amazonaws.com/role-arn"];
    service_account_objects(inputs).filter_map(move |object| object.node.at(&path))
}

pub(super) fn role_annotation(inputs: &Inputs) -> Option<&Node> {
    role_annotations(inputs).next()
}

/// False if the controller's webhooks are among the inputs, without the one that claims new Services.
pub(super) fn has_service_webhook(inputs: &Inputs) -> bool {
    let configurations = inputs.objects.iter().filter(|object| object.kind() == "MutatingWebhookConfiguration");
    let webhooks = configurations.filter_map(|object| object.node.get("webhooks")?.as_list()).flatten();
    let names = webhooks.filter_map(|webhook| webhook.get("name")?.as_str());
    let ours: Vec<_> = names.filter_map(|name| name.strip_suffix(".elbv2.k8s.aws")).collect();
    ours.is_empty() || ours.contains(&"mservice")
}
