//! Evaluates a profile's expressions for one installation.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use seatrial_inputs::{Inputs, ItemId, Object};
use seatrial_source::{Node, Part, Unknown, Value};

use super::installation::Installation;
use super::place::Place;
use super::text::Text;
use super::values::{Doubt, Found, any_pair, truth};
use super::{functions, settings};
use crate::profile::expression::{Expr, Function};
use crate::profile::model::Model;
use crate::profile::version::Version;
use crate::symbols::with_outputs;

/// How many texts one template may give.
const MOST_TEXTS: usize = 10_000;

/// The objects that an expression is about, by name. The last of a name counts.
pub(super) type Scope<'a> = [(&'a str, Found)];

pub(super) struct Evaluator<'a> {
    pub(super) profile: &'a Model,
    pub(super) inputs: &'a Inputs,
    pub(super) installation: &'a Installation,
    pub(super) release: Version,
    /// Absent while the installation itself is being read.
    pub(super) place: Option<&'a Place>,
    /// What each subject so far has given.
    pub(super) found: HashMap<&'a str, Vec<Found>>,
    objects: RefCell<HashMap<String, Vec<Found>>>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(installation: &'a Installation, inputs: &'a Inputs, place: Option<&'a Place>) -> Self {
        let (profile, release) = (installation.profile.model(), installation.simulated_as());
        Self { profile, inputs, installation, release, place, found: HashMap::new(), objects: RefCell::default() }
    }

    /// A value that the profile itself gives.
    pub(super) fn own(&self, value: Value) -> Found {
        Found::new(value, &self.profile.span)
    }

    pub(super) fn is_own(&self, found: &Found) -> bool {
        found.node.span.file() == self.profile.span.file()
    }

    pub(super) fn optional(&self, expr: Option<&Expr>, scope: &Scope) -> Vec<Found> {
        expr.map(|expr| self.eval(expr, scope)).unwrap_or_default()
    }

    /// As [`truth`]. A condition that is not there holds.
    pub(super) fn holds(&self, condition: Option<&Expr>, scope: &Scope) -> Option<Found> {
        condition.map_or_else(|| Some(self.own(Value::Bool(true))), |it| truth(&self.eval(it, scope)))
    }

    pub(super) fn eval(&self, expr: &Expr, scope: &Scope) -> Vec<Found> {
        let yes = || self.own(Value::Bool(true));
        let holds = |expr| self.holds(Some(expr), scope).map(|it| it.with(Value::Bool(true)));
        match expr {
            Expr::Text(text) => vec![self.own(Value::String(text.clone()))],
            Expr::Template(pieces) => self.template(pieces, scope),
            Expr::Name(name) => self.name(name, scope),
            Expr::List(all) => all.iter().flat_map(|it| self.eval(it, scope)).collect(),
            Expr::Field(..) if let Some(path) = path_in_values(expr) => {
                self.installation.values.get(&path).iter().flat_map(Found::of).collect()
            }
            Expr::Field(holder, key) => {
                let (holders, keys) = (self.eval(holder, scope), self.eval(key, scope));
                holders.iter().flat_map(|holder| keys.iter().flat_map(|key| field(holder, key))).collect()
            }
            Expr::Filter(all, test) => {
                let keep = |found: Found| {
                    let passed = self.holds(Some(test), &[scope, &[("it", found.clone())]].concat())?;
                    Some(found.perhaps(passed.doubt.as_ref()))
                };
                self.eval(all, scope).into_iter().filter_map(keep).collect()
            }
            Expr::Not(inner) => {
                holds(inner).map_or(Some(yes()), |it| it.doubt.is_some().then_some(it)).into_iter().collect()
            }
            Expr::And(all) => {
                // The last place in the user's files is the most particular cause.
                let both = |so_far: Found, next| {
                    let next = holds(next)?;
                    let (kept, other) = if self.is_own(&next) { (so_far, next) } else { (next, so_far) };
                    Some(kept.perhaps(other.doubt.as_ref()))
                };
                all.iter().try_fold(yes(), both).into_iter().collect()
            }
            Expr::Or(all) => truth(&Vec::from_iter(all.iter().filter_map(holds))).into_iter().collect(),
            Expr::Equal(left, right) => any_pair(&self.eval(left, scope), &self.eval(right, scope), Text::equals),
            Expr::Release(ranges) => ranges.contains(self.release).then(yes).into_iter().collect(),
            Expr::Objects(kinds) => kinds.iter().flat_map(|kind| self.objects(kind)).collect(),
            Expr::Found(subject) => self.found.get(subject.as_str()).cloned().unwrap_or_default(),
            Expr::Call(Function::If, arguments) => self.choose(arguments, scope),
            Expr::Call(Function::First, arguments) => functions::first(arguments.iter().map(|it| self.eval(it, scope))),
            Expr::Call(function, arguments) => {
                let [one, other] = [0, 1].map(|at| self.optional(arguments.get(at), scope));
                functions::apply(*function, one, &other, &yes())
            }
        }
    }

    /// Where a condition is not known, either branch may be taken.
    fn choose(&self, arguments: &[Expr], scope: &Scope) -> Vec<Found> {
        let [condition, then, rest @ ..] = arguments else { return self.optional(arguments.first(), scope) };
        match self.holds(Some(condition), scope).map(|it| it.doubt) {
            None => self.choose(rest, scope),
            Some(None) => self.eval(then, scope),
            Some(doubt) => {
                let both = self.eval(then, scope).into_iter().chain(self.choose(rest, scope));
                both.map(|found| found.perhaps(doubt.as_ref())).collect()
            }
        }
    }

    fn template(&self, pieces: &[Expr], scope: &Scope) -> Vec<Found> {
        let mut all = vec![(self.own(Value::Null), Text::default(), String::new())];
        for piece in pieces {
            let values = self.eval(piece, scope);
            if all.len() * values.len() > MOST_TEXTS {
                return vec![self.own(Value::Unknown(Unknown::new(format!("it has over {MOST_TEXTS} values"))))];
            }
            let join = |(so_far, text, reason): &(Found, Text, String), next: &Found| {
                let (kept, other) = if self.is_own(next) { (so_far, next) } else { (next, so_far) };
                let reason = if reason.is_empty() { next.reason() } else { reason };
                Some((kept.clone().perhaps(other.doubt.as_ref()), text.join(&next.text()?), reason.to_owned()))
            };
            all = all.iter().flat_map(|so_far| values.iter().filter_map(|next| join(so_far, next))).collect();
        }
        let finish = |(found, text, reason): (Found, Text, String)| match text.parts() {
            // Even if nothing of it is known, it is some text.
            [Part::Hole] => found.with(some_text(&reason)),
            _ => found.with(text.into_value(&reason)),
        };
        all.into_iter().map(finish).collect()
    }

    fn name(&self, name: &str, scope: &Scope) -> Vec<Found> {
        if let Some((_, found)) = scope.iter().rfind(|(own, _)| *own == name) {
            return vec![found.clone()];
        }
        if let Some(expr) = self.profile.lets.get(name) {
            return self.eval(expr, scope);
        }
        if let Some(setting) = self.profile.settings.get(name) {
            let default = || self.optional(setting.default.as_ref(), &[]);
            return settings::value(setting, &self.installation.given, default);
        }
        let placed = |text: fn(&Place) -> &Text| {
            self.place.map(|place| text(place).clone().into_value(&format!("the files do not give the {name}")))
        };
        let value = match name {
            "account" => placed(|place| &place.account),
            "cluster" => placed(|place| &place.cluster),
            "partition" => placed(|place| &place.partition),
            "region" => placed(|place| &place.region),
            "add-on" => Some(Value::Bool(self.installation.is_add_on)),
            "chart" => Some(Value::Bool(self.installation.chart_version.is_some())),
            "any" => Some(Value::Unknown(Unknown::new("the files do not show it"))),
            "id" => Some(some_text("the files do not show it")),
            "release-name" => return self.installation.release_name.iter().flat_map(Found::of).collect(),
            _ => None,
        };
        value.map(|value| self.own(value)).into_iter().collect()
    }

    fn objects(&self, kind: &str) -> Vec<Found> {
        let read = || {
            let found = |(node, place, title, doubt): Declared| {
                let span = node.at(&["metadata", "name"]).map_or(&node.span, |name| &name.span);
                let doubt = doubt.map(|it| Doubt { span: span.clone(), reason: it.reason.as_str().into() });
                let node = Arc::new(with_outputs(node, place, self.inputs));
                Found { node, object: Some(Rc::new((title, span.clone()))), doubt }
            };
            declared(kind, self.inputs).map(|(_, it)| found(it)).collect()
        };
        self.objects.borrow_mut().entry(kind.to_owned()).or_insert_with(read).clone()
    }
}

/// Its body, place and title, and why it may not exist.
pub(super) type Declared<'a> = (&'a Node, &'a std::path::Path, String, Option<&'a Unknown>);

/// The items of a kind, and the objects of that kind which are inert to every other judge.
pub(super) fn declared<'a>(kind: &'a str, inputs: &'a Inputs) -> impl Iterator<Item = (ItemId, Declared<'a>)> {
    let items = inputs.items_of(kind);
    let ids = std::collections::HashSet::<_>::from_iter(inputs.items_of(kind).map(|item| item.id()));
    let (name, group) = kind.split_once('.').unwrap_or((kind, ""));
    let objects = inputs.objects.iter().filter(move |it| it.is(group, name) && !ids.contains(&it.id()));
    let objects = objects.map(|it: &Object| (it.id(), (&*it.node, &*it.place, it.to_string(), None)));
    items.map(|it| (it.id(), (&*it.body, &*it.place, it.title().to_owned(), it.doubt.as_ref()))).chain(objects)
}

fn some_text(reason: &str) -> Value {
    Value::Unknown(Unknown::string(reason, vec![Part::Text(String::new()), Part::Hole]))
}

/// A chart's values come in layers, which are looked up by the whole path.
fn path_in_values(expr: &Expr) -> Option<Vec<&str>> {
    match expr {
        Expr::Name(name) if name == "values" => Some(Vec::new()),
        Expr::Field(holder, key) if let Expr::Text(key) = &**key => {
            let mut path = path_in_values(holder)?;
            path.push(key);
            Some(path)
        }
        _ => None,
    }
}

/// Case does not matter, and a `*` at the end of the key stands for any text.
fn field(holder: &Found, key: &Found) -> Vec<Found> {
    let Some(entries) = holder.node.as_map() else {
        return holder.is_opaque().then(|| holder.opaque()).into_iter().collect();
    };
    let Some(name) = key.node.as_str() else { return vec![key.opaque()] };
    let fits = |own: &str| match name.strip_suffix('*') {
        Some(start) => own.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)),
        None => own.eq_ignore_ascii_case(name),
    };
    let value = |entry: &seatrial_source::Entry| match entry.key.as_str() {
        Some(own) if fits(own) => holder.inner(&entry.value),
        Some(_) => Vec::new(),
        None if Text::of(&entry.key).is_some_and(|own| own.equals(&name.into()) == Some(false)) => Vec::new(),
        None => {
            holder.inner(&entry.key).iter().filter(|it| it.node.as_unknown().is_some()).map(Found::opaque).collect()
        }
    };
    entries.iter().flat_map(value).collect()
}
