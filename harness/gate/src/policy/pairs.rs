//! Which policies of one side are to be compared with which of the other.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_inputs::{NamedPolicy, Role};
use seatrial_source::InputError;

use super::written::{is_deny, statements};
use crate::sides::{Both, Files, Root, join_renamed, matched};

/// The policies of one role, or one policy, on both sides.
pub(crate) struct Pair {
    /// Such as `role lbc`. None where there is nothing else to compare.
    pub(crate) object: Option<String>,
    /// The role's name, on the new side if it is there.
    pub(crate) role: Option<String>,
    /// It says who may use a role or a resource, and not what a role may do.
    pub(crate) trust: bool,
    /// The change does not touch its source, so whatever is unknown in it is the same on both sides.
    pub(super) is_untouched: bool,
    pub(crate) old: PolicySet,
    pub(crate) new: PolicySet,
}

/// Policies that are compared as one, under a name.
type Group<'a> = (String, Both<Vec<&'a NamedPolicy>>);

const ALLOW_ALL: &str = r#"{"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}"#;
const ADMIT_ALL: &str = r#"{"Statement": {"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}}"#;

struct Pairing<'s> {
    sides: Both<Files<'s>>,
    pairs: Vec<Pair>,
    errors: Vec<InputError>,
}

/// Roles are matched by name, and so are the policies of no role. Bare policy files are matched by path.
pub(crate) fn pairs(sides: Both<Files>) -> Result<Vec<Pair>, Vec<InputError>> {
    let mut pairing = Pairing { sides, pairs: Vec::new(), errors: Vec::new() };
    let of_kind = |kind: PolicyKind| -> Both<Vec<&NamedPolicy>> {
        sides.map(|side| side.inputs.policies.iter().filter(|policy| policy.kind == kind).collect())
    };
    let (mut loose, mut trusts) = (of_kind(PolicyKind::Identity), of_kind(PolicyKind::Trust));
    match role_against_files(sides, &mut loose, &mut trusts) {
        Some([old, new]) => pairing.role([Some(&old), Some(&new)]),
        None => roles(sides).into_iter().for_each(|role| pairing.role(role)),
    }

    let names = loose
        .each_ref()
        .map(|side| HashSet::<_>::from_iter(side.iter().filter(|own| own.is_placed()).map(|own| name(own))));
    let is_named = |policy: &NamedPolicy| policy.is_placed() && names.iter().all(|side| side.contains(name(policy)));
    let named = loose.each_mut().map(|side| side.extract_if(.., |policy| is_named(policy)).collect());
    let mut groups = pairing.files(loose);

    let others = [PolicyKind::Resource, PolicyKind::Boundary, PolicyKind::Session, PolicyKind::Scp, PolicyKind::Rcp];
    for policies in [named, trusts].into_iter().chain(others.map(of_kind)) {
        let placed = [0, 1].map(|side| {
            let placed = |policy: &&'_ NamedPolicy| sides[side].place(policy.span().file().name());
            policies[side].iter().copied().zip(policies[side].iter().map(placed)).collect()
        });
        let mut singles = matched(placed, name);
        join_renamed(&mut singles, |_, _| true);
        let group = |both: Both<Option<_>>| Some((name(both[1].or(both[0])?).to_owned(), both.map(Vec::from_iter)));
        groups.extend(singles.into_iter().filter_map(group));
    }
    let is_only = groups.len() == 1 && pairing.pairs.is_empty();
    groups.into_iter().for_each(|group| pairing.group(group, is_only));
    if pairing.errors.is_empty() { Ok(pairing.pairs) } else { Err(pairing.errors) }
}

/// Each role with its other state. A new name is another principal, unless something says who uses both.
pub(super) fn roles<'a>(sides: Both<Files<'a>>) -> Vec<Both<Option<&'a Role>>> {
    let placed = sides.map(|side| side.placed(&side.inputs.roles, |role| &role.span));
    let mut roles = matched(placed, |role| &role.name);
    join_renamed(&mut roles, |old, new| {
        [old, new].iter().all(|role| role.trust.is_some() || !role.service_accounts.is_empty())
    });
    roles
}

/// One role, such as a plan's, against policy files, which it takes as its other state.
fn role_against_files<'a>(
    sides: Both<Files<'a>>,
    loose: &mut Both<Vec<&'a NamedPolicy>>,
    trusts: &mut Both<Vec<&'a NamedPolicy>>,
) -> Option<Both<Role>> {
    let files = [0, 1].into_iter().find(|&side| sides[side].inputs.roles.is_empty() && !loose[side].is_empty())?;
    let ([role], []) = (&sides[1 - files].inputs.roles[..], &loose[1 - files][..]) else { return None };
    let mut made = Role::new(&role.name, role.span.clone());
    made.policies = loose[files].drain(..).cloned().collect();
    made.trust = if trusts[files].len() == 1 { trusts[files].pop().cloned() } else { None };
    let mut role = role.clone();
    role.trust = role.trust.filter(|_| made.trust.is_some());
    Some(if files == 0 { [made, role] } else { [role, made] })
}

/// A file is known by its own name, since the sides lie in different folders or revisions.
fn name(policy: &NamedPolicy) -> &str {
    if policy.is_placed() { &policy.name } else { policy.name.rsplit(['/', '\\', ':']).next().unwrap_or_default() }
}

fn is_same_elsewhere(a: &NamedPolicy, b: &NamedPolicy) -> bool {
    a.kept_elsewhere().is_some() && a.kept_elsewhere() == b.kept_elsewhere()
}

fn is_same_text([old, new]: Both<&[&NamedPolicy]>) -> bool {
    let texts =
        |side: &[&NamedPolicy]| Option::<Vec<_>>::from_iter(side.iter().map(|own| own.document().to_json().ok()));
    texts(old).is_some_and(|old| Some(old) == texts(new))
}

fn is_within(set: &PolicySet, others: &[&PolicySet]) -> bool {
    seatrial_iam::beyond(set, others).exists() == Some(false)
}

impl Pairing<'_> {
    fn is_untouched(&self, policies: &Both<Vec<&NamedPolicy>>) -> bool {
        let is_whole = |side: usize| policies[side].iter().all(|policy| self.sides[side].is_untouched(policy.span()));
        policies[0].len() == policies[1].len() && is_whole(0) && is_whole(1)
    }

    fn parsed(&mut self, result: Result<Policy, Vec<InputError>>) -> Option<Policy> {
        let errors = match result {
            Ok(policy) => return Some(policy),
            Err(errors) => errors,
        };
        for error in errors {
            if !self.errors.contains(&error) {
                self.errors.push(error);
            }
        }
        None
    }

    /// The set as a guard rail: what it leaves of all that other policies may allow.
    fn over_everything(&mut self, mut set: PolicySet, trust: bool) -> PolicySet {
        let (text, kind) = if trust { (ADMIT_ALL, PolicyKind::Resource) } else { (ALLOW_ALL, PolicyKind::Identity) };
        let everything = self.parsed(Policy::from_json("what other policies allow", text, kind));
        if trust {
            set.rcps.push(Vec::from_iter(std::mem::replace(&mut set.resource, everything)));
        } else {
            set.identity.extend(everything);
        }
        set
    }

    /// Nothing says that two files are one principal's, so each stands alone and none hides what another gains.
    fn files<'a>(&mut self, loose: Both<Vec<&'a NamedPolicy>>) -> Vec<Group<'a>> {
        let sides = self.sides;
        if loose.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        if loose.iter().all(|side| side.len() == 1) || sides.iter().any(|side| matches!(side.root, Root::Unknown)) {
            let last = loose.iter().flatten().last();
            return vec![(last.map_or("", |policy| name(policy)).to_owned(), loose)];
        }
        let mut by_path: BTreeMap<(PathBuf, &str), Both<Vec<_>>> = BTreeMap::new();
        for (side, policies) in loose.into_iter().enumerate() {
            for policy in policies {
                let file = policy.span().file().name();
                let key = if policy.name.starts_with(file) {
                    (sides[side].place(file), "")
                } else {
                    (PathBuf::new(), &*policy.name)
                };
                by_path.entry(key).or_default()[side].push(policy);
            }
        }
        let groups = by_path.into_iter().map(|((path, name), both)| (format!("{}{name}", path.display()), both));
        let (mut alone, mut groups): (Vec<Group>, Vec<Group>) =
            groups.partition(|(_, both)| both.iter().any(Vec::is_empty));

        // A file that is itself a side stands for one principal, and so does what it is compared with.
        if alone.iter().any(|(name, _)| name.is_empty()) {
            let both = [0, 1].map(|side| alone.iter_mut().flat_map(|(_, both)| both[side].drain(..)).collect());
            groups.push((String::new(), both));
            return groups;
        }
        for mut removed in alone.extract_if(.., |(_, [_, new])| new.is_empty()).collect::<Vec<_>>() {
            match alone.iter().position(|(_, [old, new])| old.is_empty() && is_same_text([&removed.1[0], new])) {
                Some(at) => {
                    removed.1[1].append(&mut alone.remove(at).1[1]);
                    groups.push(removed);
                }
                None => alone.push(removed),
            }
        }
        self.regroup(&mut groups, alone);
        groups
    }

    /// Files that are split or merged, and grant together just what they did, are no change.
    fn regroup<'a>(&mut self, groups: &mut Vec<Group<'a>>, mut alone: Vec<Group<'a>>) {
        if !alone.is_empty() {
            let is_changed = |(_, [old, new]): &Group| !is_same_text([old, new]);
            let mut differs = |group: &mut Group| {
                is_changed(group) && {
                    let [old, new] = self.permissions(group.1.clone(), [None, None]);
                    // What only grows may take in a file that is removed, and what only shrinks may feed a new one.
                    let lacks = |side: usize| alone.iter().any(|(_, both)| both[side].is_empty());
                    let (shrinks, grows) = (is_within(&new, &[&old]), is_within(&old, &[&new]));
                    shrinks != grows && lacks(usize::from(grows))
                }
            };
            let changed: Vec<_> = groups.extract_if(.., &mut differs).collect();
            alone.extend(changed);
            let all = [0, 1].map(|side| alone.iter().flat_map(|(_, both)| &both[side]).copied().collect::<Vec<_>>());
            let sets = self.permissions(all.clone(), [None, None]);
            let rails = sets.clone().map(|set| self.over_everything(set, false));
            if [sets, rails].iter().all(|[old, new]| is_within(old, &[new]) && is_within(new, &[old])) {
                alone = vec![(Vec::from_iter(alone.iter().map(|(name, _)| name.as_str())).join(", "), all)];
            }
        }
        groups.extend(alone);
    }

    fn role(&mut self, roles: Both<Option<&Role>>) {
        let Some(role) = roles[1].or(roles[0]) else { return };
        let is_untouched = self.is_untouched(&roles.map(|role| {
            role.into_iter().flat_map(|role| role.policies.iter().chain(&role.trust).chain(&role.boundary)).collect()
        }));
        let pair = |object: &str, trust, [old, new]: Both<PolicySet>| Pair {
            object: Some(format!("{object} {}", role.name)),
            role: Some(role.name.clone()),
            trust,
            is_untouched,
            old,
            new,
        };
        let policies = roles.map(|role| role.into_iter().flat_map(|role| &role.policies).collect());
        let permissions = self.permissions(policies, roles.map(|role| role?.boundary.as_ref()));
        self.pairs.push(pair("role", false, permissions));
        if roles.iter().flatten().any(|role| role.trust.is_some()) {
            let trust = roles.map(|role| {
                let resource = role.and_then(|role| match &role.trust {
                    Some(trust) => self.parsed(trust.as_kind(PolicyKind::Trust)),
                    None => Some(Policy::unknown("only one side has the role's trust policy", role.span.clone())),
                });
                PolicySet { resource, ..PolicySet::default() }
            });
            self.pairs.push(pair("trust policy of role", true, trust));
        }
    }

    /// A policy whose text is kept elsewhere and that both sides have is left out, if that hides nothing.
    fn permissions(
        &mut self,
        policies: Both<Vec<&NamedPolicy>>,
        boundaries: Both<Option<&NamedPolicy>>,
    ) -> Both<PolicySet> {
        let same_boundary = matches!(boundaries, [Some(old), Some(new)] if is_same_elsewhere(old, new));
        let mut shared = [Vec::new(), Vec::new()];
        let mut sets = [0, 1].map(|side| {
            let mut set = PolicySet::default();
            for policy in &policies[side] {
                let is_shared = policies[1 - side].iter().any(|other| is_same_elsewhere(policy, other));
                let list = if is_shared { &mut shared[side] } else { &mut set.identity };
                list.extend(self.parsed(policy.as_kind(PolicyKind::Identity)));
            }
            let boundary = boundaries[side].filter(|_| !same_boundary);
            set.boundary = boundary.and_then(|policy| self.parsed(policy.as_kind(PolicyKind::Identity)));
            set
        });
        if !shared[0].is_empty() {
            // A change to a Deny or a boundary may bear on what only such a policy allows.
            let [old, new] = sets.clone().map(|set| self.over_everything(set, false));
            if seatrial_iam::compare(&old, &new) != seatrial_iam::Comparison::default() {
                sets.iter_mut().zip(shared).for_each(|(set, shared)| set.identity.extend(shared));
            }
        }
        sets
    }

    fn group(&mut self, (name, policies): Group, is_only: bool) {
        let all = || policies.iter().flatten();
        let Some(policy) = all().last() else { return };
        let trust = policy.kind.names_principals();
        let is_same = is_same_text([&policies[0], &policies[1]]);
        let sets = policies.each_ref().map(|side| {
            // A malformed policy that stays as it is does not keep the others from being compared.
            let side = side.iter().filter(|named| is_only || !is_same || named.policy().is_ok());
            let mut parsed: Vec<_> = side.filter_map(|named| self.parsed(named.policy())).collect();
            if trust { PolicySet { resource: parsed.pop(), ..PolicySet::default() } } else { parsed.into() }
        });
        let is_untouched = self.is_untouched(&policies);
        let is_anonymous = name.is_empty() || is_only && !policy.is_placed();
        let object = (!is_anonymous).then(|| format!("policy {name}"));
        let pair =
            |[old, new]: Both<PolicySet>| Pair { object: object.clone(), role: None, trust, is_untouched, old, new };

        // A Deny also binds what other policies allow. A lone file that grants something is taken for all there is.
        let denies: Vec<_> = all().flat_map(|policy| statements(policy)).map(is_deny).collect();
        let binds_others = denies.contains(&true) && (!is_only || policy.is_placed() || !denies.contains(&false));
        if binds_others && !is_same {
            let rails = sets.clone().map(|set| self.over_everything(set, trust));
            if [0, 1].iter().any(|&side| !is_within(&rails[side], &[&rails[1 - side], &sets[side]])) {
                self.pairs.push(pair(rails));
            }
        }
        self.pairs.push(pair(sets));
    }
}
