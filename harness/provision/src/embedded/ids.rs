//! Ids that look like AWS's and are the same in every run.

#[derive(Default)]
pub(super) struct Ids(u64);

impl Ids {
    /// Sixteen hex digits. They grow, so things list in the order in which they were made.
    pub(super) fn hex(&mut self) -> String {
        self.0 += 1;
        format!("{:06x}{:010x}", self.0, self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24)
    }

    /// As `sg-0…`.
    pub(super) fn ec2(&mut self, prefix: &str) -> String {
        [prefix, "-0", &self.hex()].concat()
    }

    pub(super) fn uuid(&mut self) -> String {
        let hex = self.hex();
        format!("{}-{}-4000-8000-{}", &hex[..8], &hex[8..12], &hex[4..])
    }
}
