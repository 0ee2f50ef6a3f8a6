//! A check as one line of text that holds in any cluster, so that it can be judged without making its call.

use std::collections::BTreeMap;

use seatrial_iam::{Decision, HOLE};

use super::context::{Caller, mask_name_hash};
use super::{Check, Class, Policies};
use crate::embedded::mask_generated_ids;
use crate::port::{Location, Pairs};

type Tags = BTreeMap<String, String>;
/// The action, its class, the resource, whether that is foreign, the request's tags, the resource's, and the other keys.
type Line<'a> = (&'a str, &'a str, String, bool, Tags, Tags, Vec<(&'a str, Vec<String>)>);

/// Where the controller runs.
#[derive(Debug, Clone, Copy)]
pub struct Site<'a> {
    pub location: &'a Location,
    pub cluster: &'a str,
}

impl Site<'_> {
    /// Each placeholder and its value.
    fn values(self) -> [(&'static str, String); 5] {
        [
            ("<id>", HOLE.into()),
            ("arn:<partition>:", format!("arn:{}:", self.location.partition())),
            ("<account>", self.location.account.clone()),
            ("<region>", self.location.region.clone()),
            ("<cluster>", self.cluster.into()),
        ]
    }
}

impl Check {
    /// With placeholders for the site, and for the ids and hashes that differ from one site to the next.
    pub fn to_line(&self, site: Site) -> String {
        let values = site.values();
        let general =
            |text: &str| values.iter().fold(mask_generated_ids(text, HOLE), |text, (mark, it)| text.replace(it, mark));
        let tags = |tags: &Pairs| tags.iter().map(|(key, value)| (general(key), general(value))).collect();
        let mut resource = self.resource.clone();
        if !self.foreign {
            mask_name_hash(&mut resource, &[":targetgroup/k8s-", "/net/k8s-", "/app/k8s-"]);
        }
        let line: Line = (
            &self.action,
            self.class.name(),
            general(&resource),
            self.foreign,
            tags(&self.request_tags),
            tags(&self.resource_tags),
            self.context.iter().map(|(key, values)| (*key, values.iter().map(|it| general(it)).collect())).collect(),
        );
        serde_json::to_string(&line).unwrap_or_default()
    }

    fn from_line(line: &'static str, site: Site) -> Option<Self> {
        let (action, class, resource, foreign, request_tags, resource_tags, context): Line =
            serde_json::from_str(line).ok()?;
        let values = site.values();
        let fill = |text: String| match text.contains('<') {
            true => values.iter().fold(text, |text, (mark, value)| text.replace(mark, value)),
            false => text,
        };
        let tags = |tags: Tags| Pairs(tags.into_iter().map(|(key, value)| (fill(key), fill(value))).collect());
        Some(Self {
            action: action.into(),
            class: Class::ALL.into_iter().find(|it| it.name() == class)?,
            resource: fill(resource),
            foreign,
            request_tags: tags(request_tags),
            resource_tags: tags(resource_tags),
            context: context.into_iter().map(|(key, values)| (key, values.into_iter().map(fill).collect())).collect(),
            decision: Decision::Unknown,
            explanation: None,
        })
    }
}

impl Policies {
    /// Whether they allow what [`Check::to_line`] wrote, whatever the ids and hashes are.
    pub fn allow_line(&self, line: &'static str, site: Site, role_arn: Option<&str>) -> bool {
        let caller = Caller { location: site.location.clone(), role_arn: role_arn.map(Into::into), opaque_names: true };
        Check::from_line(line, site).is_some_and(|check| self.decide(&check, &caller) == Decision::Allow)
    }
}
