//! A statement, and whether it applies to a request.

use seatrial_source::{Digest, Span};

use crate::Request;
use crate::condition::Condition;
use crate::listed::Listed;
use crate::pattern::{Mode, Pattern, Piece};
use crate::principal::{Naming, Principal};
use crate::trustee::Trustee;
use crate::truth::{Doubt, Truth};

#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub(crate) span: Span,
    pub(crate) sid: Option<String>,
    /// Absent when it is not known.
    pub(crate) effect: Option<Effect>,
    /// In lower case.
    pub(crate) action: Element<Pattern>,
    pub(crate) resource: Option<Element<Pattern>>,
    pub(crate) principal: Option<Element<Trustee>>,
    pub(crate) conditions: Vec<Condition>,
    /// Conditions whose key is only partly known, with the form of that key.
    pub(crate) unkeyed: Vec<(Pattern, Condition)>,
    /// Set when the effect, or some of the conditions, are not known. The statement then never surely applies.
    pub(crate) doubt: Option<Doubt>,
    /// The parts of that doubt, but for the conditions whose key has an identity.
    pub(crate) provisos: Vec<Proviso>,
}

/// Something unknown that has to hold for a statement to apply.
#[derive(Debug, Clone)]
pub(crate) struct Proviso {
    pub(crate) doubt: Doubt,
    /// Provisos with one id hold for the same requests.
    pub(crate) id: Option<Digest>,
}

impl Proviso {
    /// `place` tells apart the ways in which one value can be read.
    pub(crate) fn new(doubt: Doubt, place: &str, value: Option<Digest>) -> Self {
        Self { doubt, id: value.map(|value| Digest::of([place.as_bytes(), value.as_ref()])) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Effect {
    Allow,
    Deny,
}

/// `Action`, `Resource` or `Principal`, or its Not form.
#[derive(Debug, Clone)]
pub(crate) struct Element<T> {
    pub(crate) span: Span,
    pub(crate) negated: bool,
    pub(crate) entries: Vec<Listed<T>>,
    /// Entries that AWS accepts and that match nothing.
    pub(crate) inert: Vec<Listed<()>>,
    /// Second readings of the ARNs in which a star ends one of the first five fields. AWS's guide lets that star run on past
    /// colons, and its labelled samples do not.
    pub(crate) run_on: Vec<T>,
}

impl<T> Element<T> {
    pub(crate) fn new(span: Span, negated: bool) -> Self {
        Self { span, negated, entries: Vec::new(), inert: Vec::new(), run_on: Vec::new() }
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|listed| &listed.value)
    }

    fn matches(&self, test: impl FnMut(&T) -> Truth) -> Truth {
        Truth::any(self.values(), test).negated_if(self.negated)
    }
}

impl Element<Pattern> {
    pub(crate) fn may_run_on(&self, request: &Request) -> bool {
        let resource = &request.resource;
        let has_spare_colon = |pattern: &&Pattern| resource.text.matches(':').nth(pattern.colons()).is_some();
        self.run_on.iter().filter(has_spare_colon).any(|pattern| pattern.matches(resource, request) != Truth::False)
    }
}

impl Statement {
    /// Any number of statements of which nothing is known.
    pub(crate) fn unknown(proviso: Proviso) -> Self {
        let span = proviso.doubt.span.clone();
        let value = Pattern::new([Piece::Any], Mode::Plain);
        let entries = vec![Listed { value, text: "*".to_owned(), starred: None, span: span.clone(), unknown: None }];
        let action = Element { entries, ..Element::new(span.clone(), false) };
        let (resource, principal, conditions, unkeyed) = (None, None, Vec::new(), Vec::new());
        let (doubt, provisos) = (Some(proviso.doubt.clone()), vec![proviso]);
        Self { span, sid: None, effect: None, action, resource, principal, conditions, unkeyed, doubt, provisos }
    }

    /// Whether any part of it is an unknown with an identity.
    pub(crate) fn has_symbol(&self) -> bool {
        let operands = self.conditions.iter().flat_map(|condition| &condition.values);
        let trustees = self.principal.iter().flat_map(Element::values);
        let mut patterns = (self.action.values().chain(self.resource.iter().flat_map(Element::values)))
            .chain(self.unkeyed.iter().map(|(key, _)| key))
            .chain(operands.filter_map(|listed| listed.value.pattern()))
            .chain(trustees.filter_map(Trustee::pattern));
        self.provisos.iter().any(|proviso| proviso.id.is_some()) || patterns.any(|it| it.blanks().next().is_some())
    }

    pub(crate) fn may(&self, effect: Effect) -> bool {
        self.effect.is_none_or(|own| own == effect)
    }

    pub(crate) fn action_matches(&self, request: &Request) -> Truth {
        self.action.matches(|pattern| pattern.matches_action(request))
    }

    pub(crate) fn may_have_action(&self, request: &Request) -> bool {
        self.action_matches(request) != Truth::False
    }

    pub(crate) fn may_allow_caller(&self, request: &Request) -> bool {
        self.may(Effect::Allow) && self.grants_to(Naming::Account, request) != Truth::False
    }

    pub(crate) fn resource_matches(&self, request: &Request) -> Truth {
        let Some(element) = &self.resource else { return Truth::True };
        Truth::any(element.values(), |pattern| pattern.matches(&request.resource, request))
            .or(|| Truth::perhaps(element.may_run_on(request)))
            .negated_if(element.negated)
    }

    /// All but the action and the principal.
    pub(crate) fn scope_matches(&self, request: &Request) -> Truth {
        let known = match self.doubt {
            Some(_) => {
                Truth::perhaps(self.unkeyed.iter().all(|(key, condition)| condition.may_hold_under(key, request)))
            }
            None => Truth::True,
        };
        known.and(|| self.resource_matches(request)).and(|| Truth::all(&self.conditions, |test| test.holds(request)))
    }

    /// Whether, as an Allow, it names the caller at least this closely.
    pub(crate) fn grants_to(&self, at_least: Naming, request: &Request) -> Truth {
        let Some(element) = &self.principal else { return Truth::True };
        let from = if element.negated { Naming::Account } else { at_least };
        let namings = [Naming::Account, Naming::Role, Naming::Itself].into_iter().filter(|naming| *naming >= from);
        element.matches(|trustee| Truth::any(namings.clone(), |naming| trustee.names(naming, request)))
    }

    /// Whether, as a Deny, it reaches the caller. `NotPrincipal` spares only one that it lists under each identity.
    pub(crate) fn denies_to(&self, request: &Request, has_boundary: bool) -> Truth {
        match &self.principal {
            Some(element) if element.negated => Truth::from(has_boundary).or(|| {
                let namings = request.principal.as_ref().map_or(&[Naming::Itself][..], Principal::namings);
                Truth::any(namings, |naming| element.matches(|trustee| trustee.names(*naming, request)))
            }),
            _ => self.grants_to(Naming::Account, request),
        }
    }
}
