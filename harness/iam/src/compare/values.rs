//! One value that passes some operators and fails others.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::budget::Bounded;
use super::strings::{self, Clause, Reading, Setting};
use crate::condition::{Condition, Operand};
use crate::operator::Test;
use crate::pattern::Mode;
use crate::scalar::{self, UNIT};
use crate::text::Text;
use crate::truth::Truth;

/// A condition, and whether it is to hold.
pub(super) type Demand<'a> = (&'a Condition, bool);

/// The type of a key's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Text,
    Bool,
    Number,
    Date,
    Address,
}

impl Family {
    /// None for `Null`, which takes any.
    pub(super) fn of(test: Test) -> Option<Self> {
        Some(match test {
            Test::Null => return None,
            Test::Bool => Self::Bool,
            Test::Numeric(_) => Self::Number,
            Test::Date(_) => Self::Date,
            Test::IpAddress => Self::Address,
            Test::StringEquals | Test::StringEqualsIgnoreCase | Test::StringLike | Test::Arn | Test::Binary => {
                Self::Text
            }
        })
    }

    fn is_ordered(self) -> bool {
        matches!(self, Self::Number | Self::Date | Self::Address)
    }
}

pub(super) fn meets(found: Truth, wanted: bool, reading: Reading) -> bool {
    found == wanted.into() || (found == Truth::Unknown && reading == Reading::Possible)
}

pub(super) fn find(
    demands: &[Demand<'_>],
    family: Family,
    hints: &[String],
    setting: Setting<'_>,
) -> Bounded<Option<String>> {
    let (ordered, textual): (Vec<Demand<'_>>, Vec<Demand<'_>>) =
        demands.iter().partition(|(condition, _)| Family::of(condition.operator.test).is_some_and(Family::is_ordered));
    let text = if family.is_ordered() { None } else { text(&textual, family, hints, setting)? };
    if !family.is_ordered() && (text.is_none() || ordered.is_empty()) {
        return Ok(text);
    }
    // Where a key is tested both as text and as a number, the proof takes the two apart.
    let checked = if setting.reading == Reading::Sure { demands } else { &ordered };
    let size: usize = checked.iter().map(|(condition, _)| condition.values.len()).sum();
    for point in points(&ordered, family).into_iter().chain(text).chain((!family.is_ordered()).then(|| "x".to_owned()))
    {
        setting.budget.spend(4 * size + 1)?;
        let value = Text::new(point);
        let is_met = |demand @ (own, wanted): &Demand<'_>| {
            let reading = if is_cancelled(demand, checked) { Reading::Sure } else { setting.reading };
            meets(own.passes(&value, setting.request), *wanted, reading)
        };
        if checked.iter().all(is_met) {
            return Ok(Some(value.text));
        }
    }
    Ok(None)
}

/// Whether a value has to match a known operand of this demand, since others forbid it all the unknown ones.
fn is_cancelled((own, wanted): &Demand<'_>, demands: &[Demand<'_>]) -> bool {
    let forbids =
        |(other, wanted): &&Demand<'_>| *wanted == other.operator.negated && other.operator.test == own.operator.test;
    let is_forbidden = |operand: &Operand| {
        *operand != Operand::Unknown(None)
            && demands.iter().filter(forbids).any(|(other, _)| other.values.iter().any(|it| it.value == *operand))
    };
    let mut unknown = own.values.iter().map(|it| &it.value).filter(|it| matches!(it, Operand::Unknown(_))).peekable();
    *wanted != own.operator.negated && unknown.peek().is_some() && unknown.all(is_forbidden)
}

fn text(demands: &[Demand<'_>], family: Family, hints: &[String], setting: Setting<'_>) -> Bounded<Option<String>> {
    let mut clauses = Vec::new();
    if family == Family::Bool {
        clauses.push(Clause::of(&["true", "false"], Mode::Plain, true));
    }
    for (condition, wanted) in demands {
        let operator = condition.operator;
        let mut clause = Clause::new(*wanted != operator.negated);
        condition.values.iter().for_each(|listed| clause.add_operand(&listed.value, setting));
        clauses.push(clause);
        // A negated operator is unsettled for a value that is no ARN.
        if operator.test == Test::Arn && operator.negated && setting.reading == Reading::Sure {
            clauses.push(Clause::of(&["*:*:*:*:*:*"], Mode::Plain, true));
        }
    }
    let has_arn = demands.iter().any(|(condition, _)| condition.operator.test == Test::Arn);
    strings::find(clauses, &if has_arn { super::examples::values("arn") } else { hints.to_vec() }, setting)
}

/// A value from each interval that the operands mark off.
fn points(demands: &[Demand<'_>], family: Family) -> Vec<String> {
    let (mut amounts, mut addresses) = (Vec::new(), Vec::new());
    for listed in demands.iter().flat_map(|(condition, _)| &condition.values) {
        match listed.value {
            Operand::Amount(amount) => amounts.push(amount),
            Operand::Network(network) => addresses.extend(edges(network)),
            _ => {}
        }
    }
    amounts.sort_unstable();
    let whole = amounts.iter().flat_map(|amount| [*amount, amount.saturating_add(UNIT), amount.saturating_sub(UNIT)]);
    let between = amounts.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    let amounts = whole.chain(between).chain([UNIT]).filter(|_| family != Family::Address);
    let usual = [Ipv4Addr::new(203, 0, 113, 7).into(), Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1).into()];
    let addresses = usual.into_iter().chain(addresses).filter(|_| matches!(family, Family::Address | Family::Text));
    let amounts = amounts.map(if family == Family::Date { scalar::date_text } else { scalar::number_text });
    amounts.chain(addresses.map(|address: IpAddr| address.to_string())).collect()
}

/// Its first address, and the two just outside it.
fn edges(network: IpNet) -> [IpAddr; 3] {
    match network {
        IpNet::V4(block) => {
            let (first, last) = (block.network().to_bits(), block.broadcast().to_bits());
            [first, last.wrapping_add(1), first.wrapping_sub(1)].map(|bits| Ipv4Addr::from_bits(bits).into())
        }
        IpNet::V6(block) => {
            let (first, last) = (block.network().to_bits(), block.broadcast().to_bits());
            [first, last.wrapping_add(1), first.wrapping_sub(1)].map(|bits| Ipv6Addr::from_bits(bits).into())
        }
    }
}
