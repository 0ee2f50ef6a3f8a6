//! Ids that look like AWS's and are the same in every run.

const UUID_MIDDLE: &str = "-4000-8000-";

#[derive(Default)]
pub(super) struct Ids(u64);

impl Ids {
    /// Sixteen hex digits. They grow, so things list in the order in which they were made.
    pub(super) fn hex(&mut self) -> String {
        self.0 += 1;
        format!("{:06x}{:010x}", self.0, scramble(self.0))
    }

    /// As `sg-0…`.
    pub(super) fn ec2(&mut self, prefix: &str) -> String {
        [prefix, "-0", &self.hex()].concat()
    }

    pub(super) fn uuid(&mut self) -> String {
        let hex = self.hex();
        [&hex[..8], "-", &hex[8..12], UUID_MIDDLE, &hex[4..]].concat()
    }
}

/// An id ends in this function of its start, which tells it from one that a manifest names.
fn scramble(serial: u64) -> u64 {
    serial.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24
}

/// The text, with each id that was made up here replaced by a mark. A real account would have chosen other ids.
pub(crate) fn mask_generated_ids(text: &str, mark: char) -> String {
    let mut masked = String::with_capacity(text.len());
    for part in text.split_inclusive('/') {
        let name = part.trim_end_matches('/');
        match kept_prefix(name) {
            Some(prefix) => {
                masked.push_str(prefix);
                masked.push(mark);
                masked.push_str(&part[name.len()..]);
            }
            None => masked.push_str(part),
        }
    }
    masked
}

/// If the name is an id that was made up here, what a real one would begin with too.
fn kept_prefix(name: &str) -> Option<&str> {
    let generated = |serial: &str, rest: &str| {
        let number = |text| u64::from_str_radix(text, 16).ok();
        rest.len() == 10
            && number(serial).filter(|&serial| serial != 0).is_some_and(|it| number(rest) == Some(scramble(it)))
    };
    if name.len() == 36 && name.get(13..24) == Some(UUID_MIDDLE) {
        return generated(name.get(..6)?, name.get(26..)?).then_some("");
    }
    let (prefix, hex) = name.split_at_checked(name.len().checked_sub(16)?)?;
    let (serial, rest) = hex.split_at_checked(6)?;
    generated(serial, rest).then(|| prefix.strip_suffix('0').unwrap_or(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_generated_ids_are_masked() {
        let mut ids = Ids::default();
        let text = format!(
            "listener/web/{}/{}/{}/é0123456789abcde/sg-0123456789abcdef0",
            ids.hex(),
            ids.ec2("sg"),
            ids.uuid()
        );
        assert_eq!(mask_generated_ids(&text, '?'), "listener/web/?/sg-?/?/é0123456789abcde/sg-0123456789abcdef0");
        for named in ["subnet-00000000000000000", "11111111-1111-4000-8000-111111111111"] {
            assert_eq!(mask_generated_ids(named, '?'), named);
        }
    }
}
