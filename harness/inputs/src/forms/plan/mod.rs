//! Terraform's and OpenTofu's plans and states, as JSON.
//!
//! These hold secrets. No line of one is quoted, and a value that is marked sensitive is unknown.

mod configuration;
mod iam;
mod instance;
mod objects;
mod sensitive;

use seatrial_source::{InputError, Node};

use self::configuration::Configuration;
use crate::fields::{is_true, items, text};
use crate::reading::Reading;
use crate::{Item, Unread};

/// Reads the document if it is a plan or a state, and says which.
pub(super) fn read(document: &Node, reading: &mut Reading) -> Result<Option<&'static str>, InputError> {
    let has = |key| document.entry(key).is_some();
    let refuse = |message: &str, help: &str| Err(InputError::at(&document.span, message).with_help(help));
    if matches!(text(document, "@module"), Some("terraform.ui" | "tofu.ui")) {
        return refuse(
            "this is the log of `terraform plan -json`, which holds no policy",
            "run `terraform plan -out FILE`, and give the output of `terraform show -json FILE`",
        );
    }
    if has("encrypted_data") && has("encryption_version") {
        return refuse("this state is encrypted", "give the output of `tofu show -json`");
    }
    if has("terraform_version") && has("lineage") || has("terraform_version") && has("version") && has("resources") {
        if !has("resources") {
            return refuse(
                "this state is in a format from before Terraform 0.12",
                "give the output of `terraform show -json`",
            );
        }
        read_state(&instance::of_state_file(document), reading);
        return Ok(Some("Terraform state"));
    }

    let is_plan = has("planned_values") || has("resource_changes");
    let is_empty_state = document.as_map().is_some_and(|entries| entries.len() == 1) && has("format_version");
    if !is_plan
        && !is_empty_state
        && document.entry("values").and_then(|values| values.value.entry("root_module")).is_none()
    {
        return Ok(None);
    }
    if text(document, "format_version").is_some_and(|version| !version.starts_with("0.") && !version.starts_with("1."))
    {
        return refuse("this plan or state is in a newer format than 1.x", "use a newer seatrial");
    }
    if is_plan {
        read_plan(document, reading);
        return Ok(Some("Terraform plan"));
    }
    read_state(&instance::of_values(document.get("values")), reading);
    Ok(Some("Terraform state"))
}

fn read_state(instances: &[instance::Instance<'_>], reading: &mut Reading) {
    iam::read(instances, instances, Configuration::new(None, instances), reading);
}

fn read_plan(plan: &Node, reading: &mut Reading) {
    let (before, after) = instance::of_plan(plan);
    read_state(&before, reading.prior.insert(Box::default()));
    iam::read(&after, &before, Configuration::new(plan.at(&["configuration", "root_module"]), &after), reading);

    let inputs = &mut reading.inputs;
    if is_true(plan, "errored") {
        let unread = Unread::new(plan.span.clone(), "planning failed, so this plan is incomplete");
        inputs.push(Item::not_read(unread.with_help("mend the error and plan again"), None));
    }
    for change in items(plan, "deferred_changes").iter().filter_map(|deferred| deferred.get("resource_change")) {
        if !text(change, "type").is_some_and(crate::kinds::is_inert) {
            let reason = format!("`{}` is deferred to a later plan", text(change, "address").unwrap_or_default());
            inputs.push(Item::not_read(Unread::new(change.span.clone(), reason), None));
        }
    }
}
