//! The roles and bindings that come with Kubernetes. `bootstrap/generate.sh` lists them from real servers.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use seatrial_source::{File, InputError, Node};
use serde::de::DeserializeOwned;

use crate::Authorizer;

const OLDEST: u8 = 29;
const NEWEST: u8 = 34;

/// A minor version of Kubernetes whose bootstrap policy is built in. The default is the newest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u8);

impl Version {
    /// Oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        (OLDEST..=NEWEST).map(Self)
    }
}

impl Default for Version {
    fn default() -> Self {
        Self(NEWEST)
    }
}

/// `1.31`, `v1.31.4` or `v1.31.4-eks-2d5f260`.
impl FromStr for Version {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let minor =
            text.trim().trim_start_matches('v').strip_prefix("1.").and_then(|rest| rest.split(['.', '-', '+']).next());
        let minor = minor.and_then(|minor| minor.parse().ok()).filter(|minor| (OLDEST..=NEWEST).contains(minor));
        minor.map(Self).ok_or_else(|| {
            InputError::new(format!("the bootstrap roles of Kubernetes `{text}` are not built in"))
                .with_help(format!("give a version from 1.{OLDEST} to 1.{NEWEST}"))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

/// A fresh cluster. Each version is read once, when it is first asked for.
pub(crate) fn cluster(version: Version) -> &'static Authorizer {
    const COUNT: usize = (NEWEST - OLDEST + 1) as usize;
    static CLUSTERS: [OnceLock<Authorizer>; COUNT] = [const { OnceLock::new() }; COUNT];
    CLUSTERS[usize::from(version.0 - OLDEST)].get_or_init(|| {
        let span = File::new(format!("Kubernetes {version}"), "").span(0..0);
        let mut cluster = Authorizer::empty(version);
        for (_, json) in
            lines(include_str!("../bootstrap/policy.jsonl")).filter(|(minors, _)| minors.contains(&version.0))
        {
            crate::read::built_in(&Node::from_json(&json, &span)).into_iter().for_each(|object| cluster.store(object));
        }
        cluster
    })
}

/// The items of a generated file, each with the minor versions that have it. A test sees that none is skipped.
pub(crate) fn lines<T: DeserializeOwned>(text: &str) -> impl Iterator<Item = (Vec<u8>, T)> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn every_generated_line_is_read() {
        let resources = include_str!("../bootstrap/resources.jsonl");
        assert_eq!(lines::<crate::Resource>(resources).count(), resources.lines().count());
        let policy = include_str!("../bootstrap/policy.jsonl");
        assert_eq!(lines::<serde_json::Value>(policy).count(), policy.lines().count());
        for version in Version::all() {
            let listed = lines::<serde_json::Value>(policy).filter(|(minors, _)| minors.contains(&version.0)).count();
            assert!(listed > 100, "{version} has {listed} objects");
            assert_eq!(cluster(version).roles().count() + cluster(version).bindings().count(), listed);
        }
    }

    #[rstest]
    #[case("1.29", Some("1.29"))]
    #[case("v1.31.4-eks-2d5f260", Some("1.31"))]
    #[case("1.28", None)]
    #[case("1.3", None)]
    #[case("2.31", None)]
    fn reads_a_version(#[case] text: &str, #[case] version: Option<&str>) {
        assert_eq!(text.parse::<Version>().ok().map(|version| version.to_string()).as_deref(), version);
    }
}
