//! Terraform source to policies, roles and Kubernetes objects.

mod allowance;
mod document;
mod iam;

use std::path::PathBuf;

use seatrial_source::InputError;
use seatrial_terraform::{Configuration, Files, Options};

use self::allowance::Allowance;
use crate::forms::{self, Reading};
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

/// Reads directories of source. `loose_files` are the variable files that lie beside none.
pub(crate) fn read(
    directories: &[PathBuf],
    loose_files: Vec<PathBuf>,
    files: &dyn Files,
    reading: &mut Reading,
) -> Result<(), Vec<InputError>> {
    let given = reading.inputs.options.clone();
    let mut options = Options::default();
    (options.account, options.region, options.workspace) = (given.account, given.region, given.workspace);
    (options.variables, options.variable_files) = (given.variables, given.variable_files);
    (options.set_by_environment, options.loose_files) = (given.set_by_environment, loose_files);
    let allowance = Allowance::default();
    let roots = seatrial_terraform::roots(directories, files, &options);
    for configuration in seatrial_terraform::evaluate(&roots, files, &options, |_, configuration| configuration) {
        let configuration = configuration?;
        iam::read(&configuration, &allowance, &mut reading.inputs);
        read_objects(&configuration, &allowance, &mut reading.inputs);
        note_unread(&configuration, &mut reading.inputs);
        reading.inputs.terraform.push(configuration);
    }
    allowance.finish().map_err(|error| vec![error])?;
    forms::read_within_objects(reading);
    Ok(())
}

fn note_unread(configuration: &Configuration, inputs: &mut Inputs) {
    for call in &configuration.module_calls {
        let Some(why) = &call.unread else { continue };
        let unread = |why: &str| Unread::new(call.span.clone(), format!("`{}` was not read: {why}", call.address));
        let unpinned = call.source.split('?').next().unwrap_or_default();
        if call.grants_nothing {
            inputs.set_aside.push(unread("it makes no role or policy with these arguments"));
        } else if inputs.options.skipped_modules.iter().any(|skipped| skipped == unpinned || *skipped == call.source) {
            inputs.set_aside.push(unread("`skip-module` says that it grants nothing"));
        } else {
            inputs.unread.push(unread(why).with_help(format!(
                "run `terraform get -update` in its root module, or give a plan: `terraform show -json PLAN`; \
                 if it makes no role, policy or Kubernetes object, pass `--skip-module {unpinned}`"
            )));
        }
    }
    for span in &configuration.shadowed {
        let reason = "Terraform reads this file, and OpenTofu reads its `.tofu` namesake, which was judged";
        inputs.unread.push(Unread::new(span.clone(), reason).with_help("keep one of the two, or give a plan"));
    }
}

fn read_objects(configuration: &Configuration, allowance: &Allowance, inputs: &mut Inputs) {
    for resource in configuration.resources().iter().filter(|resource| !resource.is_data) {
        let Some(object) = allowance.tree(&resource.body, || resource.manifest()).map(Object::new) else { continue };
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
