//! The roles and bindings that come with Kubernetes. `bootstrap/generate.sh` lists them from real servers, and
//! `bootstrap/added.jsonl` has what the source of later versions adds under default feature gates.

use std::fmt;
use std::str::FromStr;

use seatrial_source::InputError;
use serde::de::DeserializeOwned;
use serde_json::Value;

const OLDEST: u8 = 29;
/// The newest that was listed from a server.
const LISTED: u8 = 34;
const NEWEST: u8 = 37;

/// A minor version of Kubernetes whose bootstrap policy is built in. The default is the newest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u8);

impl Version {
    pub(crate) const COUNT: usize = (NEWEST - OLDEST + 1) as usize;

    /// Its position among all versions, from the oldest on.
    pub(crate) fn index(self) -> usize {
        usize::from(self.0 - OLDEST)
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

/// Those whose line in the generated files is wanted.
pub(crate) fn objects(Version(minor): Version, is_wanted: fn(&str) -> bool) -> Vec<Value> {
    let of = |text: &'static str, minor| {
        let has_it = move |line: &&str| {
            let minors = line.trim_start_matches('[').split(']').next().unwrap_or_default();
            minors.split(',').any(|it| it.trim().parse() == Ok(minor))
        };
        text.lines().filter(has_it).filter(move |line| is_wanted(line)).flat_map(lines::<Value>).map(|(_, json)| json)
    };
    let mut all = Vec::from_iter(of(include_str!("../bootstrap/policy.jsonl"), minor.min(LISTED)));
    for added in of(include_str!("../bootstrap/added.jsonl"), minor) {
        let is_same =
            |it: &&mut Value| it["kind"] == added["kind"] && it["metadata"]["name"] == added["metadata"]["name"];
        match all.iter_mut().find(is_same).and_then(|role| role["rules"].as_array_mut()) {
            Some(rules) => rules.extend(added["rules"].as_array().into_iter().flatten().cloned()),
            None => all.push(added),
        }
    }
    all
}

/// The items of a generated file, each with the minor versions that have it. A test sees that none is skipped.
pub(crate) fn lines<T: DeserializeOwned>(text: &str) -> impl Iterator<Item = (Vec<u8>, T)> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::authorizer::fresh;

    #[test]
    fn every_generated_line_is_read() {
        let resources = include_str!("../bootstrap/resources.jsonl");
        assert_eq!(lines::<crate::Resource>(resources).count(), resources.lines().count());
        for policy in [include_str!("../bootstrap/policy.jsonl"), include_str!("../bootstrap/added.jsonl")] {
            assert_eq!(lines::<Value>(policy).count(), policy.lines().count());
        }
        for version in (OLDEST..=NEWEST).map(Version) {
            let listed = objects(version, |_| true).len();
            assert!(listed > 100, "{version} has {listed} objects");
            assert_eq!(fresh(version).roles().count() + fresh(version).bindings().count(), listed);
        }
    }

    #[test]
    fn a_later_version_only_adds_rights() {
        for minor in LISTED..NEWEST {
            let changes = crate::compare(fresh(Version(minor)), fresh(Version(minor + 1)));
            assert!(!changes.gained.is_empty() || minor == LISTED, "1.{minor}");
            assert!(changes.lost.is_empty() && changes.doubts.is_empty(), "{changes:#?}");
        }
    }

    #[rstest]
    #[case("1.38", None)]
    #[case("1.29", Some("1.29"))]
    #[case("v1.31.4-eks-2d5f260", Some("1.31"))]
    #[case("1.28", None)]
    #[case("1.3", None)]
    #[case("2.31", None)]
    fn reads_a_version(#[case] text: &str, #[case] version: Option<&str>) {
        assert_eq!(text.parse::<Version>().ok().map(|version| version.to_string()).as_deref(), version);
    }
}
