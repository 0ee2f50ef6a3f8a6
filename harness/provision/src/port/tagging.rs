//! The Resource Groups Tagging API.

use std::collections::BTreeMap;

use super::Pairs;

port! {
    /// Finds resources by their tags.
    Tagging {
        /// The tags for each ARN.
        fn get_resources(GetResources) -> BTreeMap<String, Pairs>;
    }
}

shapes! {
    GetResources {
        /// `elasticloadbalancing:loadbalancer` or `elasticloadbalancing:targetgroup`.
        resource_type: String,
        /// A resource must have them all.
        tags: Pairs,
    }
}
