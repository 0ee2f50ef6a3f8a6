//! One thing that is wrong, in doubt or worth knowing, with its place and its remedy.

use seatrial_source::{Digest, InputError, Span};

/// The name of the only environment of a repository that does not branch.
pub const ONLY_ENVIRONMENT: &str = "default";

/// How much a finding weighs. The order is the order of weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// It works, but not as it seems to, or not everywhere.
    Warning,
    /// It depends on something that was not given.
    Unknown,
    /// It does not work.
    Error,
}

impl Severity {
    /// The name that every format uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Unknown => "unknown",
            Self::Error => "error",
        }
    }
}

/// A place, and a few words on what it has to do with a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    pub span: Span,
    /// May be empty.
    pub text: String,
}

/// A request that IAM refuses, or may refuse.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Denial {
    pub action: String,
    pub resource: String,
    /// The step of a workload's life: `create`, `restart`, `update` or `delete`.
    pub when: String,
}

/// A finding. Those with the same rule, severity, message and fix are shown as one, so the message leaves out the
/// object's name.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The id of a [`crate::Rule`].
    pub rule: &'static str,
    pub severity: Severity,
    /// One lowercase line, with the user's text in backticks.
    pub message: String,
    pub location: Option<Label>,
    pub related: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Vec<String>,
    /// Text to add to the user's files, shown as it is under the help.
    pub fix: Option<String>,
    /// What it is about, such as `Ingress shop/web`.
    pub object: Option<String>,
    pub denial: Option<Denial>,
    /// Tells apart the findings of one rule on one object. It holds no line number.
    pub key: Option<String>,
    /// Of all that it depends on. A doubt with the same one on both sides is not a change's, and a waiver can name it.
    pub basis: Option<Digest>,
    /// Where it holds.
    pub environments: Vec<String>,
    /// The notes whose line breaks are seatrial's own.
    pub(crate) laid_out: Vec<String>,
}

impl Finding {
    /// A finding with no place yet.
    pub fn new(rule: &'static str, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity,
            message: message.into(),
            location: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: Vec::new(),
            fix: None,
            object: None,
            denial: None,
            key: None,
            basis: None,
            environments: Vec::new(),
            laid_out: Vec::new(),
        }
    }

    /// Bad input, as a finding of the given rule and severity.
    pub fn from_input_error(rule: &'static str, severity: Severity, error: &InputError) -> Self {
        Self {
            location: error.span.clone().map(|span| Label { span, text: String::new() }),
            help: error.help.iter().cloned().collect(),
            ..Self::new(rule, severity, &error.message)
        }
    }

    /// Sets the place that causes it.
    #[must_use]
    pub fn at(self, span: &Span, label: impl Into<String>) -> Self {
        Self { location: Some(Label { span: span.clone(), text: label.into() }), ..self }
    }

    /// Points at a place, if it has none of its own.
    #[must_use]
    pub fn or_at(self, span: Option<&Span>) -> Self {
        match span.filter(|_| self.location.is_none()) {
            Some(span) => self.at(span, ""),
            None => self,
        }
    }

    /// Adds another place that bears on it.
    #[must_use]
    pub fn related(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.related.push(Label { span: span.clone(), text: label.into() });
        self
    }

    /// Adds a fact, such as what would be seen in the cluster.
    #[must_use]
    pub fn note(mut self, text: impl Into<String>) -> Self {
        let text = Some(text.into()).filter(|text| self.notes.last() != Some(text));
        self.notes.extend(text);
        self
    }

    /// Adds a fact of several lines. In any other note a line break is taken for a user's, and is escaped.
    #[must_use]
    pub fn note_lines(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.laid_out.push(text.clone());
        self.note(text)
    }

    /// Adds what would mend or settle it.
    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }

    /// Sets the text to add, which may have several lines. A user's text in it must be quoted, as JSON does.
    #[must_use]
    pub fn fix(self, text: impl Into<String>) -> Self {
        Self { fix: Some(text.into()), ..self }
    }

    /// Names what it is about.
    #[must_use]
    pub fn object(self, object: impl Into<String>) -> Self {
        Self { object: Some(object.into()), ..self }
    }

    /// Names the refused request, and the step of the workload's life that makes it.
    #[must_use]
    pub fn denial(self, action: impl Into<String>, resource: impl Into<String>, when: impl Into<String>) -> Self {
        Self { denial: Some(Denial { action: action.into(), resource: resource.into(), when: when.into() }), ..self }
    }

    /// Sets what tells it from other findings of its rule on its object, such as an annotation's name.
    #[must_use]
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the digest of all that it depends on.
    #[must_use]
    pub fn about(self, basis: Option<Digest>) -> Self {
        Self { basis, ..self }
    }

    /// What stays the same when lines move: the rule, the object, and the key, else the action, else the message.
    pub fn identity(&self) -> (&'static str, Option<&str>, &str) {
        let action = self.denial.as_ref().map(|denial| denial.action.as_str());
        (self.rule, self.object.as_deref(), self.key.as_deref().or(action).unwrap_or(&self.message))
    }
}
