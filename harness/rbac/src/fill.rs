//! A cluster with a placeholder for each unknown subject and namespace that has an identity.
//!
//! Bindings only add up. So what one side grants a placeholder and the other does too, both grant whoever that is.

use std::collections::HashSet;
use std::sync::Arc;

use seatrial_source::{Digest, Part, Placeholders};

use crate::object::Principal;
use crate::text::Text;
use crate::{Authorizer, Binding, Object, Subject};

#[derive(Default)]
pub(crate) struct Filler {
    names: Placeholders,
    /// The users and groups of which nothing is known, not even that they are authenticated.
    strangers: HashSet<Principal>,
}

impl Filler {
    pub(crate) fn new(sides: [&Authorizer; 2]) -> Self {
        let mut filler = Self::default();
        for binding in sides.into_iter().flat_map(Authorizer::bindings) {
            let texts = binding.subjects.iter().flat_map(|subject| [&subject.name, &subject.namespace]);
            texts.chain([&binding.meta.namespace]).for_each(|text| filler.avoid(text));
        }
        filler
    }

    fn avoid(&mut self, text: &Text) {
        let parts = text.doubt().into_iter().flat_map(|doubt| &doubt.unknown.parts);
        let known = parts.filter_map(|part| if let Part::Text(known) = part { Some(known.as_str()) } else { None });
        known.chain(text.known()).for_each(|known| self.names.avoid(known));
    }

    pub(crate) fn is_stranger(&self, principal: &Principal) -> bool {
        self.strangers.contains(principal)
    }

    pub(crate) fn cluster(&mut self, side: &Authorizer) -> Authorizer {
        let has_doubt = |it: &Arc<Binding>| {
            it.meta.namespace.doubt().is_some() || it.subjects.iter().any(|subject| subject.doubt().is_some())
        };
        if !side.bindings().any(has_doubt) {
            return side.clone();
        }
        let mut filled = Authorizer::empty(side.version());
        for role in side.sorted_roles() {
            // The role stays too, since its namespace may be one that a binding names.
            filled.store(Object::Role(Arc::clone(role)));
            if let Some(namespace) = self.text(&role.meta.namespace) {
                let mut role = Arc::clone(role);
                Arc::make_mut(&mut role).meta.namespace = namespace;
                filled.store(Object::Role(role));
            }
        }
        for binding in side.bindings() {
            let mut own = Binding::clone(binding);
            own.subjects.iter_mut().for_each(|subject| self.subject(subject));
            // A Role that only may be in the same namespace would be lost from sight.
            if binding.role.kind.is("ClusterRole") || side.roles_of(binding).all(|(_, truth)| truth.is_yes()) {
                own.meta.namespace = self.text(&binding.meta.namespace).unwrap_or(own.meta.namespace);
            }
            filled.store(Object::Binding(Arc::new(own)));
        }
        filled
    }

    fn subject(&mut self, subject: &mut Subject) {
        if subject.kind.doubt().is_some() {
            let ids = [&subject.kind, &subject.name, &subject.namespace].map(Text::id);
            if let Some(ids) = ids.into_iter().collect::<Option<Vec<_>>>() {
                let usual = format!("<{}>", subject.name.to_string().replace(['<', '>'], ""));
                subject.name = self.names.of(Digest::of(ids), &usual).into();
                (subject.kind, subject.namespace) = ("Subject".into(), "".into());
                self.strangers.extend(subject.principal());
            }
            return;
        }
        if let Some(namespace) = self.text(&subject.namespace) {
            subject.namespace = namespace;
        }
        if let Some(name) = self.text(&subject.name) {
            subject.name = name;
            self.strangers.extend(subject.principal().filter(|_| !subject.kind.is("ServiceAccount")));
        }
    }

    fn text(&mut self, text: &Text) -> Option<Text> {
        let unknown = &text.doubt()?.unknown;
        let whole = [Part::Symbol(unknown.symbols().next()?.clone())];
        let parts = if unknown.parts.is_empty() { &whole[..] } else { &unknown.parts };
        let filled = parts.iter().map(|part| match part {
            Part::Text(known) => Some(known.clone()),
            Part::Symbol(symbol) => Some(self.names.of(symbol.id(), &unknown.placeholder(symbol)).to_owned()),
            Part::Hole => None,
        });
        filled.collect::<Option<String>>().map(Text::Known)
    }
}
