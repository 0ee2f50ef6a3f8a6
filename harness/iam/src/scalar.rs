//! The numbers, dates and addresses of conditions.

use std::net::IpAddr;

use ipnet::IpNet;
use jiff::tz::Offset;
use jiff::{Timestamp, civil};

/// Numbers and dates are counted in billionths, of one and of a second, so that they compare exactly.
pub(crate) const UNIT: i128 = 1_000_000_000;
const PLACES: usize = 9;

/// A decimal number with at most nine places.
pub(crate) fn number(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let padding = std::iter::repeat_n('0', PLACES.checked_sub(fraction.len())?);
    let mut digits = whole.chars().chain(fraction.chars()).chain(padding);
    let value = digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))?;
    Some(sign * value)
}

/// Epoch seconds, or ISO 8601. Without an offset it is UTC.
pub(crate) fn date(text: &str) -> Option<i128> {
    number(text).or_else(|| {
        let local = || {
            let time = text.parse::<civil::DateTime>().or_else(|_| format!("{text}-01").parse()).ok()?;
            Offset::UTC.to_timestamp(time).ok()
        };
        text.parse::<Timestamp>().ok().or_else(local).map(Timestamp::as_nanosecond)
    })
}

pub(crate) fn number_text(amount: i128) -> String {
    let (sign, size) = (if amount < 0 { "-" } else { "" }, amount.unsigned_abs());
    let text = format!("{sign}{}.{:0PLACES$}", size / UNIT.unsigned_abs(), size % UNIT.unsigned_abs());
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub(crate) fn date_text(amount: i128) -> String {
    let in_range = (Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond()).contains(&amount);
    let time = in_range.then(|| Timestamp::from_nanosecond(amount).ok()).flatten();
    time.map_or_else(|| number_text(amount), |time| time.to_string())
}

/// A CIDR block, or one host.
pub(crate) fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from)).map(|network| network.trunc())
}

pub(crate) fn boolean(text: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find(|(name, _)| text.eq_ignore_ascii_case(name))
        .map(|found| found.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_dates_are_written_as_they_are_read() {
        for text in ["0", "10", "-0.5", "12.000000001"] {
            assert_eq!(number_text(number(text).unwrap()), text);
        }
        for text in ["2020-01-01T00:00:00Z", "99999999999999999"] {
            assert_eq!(date_text(date(text).unwrap()), text);
        }
    }
}
