//! Profiles: what a controller asks of AWS, as data. `docs/profiles.md` describes the format.

mod calls;
pub(crate) mod expression;
pub(crate) mod model;
mod names;
mod read;
mod reader;
pub(crate) mod version;

use std::sync::{Arc, LazyLock};

use seatrial_source::{Digest, File, InputError, Span};

use self::model::Model;
pub use self::model::Upstream;

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/profiles.rs"));

/// How to recognise one controller, and the calls that each of its releases makes.
#[derive(Clone)]
pub struct Profile(pub(crate) Arc<Model>);

impl Profile {
    /// Reads one, and reports all its faults.
    pub fn parse(file: &File) -> Result<Self, Vec<InputError>> {
        read::read(file).map(|model| Self(Arc::new(model)))
    }

    /// What `--controller` calls it.
    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    /// Those that it knows, from the oldest.
    pub(crate) fn releases(&self) -> Vec<String> {
        self.0.releases.iter().map(ToString::to_string).collect()
    }

    pub(crate) fn upstream(&self) -> Option<&Upstream> {
        self.0.upstream.as_ref()
    }

    /// The files and folders of upstream's repository that its calls were read from.
    pub(crate) fn sources(&self) -> std::collections::BTreeSet<&str> {
        self.0.calls.iter().flat_map(|call| &call.sources).map(String::as_str).collect()
    }

    /// Where its name is written.
    pub(crate) fn span(&self) -> &Span {
        &self.0.span
    }

    pub(crate) fn digest(&self) -> Digest {
        Digest::of([self.0.span.file().text()])
    }
}

pub(crate) fn built_in() -> &'static [Profile] {
    static ALL: LazyLock<Vec<Profile>> = LazyLock::new(|| each_built_in().filter_map(Result::ok).collect());
    &ALL
}

fn each_built_in() -> impl Iterator<Item = Result<Profile, Vec<InputError>>> {
    BUILT_IN.iter().map(|(name, text)| Profile::parse(&File::new(format!("the built-in {name}"), *text)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_profile_is_valid() {
        let errors = Vec::from_iter(super::each_built_in().filter_map(Result::err).flatten().map(|it| it.to_string()));
        assert!(errors.is_empty(), "{}", errors.join("\n"));
    }
}
