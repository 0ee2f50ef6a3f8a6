//! Which policies of one side are to be compared with which of the other.

use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_inputs::{Inputs, NamedPolicy, Role};
use seatrial_source::InputError;

/// The policies of one role, or one policy, on both sides.
pub(crate) struct Pair {
    /// Such as `role lbc`. None for the policy files that nothing names.
    pub(crate) object: Option<String>,
    /// The role's name, on the new side if it is there.
    pub(crate) role: Option<String>,
    /// It says who may use a role or a resource, and not what a role may do.
    pub(crate) trust: bool,
    pub(crate) old: PolicySet,
    pub(crate) new: PolicySet,
}

/// Something of each side, old then new.
type Both<T> = [T; 2];

const ALLOW_ALL: &str = r#"{"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}"#;
const ADMIT_ALL: &str = r#"{"Statement": {"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}}"#;

#[derive(Default)]
struct Pairing {
    pairs: Vec<Pair>,
    errors: Vec<InputError>,
}

/// Roles are matched by name, and so are the policies of no role. The identity policies that are left are one set.
pub(crate) fn pairs(old: &Inputs, new: &Inputs) -> Result<Vec<Pair>, Vec<InputError>> {
    let mut pairing = Pairing::default();
    let sides = [old, new];
    let of_kind = |kinds: &[PolicyKind]| -> Both<Vec<&NamedPolicy>> {
        sides.map(|side| side.policies.iter().filter(|policy| kinds.contains(&policy.kind)).collect())
    };
    let (mut loose, mut trusts) = (of_kind(&[PolicyKind::Identity]), of_kind(&[PolicyKind::Trust]));
    let mut roles: Both<Vec<&Role>> = sides.map(|side| side.roles.iter().collect());

    // One role, such as a plan's, against policy files.
    let stand_in;
    for (files, planned) in [(0, 1), (1, 0)] {
        if let ([], [role], [_, ..], []) =
            (&roles[files][..], &roles[planned][..], &loose[files][..], &loose[planned][..])
        {
            let mut made = Role::new(&role.name, role.span.clone());
            made.policies = loose[files].drain(..).cloned().collect();
            made.trust = if trusts[files].len() == 1 { trusts[files].pop().cloned() } else { None };
            let mut role = (*role).clone();
            role.trust = role.trust.filter(|_| made.trust.is_some());
            stand_in = [made, role];
            (roles[files], roles[planned]) = (vec![&stand_in[0]], vec![&stand_in[1]]);
            break;
        }
    }
    for role in matched(roles, |role| &role.name) {
        pairing.role(role);
    }

    let names = loose.clone().map(|side| side.into_iter().filter(|own| own.is_placed()).map(name).collect::<Vec<_>>());
    let is_named = |policy: &&NamedPolicy| policy.is_placed() && names.iter().all(|side| side.contains(&name(policy)));
    let named = loose.each_mut().map(|side| side.extract_if(.., |policy| is_named(policy)).collect());
    if loose.iter().any(|side| !side.is_empty()) {
        let [old, new] = pairing.permissions(loose, [None, None]);
        pairing.pairs.push(Pair { object: None, role: None, trust: false, old, new });
    }
    let others = [PolicyKind::Resource, PolicyKind::Boundary, PolicyKind::Session, PolicyKind::Scp, PolicyKind::Rcp];
    let singles = [named, trusts].into_iter().chain(others.map(|kind| of_kind(&[kind])));
    let singles: Vec<_> = singles.flat_map(|policies| matched(policies, name)).collect();
    let is_only = singles.len() == 1 && pairing.pairs.is_empty();
    for policy in singles {
        pairing.single(policy, is_only);
    }
    if pairing.errors.is_empty() { Ok(pairing.pairs) } else { Err(pairing.errors) }
}

/// A file is known by its own name, since the sides lie in different folders or revisions.
fn name(policy: &NamedPolicy) -> &str {
    if policy.is_placed() { &policy.name } else { policy.name.rsplit(['/', '\\', ':']).next().unwrap_or_default() }
}

/// By name. If that leaves one on each side, it was renamed.
fn matched<'a, T>([old, new]: Both<Vec<&'a T>>, name: impl Fn(&'a T) -> &'a str) -> Vec<Both<Option<&'a T>>> {
    let mut left = old;
    let mut take = |own: &'a T| left.iter().position(|other| name(other) == name(own)).map(|at| left.remove(at));
    let mut pairs: Vec<_> = new.into_iter().map(|own| [take(own), Some(own)]).collect();
    let mut added: Vec<_> = pairs.iter_mut().filter(|[old, _]| old.is_none()).collect();
    if let ([[old, _]], 1) = (added.as_mut_slice(), left.len()) {
        *old = left.pop();
    }
    pairs.extend(left.into_iter().map(|own| [Some(own), None]));
    pairs
}

fn is_same_elsewhere(a: &NamedPolicy, b: &NamedPolicy) -> bool {
    a.kept_elsewhere().is_some() && a.kept_elsewhere() == b.kept_elsewhere()
}

impl Pairing {
    fn parsed(&mut self, result: Result<Policy, Vec<InputError>>) -> Option<Policy> {
        result.map_err(|errors| self.errors.extend(errors)).ok()
    }

    fn everything(&mut self, kind: PolicyKind) -> Option<Policy> {
        let text = if kind.names_principals() { ADMIT_ALL } else { ALLOW_ALL };
        self.parsed(Policy::from_json("what other policies allow", text, kind))
    }

    fn role(&mut self, roles: Both<Option<&Role>>) {
        let Some(role) = roles[1].or(roles[0]) else { return };
        let pair = |object: &str, trust, [old, new]: Both<PolicySet>| Pair {
            object: Some(format!("{object} {}", role.name)),
            role: Some(role.name.clone()),
            trust,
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
            let [old, new] = sets.clone().map(|mut set| {
                set.identity.extend(self.everything(PolicyKind::Identity));
                set
            });
            if seatrial_iam::compare(&old, &new) != seatrial_iam::Comparison::default() {
                sets.iter_mut().zip(shared).for_each(|(set, shared)| set.identity.extend(shared));
            }
        }
        sets
    }

    fn single(&mut self, policies: Both<Option<&NamedPolicy>>, is_only: bool) {
        let Some(policy) = policies[1].or(policies[0]) else { return };
        let trust = policy.kind.names_principals();
        let mut sets = policies.map(|named| {
            let parsed = named.and_then(|named| self.parsed(named.policy()));
            if trust { PolicySet { resource: parsed, ..PolicySet::default() } } else { Vec::from_iter(parsed).into() }
        });
        // A policy that only denies is a guard rail for others, so it is compared by what it leaves of everything.
        if policy.is_placed() && sets.iter().all(|set| seatrial_iam::beyond(set, &[]).exists() == Some(false)) {
            for set in &mut sets {
                if trust {
                    set.rcps.push(Vec::from_iter(std::mem::replace(
                        &mut set.resource,
                        self.everything(PolicyKind::Resource),
                    )));
                } else {
                    set.identity.extend(self.everything(PolicyKind::Identity));
                }
            }
        }
        let [old, new] = sets;
        let object = (policy.is_placed() || !is_only).then(|| format!("policy {}", name(policy)));
        self.pairs.push(Pair { object, role: None, trust, old, new });
    }
}
