//! Parameter files. Only the command that deploys a template says which one goes with it.

use std::collections::{HashMap, HashSet};

use seatrial_source::{Digest, Node, Span};

use crate::fields::{items, pairs, scalar, text};
use crate::item::Item;
use crate::unread::Unread;

#[derive(Debug, Clone, Default)]
pub(crate) struct Parameters {
    pub(crate) declared: Vec<String>,
    /// By name, the defaults that a policy or a condition was worked out with.
    pub(crate) assumed: HashMap<String, HashSet<String>>,
    /// The names and values in parameter files.
    offered: Vec<(String, String, Span)>,
}

impl Parameters {
    /// False unless the document is what the AWS CLI, CodePipeline or Git sync takes parameters from.
    pub(crate) fn read_file(&mut self, document: &Node) -> bool {
        let before = self.offered.len();
        let listed = items(document, "Parameters").iter().chain([document]);
        let listed = listed.filter_map(|item| Some((text(item, "ParameterKey")?, item.get("ParameterValue")?)));
        let synced = pairs(document, "parameters").filter(|_| document.entry("template-file-path").is_some());
        for (name, value) in listed.chain(pairs(document, "Parameters")).chain(synced) {
            self.offered.extend(scalar(value).map(|text| (name.to_owned(), text, value.span.clone())));
        }
        self.offered.len() > before || document.entry("ParameterKey").is_some()
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.declared.extend(other.declared);
        self.offered.extend(other.offered);
        other.assumed.into_iter().for_each(|(name, values)| self.assumed.entry(name).or_default().extend(values));
    }

    /// A *cannot tell* for each value that would replace a default that was used.
    pub(crate) fn conflicts(&self) -> impl Iterator<Item = (Unread, Digest)> {
        self.offered.iter().filter_map(|(name, value, span)| {
            self.assumed.get(name)?.iter().find(|default| *default != value)?;
            let reason = format!("this gives the parameter `{name}` another value than the default, which was judged");
            let help = format!("choose one with `--var {name}=VALUE`");
            Some((Unread::new(span.clone(), reason).with_help(help), Digest::of([name, value])))
        })
    }

    /// The values of parameters that have no default, and that a verdict depends on. There they are unknown.
    pub(crate) fn open(&self) -> impl Iterator<Item = Item> {
        let open = self.offered.iter().filter(|(name, ..)| self.assumed.get(name).is_some_and(HashSet::is_empty));
        open.map(|(name, value, span)| Item::marker(Item::PARAMETER, name, span, Some(Digest::of([name, value]))))
    }

    pub(crate) fn digest(&self) -> Digest {
        Digest::of(self.offered.iter().flat_map(|(name, value, _)| [name, value]))
    }
}
