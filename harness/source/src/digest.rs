//! Fingerprints of values. The author of a change picks the input, so the hash has to resist collisions.

use std::fmt;

/// Equal digests come from equal input. It displays as 32 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    /// Of a sequence of fields, each kept apart from the next.
    pub fn of<T: AsRef<[u8]>>(fields: impl IntoIterator<Item = T>) -> Self {
        let mut digester = Digester::default();
        fields.into_iter().for_each(|field| digester.add(field));
        digester.finish()
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0[..16].iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Makes a [`Digest`] field by field.
#[derive(Default)]
pub struct Digester {
    /// Most digests are of a few short fields, which are hashed much faster in one go.
    pending: Vec<u8>,
    hasher: Option<Box<blake3::Hasher>>,
}

impl Digester {
    /// Adds a field, kept apart from the next.
    pub fn add(&mut self, field: impl AsRef<[u8]>) {
        const MOST_PENDING: usize = 16 << 10;
        let field = field.as_ref();
        self.pending.reserve(128);
        self.pending.extend((field.len() as u64).to_le_bytes());
        if self.pending.len() + field.len() <= MOST_PENDING {
            self.pending.extend(field);
        } else {
            self.hasher.get_or_insert_default().update(&self.pending).update(field);
            self.pending.clear();
        }
    }

    /// The digest of the fields so far.
    pub fn finish(&self) -> Digest {
        match self.hasher.clone() {
            Some(mut hasher) => Digest(hasher.update(&self.pending).finalize().into()),
            None => Digest(blake3::hash(&self.pending).into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_the_hash_of_each_field_after_its_length() {
        for sizes in [&[][..], &[0, 3], &[9_000, 9_000, 5], &[1, 70_000], &[8; 3_000]] {
            let fields = Vec::from_iter(sizes.iter().map(|size| vec![*size as u8; *size]));
            let bytes = fields.iter().flat_map(|it| [&(it.len() as u64).to_le_bytes()[..], it].concat());
            assert_eq!(Digest::of(&fields).0, *blake3::hash(&Vec::from_iter(bytes)).as_bytes());
        }
    }
}
