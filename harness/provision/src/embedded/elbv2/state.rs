//! What ELBv2 holds, and what is common to its resources: names, tags, and being missing.

use std::collections::BTreeMap;

use crate::embedded::Operation;
use crate::embedded::ids::Ids;
use crate::port::elbv2::{Listener, LoadBalancer, Rule, Target, TargetGroup};
use crate::port::{Pairs, PortError, Result};

/// Everything is kept by ARN.
#[derive(Default)]
pub(super) struct State {
    pub(super) ids: Ids,
    /// With the reserved capacity.
    pub(super) balancers: Table<LoadBalancer, i32>,
    pub(super) groups: Table<TargetGroup, Vec<Target>>,
    pub(super) listeners: Table<Listener, ListenerPlace>,
    /// With the ARN of the listener.
    pub(super) rules: Table<Rule, String>,
    /// By name.
    pub(super) trust_stores: BTreeMap<String, String>,
}

pub(super) struct ListenerPlace {
    pub(super) balancer: String,
    pub(super) certificates: Vec<String>,
}

/// A resource as it is described, and what other calls read of it.
pub(super) struct Held<T, Extra> {
    pub(super) it: T,
    pub(super) extra: Extra,
    pub(super) tags: Pairs,
    /// Only those that were set.
    pub(super) attributes: Pairs,
}

pub(super) struct Table<T, Extra>(pub(super) BTreeMap<String, Held<T, Extra>>);

impl<T, Extra> Default for Table<T, Extra> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

pub(super) trait Resource {
    const MISSING: (&'static str, &'static str);
}

impl Resource for LoadBalancer {
    const MISSING: (&'static str, &'static str) = ("LoadBalancerNotFound", "One or more load balancers not found");
}

impl Resource for TargetGroup {
    const MISSING: (&'static str, &'static str) = ("TargetGroupNotFound", "One or more target groups not found");
}

impl Resource for Listener {
    const MISSING: (&'static str, &'static str) = ("ListenerNotFound", "One or more listeners not found");
}

impl Resource for Rule {
    const MISSING: (&'static str, &'static str) = ("RuleNotFound", "One or more rules not found");
}

impl<T: Resource + Clone, Extra> Table<T, Extra> {
    pub(super) fn missing(op: Operation) -> PortError {
        op.refuse(T::MISSING.0, T::MISSING.1)
    }

    pub(super) fn get(&self, op: Operation, arn: &str) -> Result<&Held<T, Extra>> {
        self.0.get(arn).ok_or_else(|| Self::missing(op))
    }

    pub(super) fn get_mut(&mut self, op: Operation, arn: &str) -> Result<&mut Held<T, Extra>> {
        self.0.get_mut(arn).ok_or_else(|| Self::missing(op))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Held<T, Extra>> {
        self.0.values()
    }

    /// Those named, or all of them.
    pub(super) fn describe(&self, op: Operation, arns: &[String]) -> Result<Vec<T>> {
        match arns {
            [] => Ok(self.all().map(|held| held.it.clone()).collect()),
            _ => arns.iter().map(|arn| Ok(self.get(op, arn)?.it.clone())).collect(),
        }
    }

    pub(super) fn add(&mut self, arn: String, it: T, extra: Extra, tags: Pairs) -> T {
        self.0.insert(arn, Held { it: it.clone(), extra, tags, attributes: Pairs::default() });
        it
    }
}

impl State {
    pub(super) fn tags(&mut self, op: Operation, arn: &str) -> Result<&mut Pairs> {
        match arn.rsplit(':').next().and_then(|resource| resource.split('/').next()) {
            Some("loadbalancer") => Ok(&mut self.balancers.get_mut(op, arn)?.tags),
            Some("targetgroup") => Ok(&mut self.groups.get_mut(op, arn)?.tags),
            Some("listener") => Ok(&mut self.listeners.get_mut(op, arn)?.tags),
            Some("listener-rule") => Ok(&mut self.rules.get_mut(op, arn)?.tags),
            _ => Err(invalid(op, format!("'{arn}' must be in ARN format"))),
        }
    }
}

pub(super) fn invalid(op: Operation, message: impl Into<String>) -> PortError {
    op.refuse("ValidationError", message)
}

/// `what` is how AWS calls the name in its message.
pub(super) fn check_name(op: Operation, what: &str, name: &str) -> Result<()> {
    let fault = if name.len() > 32 {
        "cannot be longer than '32' characters"
    } else if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        "can only contain characters that are alphanumeric characters and hyphens(-)"
    } else if name.starts_with('-') || name.ends_with('-') {
        "cannot begin or end with '-'"
    } else {
        return Ok(());
    };
    Err(invalid(op, format!("{what} '{name}' {fault}")))
}

pub(super) fn check_tags(op: Operation, tags: &Pairs) -> Result<()> {
    if tags.len() > 50 {
        return Err(op.refuse("TooManyTags", "You've reached the limit on the number of tags for this resource"));
    }
    for (key, value) in tags.iter() {
        if key.starts_with("aws:") {
            return Err(invalid(op, "Tag keys starting with 'aws:' are reserved for internal use"));
        }
        let is_allowed =
            |c: char| c.is_alphanumeric() || c.is_whitespace() && !c.is_control() || "_.:/=+-@".contains(c);
        if let Some(wrong) = key.chars().chain(value.chars()).find(|c| !is_allowed(*c) && *c != seatrial_iam::HOLE) {
            return Err(invalid(op, format!("Tag '{key}' cannot contain '{wrong}'")));
        }
        if !(1..=128).contains(&key.chars().count()) || value.chars().count() > 256 {
            return Err(invalid(
                op,
                format!("Tag '{key}' must have a key of 1 to 128 characters and a value of at most 256"),
            ));
        }
    }
    Ok(())
}

pub(super) fn check_port(op: Operation, port: i32) -> Result<()> {
    if (1..=65535).contains(&port) {
        Ok(())
    } else {
        Err(invalid(op, format!("Port '{port}' must be between 1 and 65535")))
    }
}
