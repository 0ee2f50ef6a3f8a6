//! The charts that `helm_release` resources install.

use seatrial_source::{Node, Value};

use super::instance::Instance;
use crate::forms::fields::{entry, string};
use crate::{Inputs, Object};

/// Each becomes an object of the group `helm.terraform`, named by its address, whose `spec` has its arguments.
pub(super) fn read(instances: &[Instance<'_>], inputs: &mut Inputs) {
    const ARGUMENTS: [&str; 10] = [
        "repository",
        "chart",
        "version",
        "namespace",
        "values",
        "set",
        "set_list",
        "set_string",
        "set_sensitive",
        "postrender",
    ];
    for release in instances.iter().filter(|instance| instance.kind == "helm_release" && !instance.is_data) {
        let span = release.span();
        let map = |entries| Node::new(Value::Map(entries), span.clone());
        let spec = ARGUMENTS.into_iter().filter_map(|name| Some(entry(name, release.get(name)?)));
        inputs.objects.push(Object::new(map(vec![
            entry("apiVersion", string("helm.terraform/v1", span)),
            entry("kind", string("helm_release", span)),
            entry("metadata", map(vec![entry("name", string(&*release.address, span))])),
            entry("spec", map(spec.collect())),
        ])));
    }
}
