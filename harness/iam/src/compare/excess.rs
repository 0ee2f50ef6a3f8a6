//! What one side allows and no other does, grant by grant.

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::examples;
use super::found::{Found, Obstacle, Place};
use super::rules::{Atom, Entries, Literal, Rule, Rules, Side, Test};
use super::search::{Answer, Formula, satisfy};
use super::strings::may_overlap;
use super::theory::Theory;
use crate::catalog::{self, Action};
use crate::pattern::{Mode, Pattern};
use crate::{Doubt, PolicyKind, Request};

pub(super) struct Question<'q, 'a> {
    pub(super) rules: &'q Rules<'a>,
    pub(super) new: &'q Side<'a>,
    /// The result is told in the terms of this side's layers and denials.
    pub(super) old: &'q Side<'a>,
    pub(super) others: &'q [Side<'a>],
    pub(super) budget: &'q Budget,
}

/// The rules that may match the action, by number, each with whether it surely does.
type Relevant = Vec<(usize, bool)>;

/// One rule, with one reason for which the old side may refuse what the rule is about.
struct Probe<'q, 'a> {
    question: &'q Question<'q, 'a>,
    rule: &'q Rule<'a>,
    obstacle: Obstacle,
    /// One for each entry of the rule's `Resource`.
    resources: Vec<Option<Entries<'a>>>,
    /// Actions that the same rules match have the same answers.
    answers: FxHashMap<Relevant, Vec<Answer>>,
}

impl<'q, 'a> Question<'q, 'a> {
    /// The old side refuses a request because its first layer lacks an Allow, or else a later one does, or else a Deny
    /// matches. Each reason is probed from the rules that would overcome it.
    pub(super) fn answer(&'q self, found: &mut Vec<Found<'q, 'a>>, doubts: &mut Vec<(Option<Place>, Doubt)>) {
        // A side that only allows has all of each of its entries, so a large policy is not searched against itself.
        let plain = self.others.iter().filter(|side| side.layers.len() == 1 && side.denies.is_empty());
        let accepted = Vec::from_iter(plain.flat_map(|side| &side.layers[0].allows).copied());
        for (at, layer) in self.old.layers.iter().enumerate() {
            let counterpart = self.new.layers.get(at).filter(|own| own.kind == layer.kind).or(self.new.layers.first());
            let candidates = counterpart.map_or(&[][..], |own| &own.allows);
            let kept = [&layer.allows[..], &accepted].concat();
            self.probe(candidates, &kept, Obstacle::NoAllow(at), found, doubts);
        }
        self.probe(&self.old.denies, &self.new.denies, Obstacle::Deny, found, doubts);
    }

    /// An entry that the other side has too, in the same scope, makes no difference.
    fn probe(
        &'q self,
        candidates: &[usize],
        kept: &[usize],
        obstacle: Obstacle,
        found: &mut Vec<Found<'q, 'a>>,
        doubts: &mut Vec<(Option<Place>, Doubt)>,
    ) {
        let kept = kept.iter().map(|number| &self.rules.rules[*number]).filter(|rule| !rule.statement.action.negated);
        let kept = kept.flat_map(|rule| rule.statement.action.values().map(|pattern| (rule.scope_id, pattern)));
        let mut seen: FxHashSet<(usize, &Pattern)> = kept.collect();
        for rule in candidates.iter().map(|number| &self.rules.rules[*number]) {
            let resources = match &rule.statement.resource {
                Some(element) => Entries::of(element).split().into_iter().map(Some).collect(),
                None => vec![None],
            };
            let mut probe = Probe { question: self, rule, obstacle, resources, answers: FxHashMap::default() };
            for action in Entries::of(&rule.statement.action).split() {
                if action
                    .only()
                    .is_some_and(|only| only.value.is_identified() && !seen.insert((rule.scope_id, &only.value)))
                {
                    continue;
                }
                if self.budget.is_spent() {
                    return doubts.push((None, probe.too_hard()));
                }
                found.extend(probe.entry(action, doubts));
            }
        }
    }

    /// The new side allows the request, the old side refuses it for this reason, and the others refuse it.
    fn formula(&self, obstacle: Obstacle, relevant: &Relevant) -> Formula<'a> {
        let matches = |numbers: &[usize], wanted: bool| {
            let present = relevant.iter().filter(|(number, _)| numbers.binary_search(number).is_ok());
            let rules = present.map(|(number, has_action)| {
                let rule = &self.rules.rules[*number];
                let atoms = rule.scope.iter().chain((!has_action).then_some(&rule.action));
                let literals = atoms.map(|atom| Formula::Is(Literal { atom: *atom, wanted })).collect();
                if wanted { Formula::All(literals) } else { Formula::Any(literals) }
            });
            if wanted { Formula::Any(rules.collect()) } else { Formula::All(rules.collect()) }
        };
        let mut parts = vec![matches(&self.new.denies, false)];
        let passed = match obstacle {
            Obstacle::NoAllow(at) => {
                parts.push(matches(&self.old.layers[at].allows, false));
                at
            }
            Obstacle::Deny => self.old.layers.len(),
        };
        parts
            .extend(self.new.layers.iter().chain(&self.old.layers[..passed]).map(|layer| matches(&layer.allows, true)));
        parts.extend(self.others.iter().map(|side| {
            let lacking = side.layers.iter().map(|layer| matches(&layer.allows, false));
            Formula::Any(lacking.chain([matches(&side.denies, true)]).collect())
        }));
        Formula::All(parts)
    }

    /// The rules that may share an action with these entries.
    fn overlapping(&self, action: Entries<'_>) -> Relevant {
        let shares = |rule: &Rule<'_>| {
            let own = &rule.statement.action;
            // A budget that runs out here stops the search that follows.
            let _ = self.budget.spend(1 + own.entries.len() / 4);
            own.negated
                || action.only().is_none_or(|only| own.values().any(|pattern| may_overlap(pattern, &only.value)))
        };
        self.rules
            .rules
            .iter()
            .enumerate()
            .filter(|(_, rule)| shares(rule))
            .map(|(number, _)| (number, false))
            .collect()
    }
}

impl<'q, 'a> Probe<'q, 'a> {
    fn too_hard(&self) -> Doubt {
        Doubt::new("comparing this statement takes more work than the fixed budget allows", &self.rule.statement.span)
    }

    /// What differs within one entry of the rule's `Action`.
    fn entry(&mut self, action: Entries<'a>, doubts: &mut Vec<(Option<Place>, Doubt)>) -> Option<Found<'q, 'a>> {
        let name = action.only().filter(|only| only.value.literal().is_some()).map(|only| only.text.as_str());
        let answers = match name {
            Some(name) => self.named(name).to_vec(),
            None => {
                let name = examples::action(action.only().map_or("*", |only| &only.text));
                self.ask(&name, Some(action), &self.question.overlapping(action), &self.resources)
            }
        };
        let (mut resources, mut witness) = (Vec::new(), None);
        for (resource, answer) in self.resources.iter().zip(answers) {
            match answer {
                Answer::Witness(request) => {
                    resources.push(*resource);
                    witness = witness.or(Some(request));
                }
                Answer::Unknown(doubt) => {
                    let place = Place::new(self.rule, self.obstacle, action, *resource);
                    doubts.push((Some(place), doubt.unwrap_or_else(|| self.too_hard())));
                }
                Answer::None => {}
            }
        }
        let mut witness = witness?;
        let covers = match name {
            Some(name) => {
                witness.set_action(name);
                catalog::action(&witness.folded_action).into_iter().collect()
            }
            None => self.covered(action),
        };
        Some(Found { rule: self.rule, obstacle: self.obstacle, action, resources, covers, witness })
    }

    fn named(&mut self, name: &str) -> &[Answer] {
        let relevant = self.question.rules.with_action(&Request::new(name, ""));
        let _ = self.question.budget.spend(8 + relevant.len() + self.resources.len());
        if !self.answers.contains_key(&relevant) {
            let answers = self.ask(name, None, &relevant, &self.resources);
            self.answers.insert(relevant.clone(), answers);
        }
        &self.answers[&relevant]
    }

    /// The catalog's actions that a wildcard brings into the difference.
    fn covered(&mut self, action: Entries<'a>) -> Vec<&'static Action> {
        let everything = Pattern::glob("*", Mode::Plain);
        let listed = catalog::matching(action.only().map_or(&everything, |only| &only.value));
        let matched =
            listed.filter(|own| !action.negated || !action.patterns().any(|pattern| pattern.covers(&own.folded)));
        let budget = self.question.budget;
        let affordable = matched.take_while(|_| !budget.is_spent());
        affordable
            .filter(|own| self.named(&own.name).iter().any(|answer| matches!(answer, Answer::Witness(_))))
            .collect()
    }

    /// One answer for each resource entry. The action is `name`, or any that `varied` matches.
    fn ask(
        &self,
        name: &str,
        varied: Option<Entries<'a>>,
        relevant: &Relevant,
        resources: &[Option<Entries<'a>>],
    ) -> Vec<Answer> {
        let Question { rules, budget, .. } = self.question;
        let formula = self.question.formula(self.obstacle, relevant);
        let is_trust = self.rule.kind == PolicyKind::Trust;
        let hints = if is_trust { examples::role() } else { examples::resources(&name.to_ascii_lowercase()) };
        let mut start = Request::new(name, &hints[0]);
        if self.question.new.layers.iter().any(|layer| layer.kind.names_principals()) {
            start = start.with_principal(format!("arn:aws:iam::{}:role/example", examples::OTHER_ACCOUNT));
        }
        let theory =
            Theory { keys: &rules.keys, start: &start, fixed_action: varied.is_none(), resources: &hints, budget };
        let answer = |resource: &Option<Entries<'a>>| {
            let entries = [varied.map(Test::Action), resource.map(Test::Resource)].into_iter().flatten();
            let entries = entries.enumerate().map(|(at, test)| Atom { id: rules.atoms + 1 + at, test });
            let atoms = entries.chain(self.rule.scope.iter().copied());
            let within = Formula::All(atoms.map(|atom| Formula::Is(Literal { atom, wanted: true })).collect());
            satisfy(&[&within, &formula], &theory)
        };
        resources.iter().map(answer).collect()
    }
}

impl<'q, 'a> Question<'q, 'a> {
    /// A witness of the same difference for one of the catalog's actions, on a resource that this action takes if any
    /// of the entries has one.
    pub(super) fn realistic(&'q self, found: &Found<'q, 'a>, action: &Action) -> Option<Request> {
        let Found { rule, obstacle, .. } = *found;
        let probe = Probe { question: self, rule, obstacle, resources: Vec::new(), answers: FxHashMap::default() };
        let relevant = self.rules.with_action(&Request::new(&action.name, ""));
        let kind = |arn: &str| {
            arn.splitn(6, ':').nth(5).and_then(|part| part.split_once(['/', ':'])).map(|(kind, _)| kind.to_owned())
        };
        let service = |arn: &str| arn.split(':').nth(2).map(str::to_owned);
        let fits = |entry: &Option<Entries<'_>>| {
            let Some(only) = entry.and_then(Entries::only) else { return true };
            action.example_arns().any(|arn| service(arn) == service(&only.text) && kind(arn) == kind(&only.text))
                || action.example_arns().any(|arn| !only.value.is_open() && only.value.covers(arn))
        };
        let mut resources = found.resources.clone();
        resources.sort_by_cached_key(|entry| !fits(entry));
        resources.chunks(1).find_map(|resource| match probe.ask(&action.name, None, &relevant, resource).pop()? {
            Answer::Witness(request) => Some(request),
            Answer::None | Answer::Unknown(_) => None,
        })
    }
}
