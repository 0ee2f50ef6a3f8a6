//! What a change gains and loses, whether of IAM, of RBAC or of the network.

use seatrial_source::Span;
use serde_json::Value;

use crate::{Finding, Label, Severity};

/// Starts the message of a gain that is an error. The gain's summary follows.
pub const GRANTS: &str = "the change grants ";

/// The new side against the old.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Wider,
    Narrower,
    Incomparable,
    Unknown,
}

impl Relation {
    /// The name that every format uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Equal => "equal",
            Self::Wider => "wider",
            Self::Narrower => "narrower",
            Self::Incomparable => "incomparable",
            Self::Unknown => "unknown",
        }
    }
}

/// Access that one side has and the other lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// One line, such as `ec2:DescribeRouteTables on *`.
    pub summary: String,
    /// A request that only one side allows.
    pub witness: Value,
    /// The witness in one line, where it says more than the summary.
    pub example: Option<String>,
    /// The statement or rule that grants it, on the side that has it.
    pub span: Option<Span>,
    /// Whose access it is, such as `role lbc`.
    pub object: Option<String>,
    pub notes: Vec<String>,
    /// All of the access, as each dimension's values. A waiver has to name every one of them.
    pub scope: Vec<(&'static str, Vec<String>)>,
    /// Where it holds.
    pub environments: Vec<String>,
}

impl Change {
    /// A change with its proof.
    pub fn new(summary: impl Into<String>, witness: Value) -> Self {
        let summary = summary.into();
        Self {
            summary,
            witness,
            example: None,
            span: None,
            object: None,
            notes: Vec::new(),
            scope: Vec::new(),
            environments: Vec::new(),
        }
    }

    /// Sets the witness in words.
    #[must_use]
    pub fn example(self, example: impl Into<String>) -> Self {
        Self { example: Some(example.into()), ..self }
    }

    /// Sets the place that grants it.
    #[must_use]
    pub fn at(self, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..self }
    }

    /// Names whose access it is.
    #[must_use]
    pub fn object(self, object: impl Into<String>) -> Self {
        Self { object: Some(object.into()), ..self }
    }

    /// Adds a fact, such as what a wildcard covers.
    #[must_use]
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Adds a dimension of the access, with all the values that it takes.
    #[must_use]
    pub fn scope(mut self, dimension: &'static str, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scope.push((dimension, values.into_iter().map(Into::into).collect()));
        self
    }

    /// The values of one dimension of its scope.
    pub fn values<'a>(&'a self, dimension: &'a str) -> impl Iterator<Item = &'a String> {
        self.scope.iter().filter(move |(name, _)| *name == dimension).flat_map(|(_, values)| values)
    }

    /// A finding about this change, with its place, its owner and its proof.
    pub fn finding(&self, rule: &'static str, severity: Severity, message: impl Into<String>) -> Finding {
        let example = self.example.iter().map(|example| format!("for example: {example}"));
        Finding {
            location: self.span.clone().map(|span| Label { span, text: String::new() }),
            object: self.object.clone(),
            notes: example.chain(self.notes.iter().cloned()).collect(),
            ..Finding::new(rule, severity, message)
        }
    }
}

/// Two sides compared by meaning. The relation follows from the lists, so it cannot disagree with them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    pub gained: Vec<Change>,
    pub lost: Vec<Change>,
    /// Why there may be more than the lists hold: findings of severity *unknown*.
    pub unknown: Vec<Finding>,
}

impl Comparison {
    /// A comparison that leaves nothing in doubt.
    pub fn new(gained: Vec<Change>, lost: Vec<Change>) -> Self {
        Self { gained, lost, unknown: Vec::new() }
    }

    /// A gain and a loss are incomparable whatever else is in doubt; any other relation needs the whole picture.
    pub fn relation(&self) -> Relation {
        match (self.gained.is_empty(), self.lost.is_empty()) {
            (false, false) => Relation::Incomparable,
            _ if !self.unknown.is_empty() => Relation::Unknown,
            (true, true) => Relation::Equal,
            (false, true) => Relation::Wider,
            (true, false) => Relation::Narrower,
        }
    }

    /// Whether a witness shows that the sides differ.
    pub fn differs(&self) -> bool {
        !self.gained.is_empty() || !self.lost.is_empty()
    }

    /// Adds the comparison of another role or area.
    pub fn merge(&mut self, other: Comparison) {
        self.gained.extend(other.gained);
        self.lost.extend(other.lost);
        self.unknown.extend(other.unknown);
    }
}
