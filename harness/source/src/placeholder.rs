//! Readable names for symbols, such as `<account>`. None can be taken for a value.

use std::collections::{HashMap, HashSet};

use crate::{Digest, Meaning, Symbol, Unknown};

impl Unknown {
    /// What to show for one of its symbols. It holds no colon, slash or wildcard, and nothing of a sensitive value.
    pub fn placeholder(&self, symbol: &Symbol) -> String {
        let name = match symbol.meaning() {
            Meaning::Account => "account".to_owned(),
            Meaning::Region => "region".to_owned(),
            Meaning::Issuer { cluster } => format!("issuer of {cluster}"),
            Meaning::Attribute { address, path } => path.iter().fold(address.clone(), |all, key| all + "." + key),
            Meaning::Sensitive => "sensitive".to_owned(),
            Meaning::Other => {
                // With several symbols, it is not known which of them the reason is about.
                let quoted = self.reason.split('`').nth(1).filter(|_| self.symbols().all(|other| other == symbol));
                quoted.unwrap_or("unknown").to_owned()
            }
        };
        format!("<{}>", name.replace([':', '/', '*', '?', '<', '>'], "_").replace('"', ""))
    }
}

/// Gives each id a placeholder of its own, by numbering those that look alike.
#[derive(Debug, Default)]
pub struct Placeholders {
    by_id: HashMap<Digest, String>,
    taken: HashSet<String>,
}

impl Placeholders {
    /// Keeps what looks like a placeholder in a known text from being handed out.
    pub fn avoid(&mut self, text: &str) {
        let inner = text.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
        self.taken.extend(inner.map(|name| format!("<{name}>")));
    }

    /// The placeholder of an id: `usual`, unless another has that.
    pub fn of(&mut self, id: Digest, usual: &str) -> &str {
        self.by_id.entry(id).or_insert_with(|| {
            let mut name = usual.to_owned();
            if self.taken.contains(&name) {
                let numbered = (2_usize..).map(|number| format!("{} #{number}>", usual.trim_end_matches('>')));
                name = numbered.into_iter().find(|name| !self.taken.contains(name)).unwrap_or_default();
            }
            self.taken.insert(name.clone());
            name
        })
    }

    /// The text with something else for each placeholder.
    pub fn replace(&self, text: &str, with: &str) -> String {
        self.by_id.values().fold(text.to_owned(), |text, name| text.replace(name, with))
    }
}
