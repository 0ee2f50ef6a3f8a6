//! Terraform source to policies, roles and Kubernetes objects.

mod document;
mod iam;

use std::path::PathBuf;

use seatrial_source::InputError;
use seatrial_terraform::{AwsLocation, Configuration, Files, ModuleCall};

use crate::{Inputs, Object, Unread};

/// The kinds of `kubernetes_*` resource that some check reads. Others are converted only in part.
const KINDS: [&str; 9] = [
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ServiceAccount",
    "Deployment",
    "Service",
    "Ingress",
    "IngressClass",
];

/// Reads the directories that hold `*.tf` or `*.tf.json`.
pub(crate) fn read(directories: &[PathBuf], files: &dyn Files, inputs: &mut Inputs) -> Result<(), Vec<InputError>> {
    let mut location = AwsLocation::default();
    (location.account, location.region) = (inputs.options.account.clone(), inputs.options.region.clone());
    for configuration in seatrial_terraform::evaluate(directories, files, &location)? {
        iam::read(&configuration, inputs);
        read_objects(&configuration, inputs);
        inputs.unread.extend(configuration.module_calls.iter().filter_map(unread_module));
        inputs.terraform.push(configuration);
    }
    Ok(())
}

fn unread_module(call: &ModuleCall) -> Option<Unread> {
    let unread = Unread::new(call.span.clone(), format!("`{}` was not read: {}", call.address, call.unread.as_ref()?));
    Some(
        unread.with_help("run `terraform get -update` in its root module, or give a plan: `terraform show -json PLAN`"),
    )
}

fn read_objects(configuration: &Configuration, inputs: &mut Inputs) {
    for resource in configuration.resources().iter().filter(|resource| !resource.is_data) {
        let Some(object) = resource.manifest().map(Object::new) else { continue };
        let is_manifest = resource.kind.ends_with("_manifest");
        if is_manifest && (object.kind().is_empty() || object.api_version().is_empty()) {
            let unknown = ["kind", "apiVersion"].into_iter().find_map(|field| object.node.get(field)?.as_unknown());
            let why = unknown.map_or("it has no `kind` or no `apiVersion`", |unknown| &unknown.reason);
            let reason = format!("the object of `{}` was not read: {why}", resource.address);
            inputs.unread.push(Unread::new(resource.span.clone(), reason));
        } else if is_manifest || KINDS.contains(&object.kind()) {
            inputs.objects.push(object);
        }
    }
}
