//! Policy sets as rules: conjunctions of atoms, each a test of one part of a request.

use rustc_hash::FxHashMap;
use seatrial_source::Digest;

use super::keys::KeyUse;
use crate::condition::{Condition, Operand};
use crate::listed::Listed;
use crate::operator::Operator;
use crate::pattern::Pattern;
use crate::principal::Naming;
use crate::statement::{Effect, Element, Proviso, Statement};
use crate::trustee::Trustee;
use crate::truth::{Doubt, Truth};
use crate::{Cited, Policy, PolicyKind, PolicySet, Request};

/// Some or all entries of `Action` or `Resource`.
#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    pub(super) listed: &'a [Listed<Pattern>],
    pub(super) negated: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Test<'a> {
    Action(Entries<'a>),
    Resource(Entries<'a>),
    Principal(&'a Statement, Effect),
    Condition(&'a Condition),
    /// Whatever else a statement may ask.
    Unknown(&'a Doubt),
}

/// Atoms with one id hold for the same requests, under any one reading of what is unsettled.
#[derive(Clone, Copy)]
pub(super) struct Atom<'a> {
    pub(super) id: usize,
    pub(super) test: Test<'a>,
}

/// A statement, as an Allow or as a Deny.
pub(super) struct Rule<'a> {
    pub(super) statement: &'a Statement,
    pub(super) kind: PolicyKind,
    pub(super) position: usize,
    pub(super) action: Atom<'a>,
    /// The other atoms, with the resource last.
    pub(super) scope: Vec<Atom<'a>>,
    /// The same for rules with the same scope.
    pub(super) scope_id: usize,
}

/// Policies among which one Allow is needed.
pub(super) struct Layer<'a> {
    pub(super) kind: PolicyKind,
    pub(super) policies: &'a [Policy],
    /// Numbers of rules.
    pub(super) allows: Vec<usize>,
}

/// A request is allowed if each layer allows it and no Deny matches.
#[derive(Default)]
pub(super) struct Side<'a> {
    pub(super) layers: Vec<Layer<'a>>,
    pub(super) denies: Vec<usize>,
}

/// The two halves of a policy set. They are compared apart, since each has to allow a request across accounts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Half {
    Caller,
    Resource,
}

#[derive(PartialEq, Eq, Hash)]
enum Meaning<'a> {
    Action(bool, Vec<&'a Pattern>),
    /// An unknown statement allows some requests, and denies others.
    Proviso(Effect, Digest),
    Resource(bool, Vec<&'a Pattern>),
    Principal(Option<Effect>, Vec<&'a Trustee>),
    Condition(Operator, &'a str, Vec<&'a Operand>),
}

/// The rules of all the sides of one comparison.
#[derive(Default)]
pub(super) struct Rules<'a> {
    pub(super) rules: Vec<Rule<'a>>,
    pub(super) keys: FxHashMap<&'a str, KeyUse>,
    /// Each policy, and for each of its statements the numbers of its rules.
    policies: Vec<(&'a Policy, Vec<std::ops::Range<usize>>)>,
    meanings: FxHashMap<Meaning<'a>, usize>,
    scopes: FxHashMap<Vec<usize>, usize>,
    pub(super) atoms: usize,
}

impl<'a> Entries<'a> {
    pub(super) fn of(element: &'a Element<Pattern>) -> Self {
        Self { listed: &element.entries, negated: element.negated }
    }

    /// Each entry alone. Those of a Not form mean something only together.
    pub(super) fn split(self) -> Vec<Self> {
        if self.negated { vec![self] } else { self.listed.chunks(1).map(|listed| Self { listed, ..self }).collect() }
    }

    pub(super) fn patterns(self) -> impl Iterator<Item = &'a Pattern> + Clone {
        self.listed.iter().map(|listed| &listed.value)
    }

    pub(super) fn only(self) -> Option<&'a Listed<Pattern>> {
        self.listed.first().filter(|_| !self.negated)
    }
}

impl<'a> Test<'a> {
    pub(super) fn holds(self, request: &Request) -> Truth {
        let any = |entries: Entries<'_>, test: &dyn Fn(&Pattern) -> Truth| {
            Truth::any(entries.patterns(), test).negated_if(entries.negated)
        };
        match self {
            Self::Action(entries) => any(entries, &|pattern| pattern.matches_action(request)),
            Self::Resource(entries) => any(entries, &|pattern| pattern.matches(&request.resource, request)),
            Self::Principal(statement, Effect::Allow) => statement.grants_to(Naming::Account, request),
            Self::Principal(statement, Effect::Deny) => statement.denies_to(request, false),
            Self::Condition(condition) => condition.holds(request),
            Self::Unknown(_) => Truth::Unknown,
        }
    }

    /// About the steps that [`Test::holds`] takes.
    pub(super) fn cost(self) -> usize {
        1 + match self {
            // A star before the end is tried at each letter of the name.
            Self::Action(entries) => entries.patterns().map(|own| if own.pieces.len() > 2 { 8 } else { 1 }).sum(),
            Self::Resource(entries) => entries.listed.len(),
            Self::Principal(statement, _) => statement.principal.as_ref().map_or(0, |element| element.entries.len()),
            Self::Condition(condition) => condition.values.len(),
            Self::Unknown(_) => 0,
        }
    }

    /// The patterns in which variables may stand.
    pub(super) fn patterns(self) -> impl Iterator<Item = &'a Pattern> {
        let (entries, condition) = match self {
            Self::Resource(entries) => (Some(entries), None),
            Self::Condition(condition) => (None, Some(condition)),
            _ => (None, None),
        };
        entries.into_iter().flat_map(Entries::patterns).chain(condition.into_iter().flat_map(Condition::patterns))
    }

    /// A part of it that is not known.
    pub(super) fn unknown(self) -> Option<Doubt> {
        match self {
            Self::Action(entries) | Self::Resource(entries) => entries.listed.iter().find_map(Listed::doubt),
            Self::Principal(statement, _) => statement.principal.as_ref()?.entries.iter().find_map(Listed::doubt),
            Self::Condition(condition) => condition.values.iter().find_map(Listed::doubt),
            Self::Unknown(doubt) => Some(doubt.clone()),
        }
    }

    /// Whether each unknown in it has an identity.
    fn is_identified(self) -> bool {
        match self {
            Self::Action(entries) | Self::Resource(entries) => entries.patterns().all(Pattern::is_identified),
            Self::Principal(statement, _) => {
                let trustees = statement.principal.iter().flat_map(Element::values);
                trustees.filter_map(Trustee::pattern).all(Pattern::is_identified)
            }
            Self::Condition(condition) => {
                condition.patterns().all(Pattern::is_identified)
                    && condition.values.iter().all(|listed| listed.value != Operand::Unknown(None))
            }
            Self::Unknown(_) => true,
        }
    }

    pub(super) fn shares_dimension(self, other: Self) -> bool {
        match (self, other) {
            (Self::Condition(a), Self::Condition(b)) => a.key.folded == b.key.folded,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }
}

impl Atom<'_> {
    pub(super) fn is_resource(&self) -> bool {
        matches!(self.test, Test::Resource(_))
    }
}

impl Rule<'_> {
    pub(super) fn cited(&self) -> Cited {
        Cited::new(self.kind, self.position, self.statement)
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

impl<'a> Rules<'a> {
    pub(super) fn side(&mut self, set: &'a PolicySet, half: Half) -> Side<'a> {
        let mut layers = Vec::new();
        if half == Half::Resource {
            let is_trust = set.resource.as_ref().is_some_and(|policy| policy.kind() == PolicyKind::Trust);
            layers.push((if is_trust { PolicyKind::Trust } else { PolicyKind::Resource }, set.resource.as_slice()));
        } else {
            layers.push((PolicyKind::Identity, &set.identity[..]));
            let limits = [(PolicyKind::Boundary, &set.boundary), (PolicyKind::Session, &set.session)];
            layers
                .extend(limits.into_iter().filter(|(_, own)| own.is_some()).map(|(kind, own)| (kind, own.as_slice())));
            layers.extend(set.scps.iter().map(|level| (PolicyKind::Scp, &level[..])));
        }
        layers.extend(set.rcps.iter().map(|level| (PolicyKind::Rcp, &level[..])));
        let mut side = Side::default();
        for (kind, policies) in layers {
            let mut allows = Vec::new();
            for policy in policies {
                let mut numbers = Vec::new();
                for (position, statement) in policy.statements().iter().enumerate() {
                    let first = self.rules.len();
                    for (effect, list) in [(Effect::Allow, &mut allows), (Effect::Deny, &mut side.denies)] {
                        if statement.may(effect) {
                            list.push(self.rule(kind, position, statement, effect));
                        }
                    }
                    numbers.push(first..self.rules.len());
                }
                self.policies.push((policy, numbers));
            }
            if kind != PolicyKind::Rcp {
                side.layers.push(Layer { kind, policies, allows });
            }
        }
        side
    }

    fn rule(&mut self, kind: PolicyKind, position: usize, statement: &'a Statement, effect: Effect) -> usize {
        let mut scope = Vec::new();
        for Proviso { doubt, id } in &statement.provisos {
            scope.push(self.atom(Test::Unknown(doubt), id.map(|id| Meaning::Proviso(effect, id))));
        }
        // Keys with different symbols count as different keys. That only adds requests, so a proof still holds.
        let keyed = statement.unkeyed.iter().filter(|(key, _)| key.is_identified()).map(|(_, condition)| condition);
        for condition in statement.conditions.iter().chain(keyed) {
            self.keys.entry(&condition.key.folded).or_default().add(condition);
            let values = sorted(condition.values.iter().map(|listed| &listed.value));
            let meaning = Meaning::Condition(condition.operator, &condition.key.folded, values);
            scope.push(self.atom(Test::Condition(condition), Some(meaning)));
        }
        if let Some(element) = &statement.principal {
            let meaning = Meaning::Principal(element.negated.then_some(effect), sorted(element.values()));
            scope.push(self.atom(Test::Principal(statement, effect), Some(meaning)));
        }
        if let Some(element) = &statement.resource {
            let meaning = Meaning::Resource(element.negated, sorted(element.values()));
            scope.push(self.atom(Test::Resource(Entries::of(element)), Some(meaning)));
        }
        let next = self.scopes.len();
        let scope_id = *self.scopes.entry(sorted(scope.iter().map(|atom| atom.id))).or_insert(next);
        let actions = &statement.action;
        let meaning =
            actions.values().any(Pattern::has_hole).then(|| Meaning::Action(actions.negated, sorted(actions.values())));
        let action = self.atom(Test::Action(Entries::of(actions)), meaning);
        self.rules.push(Rule { statement, kind, position, action, scope, scope_id });
        self.rules.len() - 1
    }

    fn atom(&mut self, test: Test<'a>, meaning: Option<Meaning<'a>>) -> Atom<'a> {
        self.atoms += 1;
        // Without an identity, two unknown values are not the same value, however alike they are written.
        let meaning = meaning.filter(|_| test.is_identified());
        Atom { id: meaning.map_or(self.atoms, |meaning| *self.meanings.entry(meaning).or_insert(self.atoms)), test }
    }

    /// The rules that may match an action, in order, each with whether it surely does.
    pub(super) fn with_action(&self, request: &Request) -> Vec<(usize, bool)> {
        let mut found = Vec::new();
        for (policy, numbers) in &self.policies {
            policy.visit(request, |position, _, matched| {
                found.extend(numbers[position].clone().map(|number| (number, matched == Truth::True)));
            });
        }
        found.sort_unstable_by_key(|(number, sure)| (*number, !sure));
        found.dedup_by_key(|(number, _)| *number);
        found
    }
}

/// An atom, and whether it is to hold.
#[derive(Clone, Copy)]
pub(super) struct Literal<'a> {
    pub(super) atom: Atom<'a>,
    pub(super) wanted: bool,
}
