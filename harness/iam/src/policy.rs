//! A policy document.

use std::sync::Arc;

use seatrial_source::{File, InputError, Node, Span, Unknown, parse_json};

use crate::index::ActionIndex;
use crate::statement::{Proviso, Statement};
use crate::truth::{Doubt, Truth};
use crate::{PolicyKind, Request, parse};

/// A policy that follows AWS's grammar. Parts of it may be unknown. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Policy(Arc<Document>);

#[derive(Debug)]
struct Document {
    kind: PolicyKind,
    span: Span,
    size: usize,
    statements: Vec<Statement>,
    index: ActionIndex,
}

impl PolicyKind {
    /// The kind of a document that came with no word of where it is attached: a trust or a resource policy if it
    /// names principals, else an identity policy.
    pub fn infer(document: &Node) -> Self {
        let statements = document.get("Statement").map_or(&[][..], parse::one_or_many);
        let has = |names: [&str; 2]| statements.iter().any(|node| names.iter().any(|name| node.entry(name).is_some()));
        match (has(["Principal", "NotPrincipal"]), has(["Resource", "NotResource"])) {
            (false, _) => Self::Identity,
            (true, true) => Self::Resource,
            (true, false) => Self::Trust,
        }
    }
}

impl Policy {
    /// Reads a document. Unknown nodes are kept, and make a decision unknown where they matter.
    ///
    /// # Errors
    /// Every place at which AWS would refuse the document as a policy of this kind.
    pub fn parse(document: &Node, kind: PolicyKind) -> Result<Self, Vec<InputError>> {
        Ok(Self::new(kind, document.span.clone(), parse::size(document), parse::statements(document, kind, false)?))
    }

    /// Reads the access that a waiver accepts. Unlike in a policy, a principal may have a `*`, where it stands for an
    /// unknown: `arn:aws:iam::*:role/x` covers that role in an account that is not known, and in none that is.
    ///
    /// # Errors
    /// As [`Policy::parse`].
    pub fn parse_waiver(document: &Node, kind: PolicyKind) -> Result<Self, Vec<InputError>> {
        Ok(Self::new(kind, document.span.clone(), parse::size(document), parse::statements(document, kind, true)?))
    }

    /// Reads JSON text, under a file name for messages.
    ///
    /// # Errors
    /// As [`Policy::parse`], or when the text is not JSON.
    pub fn from_json(
        name: impl Into<String>,
        text: impl Into<String>,
        kind: PolicyKind,
    ) -> Result<Self, Vec<InputError>> {
        Self::parse(&parse_json(&File::new(name, text)).map_err(|error| vec![error])?, kind)
    }

    /// A policy whose text was not supplied. It may allow or deny anything, and equals no other.
    pub fn unknown(reason: impl Into<String>, span: Span) -> Self {
        Self::from_unknown(&Unknown::new(reason), span)
    }

    /// A policy whose text is this unknown. It cancels against one with the same identity.
    pub fn from_unknown(text: &Unknown, span: Span) -> Self {
        let id = Node::new(seatrial_source::Value::Unknown(text.clone()), span.clone()).digest();
        let statement = Statement::unknown(Proviso::new(Doubt::new(&text.reason, &span), parse::DOCUMENT, id));
        Self::new(PolicyKind::Identity, span, 0, vec![statement])
    }

    pub(crate) fn with_statements(&self, statements: Vec<Statement>) -> Self {
        Self::new(self.kind(), self.span().clone(), self.size(), statements)
    }

    pub(crate) fn new(kind: PolicyKind, span: Span, size: usize, statements: Vec<Statement>) -> Self {
        Self(Arc::new(Document { kind, span, size, index: ActionIndex::new(&statements), statements }))
    }

    /// The kind that it was read as.
    pub fn kind(&self) -> PolicyKind {
        self.0.kind
    }

    /// The whole document.
    pub fn span(&self) -> &Span {
        &self.0.span
    }

    /// The characters that count toward a quota: all but whitespace. What is unknown counts as nothing.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Whether each statement that counts toward [`Self::size`] is sure to be there.
    pub fn has_sure_statements(&self) -> bool {
        self.statements().iter().all(|statement| statement.doubt.is_none())
    }

    pub(crate) fn statements(&self) -> &[Statement] {
        &self.0.statements
    }

    /// Visits the statements whose action may match, some more than once, with their positions.
    pub(crate) fn visit(&self, request: &Request, mut visit: impl FnMut(usize, &Statement, Truth)) {
        let statements = self.statements();
        self.0.index.visit(statements, request, |position, matched| visit(position, &statements[position], matched));
    }
}
