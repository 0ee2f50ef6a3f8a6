//! The data files that releases and applications name, such as a chart's values or a generator's settings.

use std::collections::HashSet;
use std::path::Path;

use seatrial_source::{Entry, Node, Value};

use crate::{Aspect, Item, Repository};

/// The end of each path, as its steps. A step with a star or a placeholder stands for any name.
pub(super) struct NamedFiles(HashSet<Vec<Option<String>>>);

impl NamedFiles {
    pub(super) fn of(repository: &Repository) -> Self {
        let mut named = Self(HashSet::new());
        let items = repository.entry_points.iter().flat_map(|entry| &entry.inputs().items);
        let pointers = items.filter(|item| {
            item.has(Aspect::Pointer) && ![Item::LISTING, Item::MODULE, Item::VALUES].contains(&item.kind.as_str())
        });
        pointers.for_each(|item| named.add(&item.body));
        named
    }

    fn add(&mut self, node: &Node) {
        match &node.value {
            Value::List(items) => items.iter().for_each(|item| self.add(item)),
            Value::Map(entries) => {
                // A path among a chart's own values is one in its pods.
                let is_inline = |entry: &&Entry| {
                    matches!(entry.key.as_str(), Some("values" | "valuesObject")) && entry.value.as_map().is_some()
                };
                entries.iter().filter(|entry| !is_inline(entry)).for_each(|entry| self.add(&entry.value));
            }
            Value::String(text)
                if !text.contains(['\n', ':']) && [".json", ".yaml", ".yml"].iter().any(|end| text.ends_with(end)) =>
            {
                // Where it starts from is not known here, so only the steps after the last `..` or `**` count.
                let steps =
                    text.rsplit('/').take_while(|step| !["", ".", "..", "**"].contains(step) && !step.starts_with('$'));
                self.0.insert(steps.map(|step| (!step.contains(['*', '{'])).then(|| step.to_owned())).collect());
            }
            _ => {}
        }
    }

    pub(super) fn has(&self, place: &Path) -> bool {
        let fits = |steps: &Vec<Option<String>>| {
            let mut own = place.iter().rev();
            steps.iter().any(Option::is_some)
                && steps.iter().all(|step| own.next().is_some_and(|own| step.as_deref().is_none_or(|step| own == step)))
        };
        self.0.iter().any(fits)
    }
}
