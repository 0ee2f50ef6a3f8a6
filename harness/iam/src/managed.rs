//! The policies that AWS manages. `managed/README.md` has the table's source and format.

use std::collections::HashMap;
use std::fmt;
use std::io::{BufRead, BufReader};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use flate2::bufread::GzDecoder;
use seatrial_source::{File, Partition, Span};

use crate::catalog::unpack;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::new(include_bytes!("../managed/policies.gz")));
/// By ARN. However often a policy is attached, its text is unpacked once.
static OPENED: LazyLock<Mutex<HashMap<String, ManagedPolicy>>> = LazyLock::new(Mutex::default);

/// What stands between the partition and the path in the ARN of such a policy.
const OWNER: &str = ":iam::aws:policy";

struct Table {
    /// The source, and then a line for each policy, by name.
    index: String,
    members: &'static [u8],
}

struct Row {
    path: &'static str,
    version: &'static str,
    packed: &'static [u8],
    line: usize,
}

impl Table {
    fn new(bytes: &'static [u8]) -> Self {
        let (index, members) = unpack(bytes);
        Self { index, members }
    }
}

impl Row {
    fn find(name: &str) -> Option<Self> {
        static LINES: LazyLock<Vec<&str>> = LazyLock::new(|| TABLE.index.lines().skip(1).collect());
        let line = LINES[LINES.binary_search_by(|line| line.split(' ').next().cmp(&Some(name))).ok()?];
        let [_, path, version, offset, line] = Vec::from_iter(line.split(' '))[..] else { return None };
        Some(Self { path, version, packed: TABLE.members.get(offset.parse().ok()?..)?, line: line.parse().ok()? })
    }

    fn text(&self) -> Option<String> {
        BufReader::new(GzDecoder::new(self.packed)).lines().nth(self.line)?.ok()
    }
}

/// One of AWS's managed policies, in the version that the table has. It displays as `ReadOnlyAccess v192`. Cloning is cheap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ManagedPolicy(Arc<Text>);

#[derive(Debug, PartialEq, Eq)]
struct Text {
    arn: String,
    version: &'static str,
    file: File,
}

impl ManagedPolicy {
    /// The policy with just this ARN, its path included.
    pub fn find(arn: &str) -> Option<Self> {
        let (partition, rest) = arn.strip_prefix("arn:")?.split_once(OWNER)?;
        let (path, name) = rest.split_at(rest.rfind('/')? + 1);
        let row = Row::find(name).filter(|row| row.path == path && Partition::exists(partition))?;
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if !opened.contains_key(arn) {
            // The table has the commercial texts. Left so, they would match no resource of another partition.
            let text = row.text()?.replace("arn:aws:", &format!("arn:{partition}:"));
            // The text is one long line, which no report should quote.
            let file = File::secret(format!("{arn} {}", row.version), text);
            opened.insert(arn.to_owned(), Self(Arc::new(Text { arn: arn.to_owned(), version: row.version, file })));
        }
        opened.get(arn).cloned()
    }

    /// The ARN of the policy with this name, which no other of AWS's has.
    pub fn arn_of(name: &str, partition: &str) -> Option<String> {
        Row::find(name).map(|row| format!("arn:{partition}{OWNER}{}{name}", row.path))
    }

    /// The policy in whose text a place lies.
    pub fn holding(span: &Span) -> Option<Self> {
        Self::find(span.file().name().split_once(' ')?.0).filter(|policy| policy.file() == span.file())
    }

    /// The package that the table was made from, and its version.
    pub fn source() -> &'static str {
        TABLE.index.lines().next().unwrap_or_default()
    }

    pub fn arn(&self) -> &str {
        &self.0.arn
    }

    pub fn name(&self) -> &str {
        self.arn().rsplit('/').next().unwrap_or_default()
    }

    /// Such as `v192`.
    pub fn version(&self) -> &str {
        self.0.version
    }

    /// Its JSON, under a name that has its ARN and its version.
    pub fn file(&self) -> &File {
        &self.0.file
    }
}

impl fmt::Display for ManagedPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name(), self.version())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::{Policy, PolicyKind};

    #[test]
    fn every_managed_policy_of_the_table_parses() {
        let mut blocks = HashMap::new();
        let names = Vec::from_iter(TABLE.index.lines().skip(1).map(|line| line.split(' ').next().unwrap()));
        assert!(names.len() > 1_600);
        for name in names {
            let row = Row::find(name).unwrap();
            let block = blocks.entry(row.packed.len()).or_insert_with(|| unpack(row.packed).0);
            let parsed = Policy::from_json(name, block.lines().nth(row.line).unwrap(), PolicyKind::Identity);
            assert!(parsed.is_ok(), "{name}: {parsed:?}");
        }
    }

    #[rstest]
    #[case("arn:aws:iam::aws:policy/AdministratorAccess", true)]
    #[case("arn:aws-us-gov:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy", true)]
    #[case("arn:aws:iam::aws:policy/AmazonEBSCSIDriverPolicy", false)]
    #[case("arn:aws:iam::aws:policy/service-role/AdministratorAccess", false)]
    #[case("arn:aws:iam::111122223333:policy/AdministratorAccess", false)]
    #[case("arn:asw:iam::aws:policy/AdministratorAccess", false)]
    #[case("arn:aws:iam::aws:policy/NoSuchAccess", false)]
    #[case("arn:aws:iam::aws:policy", false)]
    fn a_managed_policy_is_found_by_its_exact_arn(#[case] arn: &str, #[case] is_found: bool) {
        assert_eq!(ManagedPolicy::find(arn).as_ref().map(ManagedPolicy::arn), is_found.then_some(arn));
    }

    #[test]
    fn a_managed_policy_names_the_resources_of_its_partition() {
        let arn = ManagedPolicy::arn_of("AmazonEKS_CNI_Policy", "aws-cn").unwrap();
        let policy = ManagedPolicy::find(&arn).unwrap();
        assert!(policy.file().text().contains("arn:aws-cn:ec2:") && !policy.file().text().contains("arn:aws:"));
        assert_eq!(ManagedPolicy::holding(&policy.file().span(0..1)), Some(policy.clone()));
        assert_eq!(ManagedPolicy::holding(&File::new(policy.file().name(), "{}").span(0..1)), None);
    }
}
