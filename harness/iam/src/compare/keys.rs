//! What one context key must hold for some conditions to be true and others false.

use super::budget::{Bounded, first};
use super::strings::{Reading, Setting};
use super::values::{self, Demand, Family};
use crate::condition::Condition;
use crate::operator::{Quantifier, Test};
use crate::request::Held;
use crate::text::Text;
use crate::truth::Truth;

/// How the sides test a key, which says what it can hold.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct KeyUse {
    /// A set operator tests it.
    pub(super) quantified: bool,
    /// It is quantified, and not a tag, which has one value however it is tested.
    pub(super) multivalued: bool,
    /// An operator without a quantifier, other than `Null`, tests it.
    pub(super) plain: bool,
    /// Its operators do not agree on its type, so it may hold any text.
    pub(super) is_mixed: bool,
    family: Option<Family>,
}

impl KeyUse {
    pub(super) fn add(&mut self, condition: &Condition) {
        self.quantified |= condition.operator.set.is_some();
        let tags = [":resourcetag/", ":requesttag/", ":principaltag/"];
        self.multivalued = self.quantified && !tags.iter().any(|tag| condition.key.folded.contains(tag));
        if let Some(family) = Family::of(condition.operator.test) {
            self.plain |= condition.operator.set.is_none();
            self.is_mixed |= self.family.is_some_and(|known| known != family);
            self.family = Some(if self.is_mixed { Family::Text } else { family });
        }
    }
}

/// The ways in which AWS may read a plain operator on several values: as either quantifier, or as false.
const PLAIN_READINGS: [Option<Quantifier>; 3] = [Some(Quantifier::ForAnyValue), Some(Quantifier::ForAllValues), None];

/// The demands on one key.
pub(super) struct KeySearch<'a> {
    pub(super) demands: &'a [Demand<'a>],
    pub(super) usage: KeyUse,
    pub(super) hints: &'a [String],
    pub(super) setting: Setting<'a>,
}

impl KeySearch<'_> {
    /// The least that meets the demands.
    pub(super) fn find(&self) -> Bounded<Option<Held>> {
        if self.may_be_absent() {
            return Ok(Some(Held::Absent));
        }
        match self.one()? {
            Some(Held::One(value)) if self.usage.multivalued && !self.usage.plain => Ok(Some(Held::Many(vec![value]))),
            Some(held) => Ok(Some(held)),
            None => self.many(),
        }
    }

    pub(super) fn may_be_absent(&self) -> bool {
        // `ForAnyValue:` with `IfExists` is unsettled here, but is settled the same way for all.
        let under = |unsettled: Truth| {
            self.demands.iter().all(|(condition, wanted)| match condition.when_absent() {
                Truth::Unknown if condition.operator.test == Test::Null => self.setting.reading == Reading::Possible,
                Truth::Unknown => unsettled == Truth::from(*wanted),
                definite => definite == Truth::from(*wanted),
            })
        };
        match self.setting.reading {
            Reading::Sure => under(Truth::Unknown),
            Reading::Possible => under(Truth::True) || under(Truth::False),
        }
    }

    fn may_be_present(&self) -> bool {
        let mut nulls = self.demands.iter().filter(|(condition, _)| condition.operator.test == Test::Null);
        nulls.all(|(condition, wanted)| values::meets(condition.lists(false), *wanted, self.setting.reading))
    }

    fn on_values(&self) -> impl Iterator<Item = Demand<'_>> {
        self.demands.iter().copied().filter(|(condition, _)| condition.operator.test != Test::Null)
    }

    fn value(&self, demands: &[Demand<'_>]) -> Bounded<Option<Text>> {
        let family = self.usage.family.unwrap_or(Family::Text);
        Ok(values::find(demands, family, self.hints, self.setting)?.map(Text::new))
    }

    fn confirmed(&self, held: Held) -> Option<Held> {
        let holds =
            |(condition, wanted): &Demand<'_>| condition.holds_for(&held, self.setting.request) == (*wanted).into();
        (self.setting.reading == Reading::Possible || self.demands.iter().all(holds)).then_some(held)
    }

    /// A single value.
    pub(super) fn one(&self) -> Bounded<Option<Held>> {
        if !self.may_be_present() {
            return Ok(None);
        }
        if let Some(value) = self.value(&self.on_values().collect::<Vec<_>>())? {
            return Ok(self.confirmed(Held::One(value)));
        }
        // An empty string is an empty set to some operators and a value to others. It is too odd for a witness.
        let empty = Held::One(Text::new(""));
        let may_hold = |(condition, wanted): Demand<'_>| {
            condition.patterns().any(|pattern| pattern.is_open())
                || values::meets(condition.holds_for(&empty, self.setting.request), wanted, Reading::Possible)
        };
        let is_special = self.usage.quantified && self.usage.family == Some(Family::Text);
        let possible = self.setting.reading == Reading::Possible && is_special && self.on_values().all(may_hold);
        Ok(possible.then_some(empty))
    }

    /// A set of values.
    pub(super) fn many(&self) -> Bounded<Option<Held>> {
        if !self.usage.multivalued || !self.may_be_present() {
            return Ok(None);
        }
        let plain = self.on_values().any(|(condition, _)| condition.operator.set.is_none());
        if self.setting.reading == Reading::Sure || !plain {
            return Ok(self.set([Some(Quantifier::ForAnyValue); 2])?.and_then(|held| self.confirmed(held)));
        }
        let readings =
            PLAIN_READINGS.into_iter().flat_map(|positive| PLAIN_READINGS.map(|negated| [positive, negated]));
        first(readings, |reading| self.set(reading))
    }

    /// One value for each demand that some value must meet, each also meeting the demands on all values.
    fn set(&self, plain: [Option<Quantifier>; 2]) -> Bounded<Option<Held>> {
        let (mut on_all, mut on_some) = (Vec::new(), Vec::new());
        for (condition, wanted) in self.on_values() {
            match (condition.operator.set.or(plain[usize::from(condition.operator.negated)]), wanted) {
                (Some(Quantifier::ForAllValues), true) | (Some(Quantifier::ForAnyValue), false) => {
                    on_all.push((condition, wanted))
                }
                (Some(_), _) => on_some.push((condition, wanted)),
                (None, true) => return Ok(None),
                (None, false) => {}
            }
        }
        let mut values = Vec::new();
        for demand in on_some {
            let Some(value) = self.value(&[&on_all[..], &[demand]].concat())? else { return Ok(None) };
            if !values.contains(&value) {
                values.push(value);
            }
        }
        if values == [Text::new("")] {
            // Alone it would count as an empty set.
            values.push(Text::new(""));
        }
        Ok(Some(Held::Many(values)))
    }
}
