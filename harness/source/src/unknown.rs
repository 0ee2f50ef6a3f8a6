//! Values that the files do not give, and what tells one from another.

use std::sync::Arc;

use crate::{Digest, Digester};

/// A value that is not known, such as one that Terraform learns only on apply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unknown {
    /// Why, as a clause: "`aws_iam_role.x.arn` is known only after apply".
    pub reason: String,
    /// With parts, this is exactly one string of that form. Without, it may be anything, and in a list it may stand
    /// for any number of elements.
    pub parts: Vec<Part>,
    /// Which value it is, where it has no parts.
    pub symbol: Option<Symbol>,
}

/// A piece of a string that is partly known.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Text(String),
    /// Any text, which equals no other.
    Hole,
    /// Any text, and the same wherever this symbol stands.
    Symbol(Symbol),
}

/// The identity of an unknown. Equal symbols are equal values, within one side of a change and across both. Symbols that
/// differ may still be equal values.
#[derive(Debug, Clone)]
pub struct Symbol(Arc<(Digest, Meaning)>);

/// What a symbol stands for, as far as a judge can use that.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Meaning {
    /// The twelve digits of an AWS account.
    Account,
    /// The name of an AWS region.
    Region,
    /// An EKS cluster's OIDC issuer without `https://`. The id is made from the cluster's name alone, so a resource and
    /// a data source give one symbol.
    Issuer {
        cluster: String,
    },
    /// What a resource or data source computes, or an output of a module that was not read.
    Attribute {
        address: String,
        path: Vec<String>,
    },
    /// Marked sensitive. Nothing of it may be shown, its id included.
    Sensitive,
    Other,
}

impl Symbol {
    /// A symbol whose id is a digest of what produces the value.
    pub fn new(id: Digest, meaning: Meaning) -> Self {
        Self(Arc::new((id, meaning)))
    }

    pub fn id(&self) -> Digest {
        self.0.0
    }

    pub fn meaning(&self) -> &Meaning {
        &self.0.1
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Symbol {}

impl Unknown {
    /// A value of which nothing is known, and which equals no other.
    pub fn new(reason: impl Into<String>) -> Self {
        Self::string(reason, Vec::new())
    }

    /// One string of that form.
    pub fn string(reason: impl Into<String>, parts: Vec<Part>) -> Self {
        Self { reason: reason.into(), parts, symbol: None }
    }

    /// Equal ids are equal values. One that has none equals nothing.
    pub fn id(&self) -> Option<Digest> {
        match &self.parts[..] {
            [] => self.symbol.as_ref().map(Symbol::id),
            [Part::Symbol(only)] => Some(only.id()),
            parts => {
                let mut digester = Digester::default();
                for part in parts {
                    match part {
                        Part::Text(text) => ["text", text].iter().for_each(|field| digester.add(field)),
                        Part::Symbol(symbol) => digester.add(symbol.id()),
                        Part::Hole => return None,
                    }
                }
                Some(digester.finish())
            }
        }
    }

    /// The symbols that it is made of.
    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        let within = self.parts.iter().filter_map(|part| if let Part::Symbol(it) = part { Some(it) } else { None });
        self.symbol.iter().chain(within)
    }
}
