//! The account, region and partition that an AWS provider acts in.

use seatrial_source::{Meaning, Partition, Span};

use crate::Options;
use crate::value::{Id, Kind, Recipe, Segment, Value};

/// The account and the region are each a string that is known, or is one symbol.
#[derive(Clone)]
pub(crate) struct Location {
    pub account: Value,
    pub region: Value,
    pub partition: Partition,
}

/// Text that is known, or else one symbol with that meaning.
fn as_symbol(value: &Value, meaning: Meaning) -> Value {
    if let Some(text) = value.to_text().filter(Value::is_known) {
        return text;
    }
    let id = value.lone_unknown().unwrap_or(value).id();
    Value::unknown(value.reason(), &value.span).named(id).meaning(meaning).into_name()
}

/// The account in a role's ARN, if it is known or is one unknown.
fn account_of(arn: &Value) -> Option<Value> {
    let Kind::String(text) = &arn.kind else { return None };
    let rest = text.after(text.literal().find(":iam::")? + ":iam::".len());
    if let Some((account, _)) = rest.prefix().split_once(':') {
        return Some(Value::string(account, &arn.span));
    }
    let mut segments = rest.segments();
    match (segments.next()?, segments.next()?) {
        (Segment::Hole(account), Segment::Literal(next, _)) if next.starts_with(':') => Some(account.clone()),
        _ => None,
    }
}

impl Location {
    /// From the provider's arguments. What they leave to the machine that applies it is the root's own.
    pub(crate) fn new(provider: &Value, root: Option<Id>, options: &Options) -> Self {
        let span = &provider.span;
        let unnamed = |what: &str, left_out: &str| {
            let mut recipe = Recipe::new(what);
            if let Kind::Map(map) = &provider.kind {
                for (name, value) in map.pairs().filter(|(name, it)| !it.is_null() && name.as_str() != Some(left_out)) {
                    recipe.value(name).value(value);
                }
            }
            Value::unknown(format!("the provider does not name its AWS {what}"), span).named(recipe.id(root).finish())
        };
        let choose = |written: Option<Value>, option: &Option<String>| {
            written
                .clone()
                .filter(Value::is_known)
                .or(option.as_ref().map(|text| Value::string(text, span)))
                .or(written)
        };
        let allowed = match provider.all("allowed_account_ids")[..] {
            [only]
                if only.is_known()
                    || (!only.is_run() && provider.get("allowed_account_ids").is_some_and(|all| !all.is_opaque())) =>
            {
                Some(only.clone())
            }
            _ => None,
        };
        let assumed = provider
            .all("assume_role")
            .last()
            .filter(|it| !it.is_opaque())
            .and_then(|it| account_of(it.get("role_arn")?));
        let written = allowed.clone().filter(Value::is_known).or(assumed).or(allowed);
        let account = choose(written, &options.account).unwrap_or_else(|| unnamed("account", "region"));
        let region = choose(provider.get("region").cloned(), &options.region)
            .unwrap_or_else(|| unnamed("region", "assume_role"));
        Self::of(as_symbol(&account, Meaning::Account), &region)
    }

    fn of(account: Value, region: &Value) -> Self {
        let region = as_symbol(region, Meaning::Region);
        Self { account, partition: Partition::of(region.as_str().unwrap_or_default()), region }
    }

    /// Since version 6 of the provider, a resource can name a region of its own.
    pub(crate) fn overridden(self, region: Option<&Value>) -> Self {
        match region.filter(|region| !region.is_null()) {
            Some(region) => Self::of(self.account, region),
            None => self,
        }
    }

    pub(crate) fn id(&self) -> Option<Id> {
        Recipe::new("location").value(&self.account).value(&self.region).finish()
    }

    /// `arn:aws:iam::ACCOUNT:` and then the parts.
    pub(super) fn iam_arn(&self, parts: &[&Value], span: &Span) -> Value {
        let start = Value::string(&format!("arn:{}:iam::", self.partition.name), span);
        Value::joined(&[&[&start, &self.account, &Value::string(":", span)], parts].concat(), span)
    }
}
