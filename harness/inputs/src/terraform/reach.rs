//! Leaves out the root modules that a change cannot reach, and says whether a verdict can do without them.
//!
//! A root is left out only if its text shows that it reads no other file and gives nothing to another root's roles. It
//! keeps an empty entry point, so that folders and stages look the same. Every doubt here costs time, and no more.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use seatrial_source::{Digest, File, Node, Part, Value};
use seatrial_terraform::{FileError, Files, Root};

use crate::reading::Reading;
use crate::sniff::{self, ByName};
use crate::store::{Confined, Store, directory_of};
use crate::{
    Aspect, EntryPoint, Inputs, LoadOptions, NamedPolicy, PRINCIPALS, Repository, Role, RootModule, digest_of_all,
    loses_a_name,
};

/// The starts of the types that read no file, and that only their own root module makes use of.
const RESOURCES: [&str; 7] = ["aws_", "google_", "null_", "random_", "terraform_data", "time_", "tls_"];
const DATA: [&str; 2] = ["aws_", "google_"];
const CLUSTERS: [&str; 2] = ["aws_eks_", "google_container_"];
/// The arguments that say who gets a policy.
const HOLDERS: [&str; 9] =
    ["group", "group_name", "groups", "role", "role_name", "roles", "user", "user_name", "users"];
/// Any spelling of a controller that is simulated has one of these.
const CONTROLLERS: [&str; 4] = ["balancer-controller", "balancer_controller", "lb-controller", "ingress-controller"];

/// The files of one side. Source is looked over as it is read, which saves reading it again.
pub(super) struct Reach<'a> {
    files: Confined<'a>,
    /// The changed files, and the folders that they lie in.
    changed: HashSet<PathBuf>,
    /// The digest of each file of source, if it keeps to itself.
    sources: Mutex<HashMap<PathBuf, Option<Digest>>>,
}

impl Files for Reach<'_> {
    fn read(&self, path: &Path) -> Result<File, FileError> {
        let file = self.files.read(path)?;
        if sniff::by_name(path) == ByName::Terraform {
            let is_plain = path.extension().is_some_and(|end| end != "json") && keeps_to_itself(file.text());
            let digest = is_plain.then(|| Digest::of([file.text()]));
            self.sources().insert(self.files.0.identity(path), digest);
        }
        Ok(file)
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, FileError> {
        self.files.list(directory)
    }

    fn digest(&self, path: &Path) -> Option<Digest> {
        self.files.digest(path)
    }
}

impl<'a> Reach<'a> {
    pub(super) fn new(store: &'a dyn Store, changed: &[PathBuf]) -> Self {
        let changed = changed.iter().flat_map(|path| [path, directory_of(path)]).map(|path| store.identity(path));
        Self { files: Confined(store), changed: changed.collect(), sources: Mutex::default() }
    }

    fn sources(&self) -> MutexGuard<'_, HashMap<PathBuf, Option<Digest>>> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What stands for a root that can be left out. Its digest is of its files, so the two sides check each other.
    pub(super) fn stand_in(&self, root: &Root, place: Arc<Path>, options: &LoadOptions) -> Option<EntryPoint> {
        let identity = |path: &Path| self.files.0.identity(path);
        let is_changed = |path: &PathBuf| self.changed.contains(&identity(path));
        if root.calls_elsewhere || root.modules.iter().chain(root.variables.paths()).any(is_changed) {
            return None;
        }
        let mut digests = vec![Digest::of([format!("{root:?}")])];
        for directory in &root.modules {
            let paths = self.list(directory).ok()?.into_iter().map(|name| directory.join(name));
            for path in paths.filter(|path| sniff::by_name(path) == ByName::Terraform) {
                digests.push((*self.sources().get(&identity(&path))?)?);
            }
        }
        for path in root.variables.paths() {
            let file = self.read(path).ok().filter(|file| !names_a_data_file(file.text()))?;
            digests.push(Digest::of([file.text()]));
        }
        let mut reading = Reading::default();
        let (outputs, moved) = Default::default();
        let empty = RootModule { place: place.clone(), backend: None, outputs, moved, configuration: None };
        reading.inputs.roots.push(Arc::new(empty));
        let mut entry = EntryPoint::new(place, reading);
        entry.digest = Some(Digest::of(digests));
        entry.left_out = Some(root.variables.paths().map(|path| options.place(path)).collect());
        Some(entry)
    }
}

/// Goes by words, so a comment or a string can only keep a root in.
fn keeps_to_itself(text: &str) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut end = 0;
    for run in text.as_bytes().chunk_by(|one, next| is_letter(one) == is_letter(next)) {
        let start = end;
        end += run.len();
        let (before, word, after) = (&text[..start], &text[start..end], &text[end..]);
        let is_plain = match word {
            "resource" => declares_only(&RESOURCES, before, after),
            "data" | "ephemeral" => declares_only(&DATA, before, after),
            _ if HOLDERS.contains(&word) => names_its_own(after),
            _ if word.starts_with("file") || word == "templatefile" => !after.trim_start().starts_with(['(', '/', '#']),
            // An escape can spell a type.
            _ => !(word.starts_with(['u', 'U']) && before.ends_with('\\')),
        };
        if !is_plain {
            return false;
        }
    }
    !names_a_data_file(text)
}

/// A file that a resource points at is read as its values.
fn names_a_data_file(text: &str) -> bool {
    [".json\"", ".yaml\"", ".yml\""].iter().any(|end| text.contains(end))
}

/// Whether the text around a keyword opens no block, or one of these types.
fn declares_only(types: &[&str], before: &str, after: &str) -> bool {
    let starts_line = before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|it| !it.is_ascii_graphic());
    let may_open = starts_line || before.trim_end().ends_with(['/', '{', '}']);
    let label = after.trim_start().trim_start_matches('"');
    let is_one_of = |starts: &[&str]| starts.iter().any(|start| label.starts_with(start));
    !may_open || after.trim_start().starts_with(['.', '=']) || is_one_of(types) && !is_one_of(&CLUSTERS)
}

/// Whether the text after a word assigns nothing, or just a role, user or group of the same module.
fn names_its_own(after: &str) -> bool {
    let after = after.trim_start_matches([' ', '\t']);
    let Some(value) = after.strip_prefix('=') else { return !after.starts_with("/*") };
    // No such line is long, and a long one must not be searched once for each of its words.
    let line = String::from_iter(value.chars().take(300).take_while(|letter| *letter != '\n'));
    let plain = ["[0]", "[count.index]", "[each.key]"].iter().fold(line.clone(), |line, key| line.replace(key, ""));
    let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    line.len() < 300
        && matches!(
            Vec::from_iter(plain.trim().split('.'))[..],
            ["aws_iam_role" | "aws_iam_user" | "aws_iam_group", name, "arn" | "id" | "name"] if is_name(name)
        )
}

/// What finds an entry point on both sides.
type Key<'a> = (&'a Path, Option<&'a Path>, bool);

fn key(entry: &EntryPoint) -> Key<'_> {
    (&entry.place, entry.variable_file.as_deref(), entry.has_open_inputs)
}

impl Repository {
    /// The root modules that [`LoadOptions::changed`] left out. The two sides of a change must have the same.
    pub fn left_out(&self) -> Vec<(&Path, Option<Digest>)> {
        let all = self.entry_points.iter().filter(|entry| entry.left_out.is_some());
        all.map(|entry| (&*entry.place, entry.digest)).collect()
    }

    /// Takes what was left out from the other side, which was read in full.
    pub fn fill_from(&mut self, other: &Repository) {
        let stand_ins = Vec::from_iter(self.entry_points.extract_if(.., |entry| entry.left_out.is_some()));
        let roots = HashSet::<_>::from_iter(stand_ins.iter().map(|entry| key(entry)));
        // Only evaluation tells whether a variable file was used, or is an item of its own.
        let files = stand_ins.iter().flat_map(|entry| entry.left_out.iter().flatten());
        let files = HashSet::<_>::from_iter(files.map(PathBuf::as_path));
        self.entry_points.retain(|entry| !files.contains(&*entry.place));
        let is_wanted = |entry: &&Arc<EntryPoint>| roots.contains(&key(entry)) || files.contains(&*entry.place);
        self.entry_points.extend(other.entry_points.iter().filter(is_wanted).cloned());
    }

    /// Whether what was left out has no bearing on the change: nothing differs, or only root modules that stand alone.
    pub fn suffice(sides: [&Repository; 2]) -> bool {
        let mut pairs = HashMap::<_, [Vec<&EntryPoint>; 2]>::new();
        for (side, repository) in sides.into_iter().enumerate() {
            // A module with open inputs is an environment of its own.
            let deployed = repository.entry_points.iter().filter(|entry| !entry.has_open_inputs);
            deployed.for_each(|entry| pairs.entry(key(entry)).or_default()[side].push(entry));
        }
        let (same, changed): (Vec<_>, Vec<_>) = pairs.into_values().partition(|both| {
            let [old, new] = both.each_ref().map(|side| digest_of_all(side.iter().map(|entry| entry.digest)));
            let names = both.each_ref().map(|side| side.iter().flat_map(|entry| &entry.inputs().names));
            old.is_some() && old == new && !loses_a_name(names)
        });
        let linked = |both: &[Vec<&EntryPoint>; 2], side: usize| EntryPoint::link(both[side].iter().copied());
        let is_named = sides.iter().flat_map(|side| &side.files).any(|file| file.is_named);
        if is_named || !Self::unused_options(&sides).is_empty() {
            return false;
        }
        let changed = Vec::from_iter(changed.iter().map(|both| [linked(both, 0), linked(both, 1)]));
        let links = Links::of(&changed);
        changed.is_empty()
            || changed.iter().all(|[old, new]| stands_alone(old, new))
                && same.iter().all(|both| !links.may_meet(&linked(both, 1)))
    }
}

/// Whether two states of a root module compare alike whatever lies beside them.
fn stands_alone(old: &Inputs, new: &Inputs) -> bool {
    let is_closed = |side: &Inputs| {
        let is_at_hand = |policy: &NamedPolicy| policy.kept_elsewhere().is_none_or(|arn| arn.contains(":iam::aws:"));
        let is_own = |role: &Role| !role.is_only_named && role.associations.is_empty();
        side.objects.is_empty()
            && side.configurations().next().is_none()
            && side.roles.iter().all(is_own)
            && side.policies.iter().all(|policy| policy.is_placed() && policy.policy().is_ok())
            && policies(side).all(is_at_hand)
            && !may_concern_any_role(side)
            && !reads_state(side)
            && principals(side).all(|(_, tags)| tags.is_some())
            && !side.items.iter().any(|item| CLUSTERS.iter().any(|start| item.kind.starts_with(start)))
    };
    // What is taken away is looked for elsewhere. Any policy may ask for a tag, and any role attach a known ARN.
    let [was, is] = [old, new].map(|side| {
        let roles = side.roles.iter().map(|role| format!("{:?}", (&role.name, &role.provider, role.account())));
        let alone = side.policies.iter().map(|policy| format!("{:?}", (&policy.name, policy.kind, policy.target)));
        let tags = principals(side).map(|(name, tags)| format!("{:?}", (name, tags)));
        let managed = policies(side).filter(|policy| policy.kept_elsewhere().is_none());
        let managed = managed.filter_map(|policy| Some((policy.arn.as_ref()?, policy.digest())));
        (HashSet::<_>::from_iter(roles.chain(alone).chain(tags)), HashSet::<_>::from_iter(managed))
    });
    let is_same = was.1 == is.1 && is.1.iter().all(|(_, digest)| digest.is_some());
    // Any stack may read a stored value, and any policy may match a new name.
    let [stored, stores] = [old, new]
        .map(|side| digest_of_all(side.items.iter().filter(|item| item.is_stored_value()).map(|item| item.digest)));
    let is_same =
        is_same && stores.is_some() && stored == stores && !loses_a_name([old, new].map(|it| it.names.iter()));
    !new.roots.is_empty() && is_closed(old) && is_closed(new) && was.0.is_subset(&is.0) && is_same
}

/// The ways in which another entry point may bear on those that changed.
struct Links<'a> {
    roles: HashSet<&'a str>,
    /// The names of AWS's own policies, whose text another file may supply.
    wanted: HashSet<&'a str>,
    changes_outputs: bool,
}

impl<'a> Links<'a> {
    fn of(changed: &'a [[Inputs; 2]]) -> Self {
        let all = || changed.iter().flatten();
        let wanted = all().flat_map(policies).filter(|policy| policy.kept_elsewhere().is_some());
        let changes_outputs = changed.iter().any(|both| {
            let [old, new] = both.each_ref().map(|side| {
                let outputs = side.roots.iter().flat_map(|root| &root.outputs);
                Option::<Vec<_>>::from_iter(outputs.map(|(name, value)| Some((name, value.digest()?))))
            });
            old.is_none() || old != new
        });
        Self {
            roles: all().flat_map(|side| &side.roles).map(|role| role.name.as_str()).collect(),
            wanted: wanted.map(|policy| policy.name.as_str()).collect(),
            changes_outputs,
        }
    }

    fn may_meet(&self, other: &Inputs) -> bool {
        let supplies = |policy: &NamedPolicy| {
            let name = policy.arn.as_ref().unwrap_or(&policy.name);
            policy.kept_elsewhere().is_none() && self.wanted.iter().any(|wanted| name.contains(wanted))
        };
        may_concern_any_role(other)
            || other.roles.iter().any(|role| role.is_only_named && self.roles.contains(role.name.as_str()))
            || policies(other).any(supplies)
            || self.changes_outputs && reads_state(other)
    }
}

fn policies(inputs: &Inputs) -> impl Iterator<Item = &NamedPolicy> {
    inputs.policies.iter().chain(inputs.roles.iter().flat_map(Role::all_policies))
}

/// Each by its name, with the digest of its tags.
fn principals(inputs: &Inputs) -> impl Iterator<Item = (&str, Option<Digest>)> {
    let all = inputs.items.iter().filter(|item| PRINCIPALS.contains(&item.kind.as_str()));
    all.map(|item| (item.name.as_str(), item.body.get("tags").map_or(Some(Digest::of([""])), Node::digest)))
}

fn reads_state(inputs: &Inputs) -> bool {
    inputs.items.iter().any(|item| ["data.terraform_remote_state", "data.tfe_outputs"].contains(&item.kind.as_str()))
}

/// A controller's role is looked for among all roles, and so is that of a workload's controller.
fn may_concern_any_role(inputs: &Inputs) -> bool {
    let is_its = |text: &str| CONTROLLERS.iter().any(|name| text.contains(name));
    let mut items = inputs.items.iter().filter(|item| !item.has(Aspect::Iam) || item.body.entry("kind").is_some());
    !inputs.unlinked.is_empty()
        || items.any(|item| {
            item.has(Aspect::Workload) || is_its(&item.place.to_string_lossy()) || has_text(&item.body, &is_its)
        })
}

fn has_text(node: &Node, is_it: &dyn Fn(&str) -> bool) -> bool {
    match &node.value {
        Value::List(items) => items.iter().any(|item| has_text(item, is_it)),
        Value::Map(entries) => entries.iter().any(|entry| has_text(&entry.key, is_it) || has_text(&entry.value, is_it)),
        Value::String(text) => is_it(text),
        Value::Unknown(unknown) => unknown.parts.iter().any(|part| matches!(part, Part::Text(text) if is_it(text))),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("resource \"aws_iam_role_policy\" \"p\" {\n  role = aws_iam_role.a[0].id\r\n}", true)]
    #[case("data aws_region here {}\nlocals {\n  data = data.aws_region.here\n}", true)]
    #[case("locals {\n  a = \"a data file for the role\"\n}", true)]
    #[case("role = \"app\"", false)]
    #[case("role /**/ = \"app\"", false)]
    #[case("role = data.aws_iam_role.a.name", false)]
    #[case("role = aws_iam_role.a.tags.name", false)]
    #[case("role = aws_iam_role.a.name == \"\" ? var.other : aws_iam_role.a.name", false)]
    #[case("a = file (\"p.json\")", false)]
    #[case("a = filesha256/**/(\"p.json\")", false)]
    #[case("a = \"${templatefile(local.p, {})}\"", false)]
    #[case("buildspec = \"ci/build.yml\"", false)]
    #[case("data \"terraform_remote_state\" \"a\" {}", false)]
    #[case("/**/ resource helm_release a {}", false)]
    #[case("resource /**/ \"helm_release\" \"a\" {}", false)]
    #[case("resource \"aws_eks_cluster\" \"a\" {}", false)]
    #[case("resource \"aws_\\u0065ks_cluster\" \"a\" {}", false)]
    fn source_keeps_to_itself_only_if_its_words_show_it(#[case] text: &str, #[case] expected: bool) {
        assert_eq!(keeps_to_itself(text), expected);
    }
}
