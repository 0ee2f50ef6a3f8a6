//! Profiles: what a controller asks of AWS, as data. `docs/profiles.md` describes the format.

mod calls;
pub(crate) mod expression;
mod marks;
pub(crate) mod model;
mod names;
mod read;
mod reader;
pub(crate) mod version;

use std::sync::{Arc, LazyLock};

use seatrial_source::{Digest, File, InputError, Span};

use self::marks::Marks;
use self::model::Model;
pub use self::model::Upstream;

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/profiles.rs"));

/// How to recognise one controller, and the calls that each of its releases makes.
#[derive(Clone)]
pub struct Profile(Arc<Parts>);

struct Parts {
    marks: Marks,
    /// Most repositories install few of the built-in controllers, and reading all would be a third of a short run.
    model: LazyLock<Model, Box<dyn FnOnce() -> Model + Send>>,
}

impl Profile {
    /// Reads one, and reports all its faults.
    pub fn parse(file: &File) -> Result<Self, Vec<InputError>> {
        let model = read::read(file)?;
        Ok(Self(Arc::new(Parts { marks: Marks::of(&model), model: LazyLock::new(Box::new(|| model)) })))
    }

    pub(crate) fn marks(&self) -> &Marks {
        &self.0.marks
    }

    pub(crate) fn model(&self) -> &Model {
        &self.0.model
    }

    /// What `--controller` calls it.
    pub(crate) fn name(&self) -> &str {
        &self.marks().name
    }

    /// Those that it knows, from the oldest.
    pub(crate) fn releases(&self) -> Vec<String> {
        self.model().releases.iter().map(ToString::to_string).collect()
    }

    pub(crate) fn upstream(&self) -> Option<&Upstream> {
        self.model().upstream.as_ref()
    }

    /// The files and folders of upstream's repository that its calls were read from.
    pub(crate) fn sources(&self) -> std::collections::BTreeSet<&str> {
        self.model().calls.iter().flat_map(|call| &call.sources).map(String::as_str).collect()
    }

    /// Where its name is written.
    pub(crate) fn span(&self) -> &Span {
        &self.model().span
    }

    pub(crate) fn digest(&self) -> Digest {
        Digest::of([self.model().span.file().text()])
    }
}

pub(crate) fn built_in() -> &'static [Profile] {
    static ALL: LazyLock<Vec<Profile>> = LazyLock::new(|| BUILT_IN.iter().map(unread).collect());
    &ALL
}

#[expect(clippy::expect_used, reason = "the texts are part of the program, and a test reads them all")]
fn unread((name, text): &'static (&str, &str)) -> Profile {
    let model = move || read::read(&File::new(format!("the built-in {name}"), *text)).expect("a valid profile");
    Profile(Arc::new(Parts { marks: Marks::skim(text), model: LazyLock::new(Box::new(model)) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_profile_is_valid_and_skimmed_right() {
        for profile in built_in() {
            assert_eq!(*profile.marks(), Marks::of(profile.model()));
        }
    }
}
