//! AWS's policy grammar, over the value tree.

mod condition;
mod element;
mod text;

use rustc_hash::FxHashSet;
use seatrial_source::{Digest, Entry, InputError, Node, Part, Span, Value};

use crate::PolicyKind;
use crate::statement::{Effect, Proviso, Statement};
use crate::truth::Doubt;

const DOCUMENT_KEYS: [&str; 3] = ["Version", "Id", "Statement"];
const STATEMENT_KEYS: [&str; 9] =
    ["Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Principal", "NotPrincipal", "Condition"];

/// The place of an unknown that is a whole policy.
pub(crate) const DOCUMENT: &str = "policy";

struct Parser {
    is_waiver: bool,
    kind: PolicyKind,
    /// Whether `${…}` is a variable. Absent when the version is not known.
    variables: Option<bool>,
    sids: FxHashSet<String>,
    errors: Vec<InputError>,
}

pub(crate) fn statements(
    document: &Node,
    kind: PolicyKind,
    is_waiver: bool,
) -> Result<Vec<Statement>, Vec<InputError>> {
    let mut parser = Parser { is_waiver, kind, variables: Some(false), sids: FxHashSet::default(), errors: Vec::new() };
    let statements = parser.document(document);
    if parser.errors.is_empty() {
        return Ok(statements);
    }
    parser.errors.sort_by_key(|error| error.span.as_ref().map(|span| span.range().start));
    Err(parser.errors)
}

/// One value and a list of one are the same everywhere.
pub(crate) fn one_or_many(node: &Node) -> &[Node] {
    node.as_list().unwrap_or(std::slice::from_ref(node))
}

/// The length of the node as JSON, without whitespace.
pub(crate) fn size(node: &Node) -> usize {
    let text = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count() + text.matches(['"', '\\']).count();
    let brackets_and_commas = |items: usize| 2 + items.saturating_sub(1);
    match &node.value {
        Value::Null => "null".len(),
        Value::Bool(flag) => flag.to_string().len(),
        Value::Number(digits) => digits.len(),
        Value::String(string) => 2 + text(string),
        Value::List(items) => brackets_and_commas(items.len()) + items.iter().map(size).sum::<usize>(),
        Value::Map(entries) => {
            let pairs = entries.iter().map(|entry| size(&entry.key) + 1 + size(&entry.value));
            brackets_and_commas(entries.len()) + pairs.sum::<usize>()
        }
        Value::Unknown(unknown) => {
            unknown.parts.iter().map(|part| if let Part::Text(known) = part { text(known) } else { 0 }).sum()
        }
    }
}

fn doubt(node: &Node) -> Option<Doubt> {
    node.as_unknown().map(|unknown| Doubt::new(&unknown.reason, &node.span))
}

/// Why an object's shape is not known: it is unknown, or one of its keys is.
fn shape_doubt(node: &Node) -> Option<Doubt> {
    doubt(node).or_else(|| node.as_map()?.iter().find_map(|entry| doubt(&entry.key)))
}

/// The name that was likely meant, if one is near enough.
pub(crate) fn nearest_name<T: AsRef<str>>(wrong: &str, names: impl IntoIterator<Item = T>) -> Option<T> {
    let wrong = wrong.to_lowercase();
    let most = (1 + wrong.len() / 8).min(2);
    let alike = names.into_iter().filter(|name| name.as_ref().len().abs_diff(wrong.len()) <= most);
    let scored = alike.map(|name| (strsim::osa_distance(&wrong, &name.as_ref().to_lowercase()), name));
    scored.min_by_key(|(distance, _)| *distance).filter(|(distance, _)| *distance <= most).map(|(_, name)| name)
}

fn suggestion(wrong: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    nearest_name(wrong, names).map(|name| format!("did you mean `{}`?", name.as_ref()))
}

impl Parser {
    fn refuse(&mut self, span: &Span, message: impl Into<String>, help: Option<&str>) {
        let mut error = InputError::at(span, message);
        error.help = help.map(str::to_owned);
        self.errors.push(error);
    }

    /// One that these nodes make up. The policy's version says how they are read.
    fn proviso(&self, doubt: Doubt, place: &str, nodes: &[&Node]) -> Proviso {
        let digests: Option<Vec<_>> = nodes.iter().map(|node| node.digest()).collect();
        let id = self.variables.and(digests).map(Digest::of);
        Proviso::new(doubt, &format!("{place} {:?}", self.variables), id)
    }

    /// The pairs of an object whose keys are known. Repeated keys are refused.
    fn pairs<'a>(&mut self, node: &'a Node, what: &str) -> Vec<(&'a str, &'a Entry)> {
        let Some(entries) = node.as_map() else {
            if node.as_unknown().is_none() {
                self.refuse(&node.span, format!("{what} must be an object, not {}", node.kind()), None);
            }
            return Vec::new();
        };
        let mut seen = FxHashSet::default();
        let mut pairs = Vec::new();
        for entry in entries {
            match entry.key.as_str() {
                Some(key) if seen.insert(key) => pairs.push((key, entry)),
                Some(key) => {
                    let help = "merge the two: most JSON readers keep only the last, without a word";
                    self.refuse(&entry.key.span, format!("`{key}` is repeated in {what}"), Some(help));
                }
                None if entry.key.as_unknown().is_some() => {}
                None => self.refuse(&entry.key.span, format!("a key must be a string, not {}", entry.key.kind()), None),
            }
        }
        pairs
    }

    fn only_keys(&mut self, node: &Node, what: &str, known: &[&str]) {
        for (key, entry) in self.pairs(node, what) {
            if !known.contains(&key) {
                let help = suggestion(key, known).unwrap_or_else(|| format!("it takes {}", known.join(", ")));
                self.refuse(&entry.key.span, format!("`{key}` is not an element of {what}"), Some(&help));
            }
        }
    }

    fn document(&mut self, node: &Node) -> Vec<Statement> {
        self.only_keys(node, "a policy", &DOCUMENT_KEYS);
        if let Some(doubt) = shape_doubt(node) {
            return vec![Statement::unknown(Proviso::new(doubt, DOCUMENT, node.digest()))];
        }
        if let Some(version) = node.get("Version") {
            self.version(version);
        }
        if let Some(id) = node.entry("Id").filter(|id| self.is_on_identity() && id.value.as_str() != Some("")) {
            self.refuse(&id.key.span, format!("{} cannot have an `Id`", self.kind.with_article()), Some("remove it"));
        }
        match node.get("Statement") {
            Some(list) => one_or_many(list).iter().filter_map(|statement| self.statement(statement)).collect(),
            None => {
                if node.as_map().is_some() {
                    self.refuse(&node.span, "the policy has no `Statement`", None);
                }
                Vec::new()
            }
        }
    }

    fn is_on_identity(&self) -> bool {
        matches!(self.kind, PolicyKind::Identity | PolicyKind::Boundary | PolicyKind::Session)
    }

    fn version(&mut self, node: &Node) {
        match node.as_str() {
            Some("2012-10-17") => self.variables = Some(true),
            Some("2008-10-17") => {}
            None if node.as_unknown().is_some() => self.variables = None,
            _ => {
                let help = "it names the policy language, and is not the date of the policy";
                self.refuse(&node.span, "`Version` must be `2012-10-17` or `2008-10-17`", Some(help));
            }
        }
    }

    fn statement(&mut self, node: &Node) -> Option<Statement> {
        self.only_keys(node, "a statement", &STATEMENT_KEYS);
        if let Some(doubt) = shape_doubt(node) {
            return Some(Statement::unknown(self.proviso(doubt, "statement", &[node])));
        }
        node.as_map()?;
        let sid = node.get("Sid").and_then(|sid| self.sid(sid));
        let effect = self.effect(node);
        let action = self.action(node);
        let resource = self.resource(node);
        let principal = self.principal(node);
        let block = node.get("Condition").map(|block| self.conditions(block)).unwrap_or_default();
        let of_effect = node.get("Effect").and_then(|it| Some(Proviso::new(doubt(it)?, "effect", it.digest())));
        let doubt = of_effect.as_ref().map(|proviso| proviso.doubt.clone()).or(block.doubt);
        let provisos = of_effect.into_iter().chain(block.provisos).collect();
        let (conditions, unkeyed) = (block.known, block.unkeyed);
        Some(Statement {
            span: node.span.clone(),
            sid,
            effect,
            action: action?,
            resource,
            principal,
            conditions,
            unkeyed,
            doubt,
            provisos,
        })
    }

    fn sid(&mut self, node: &Node) -> Option<String> {
        if node.as_str().is_none() && node.as_unknown().is_none() {
            self.refuse(&node.span, format!("`Sid` must be a string, not {}", node.kind()), None);
        }
        // Terraform writes an empty Sid for a statement that has none.
        let sid = node.as_str().filter(|sid| !sid.is_empty())?;
        // Other services than IAM have rules of their own.
        if self.is_on_identity() || self.kind == PolicyKind::Trust {
            if !sid.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                self.refuse(
                    &node.span,
                    format!("the Sid `{sid}` is not alphanumeric"),
                    Some("use only A-Z, a-z and 0-9"),
                );
            } else if !self.sids.insert(sid.to_owned()) {
                self.refuse(&node.span, format!("the Sid `{sid}` is used twice in this policy"), None);
            }
        }
        Some(sid.to_owned())
    }

    fn effect(&mut self, statement: &Node) -> Option<Effect> {
        let Some(node) = statement.get("Effect") else {
            self.refuse(
                &statement.span,
                "the statement has no `Effect`",
                Some("add `\"Effect\": \"Allow\"` or `\"Deny\"`"),
            );
            return None;
        };
        match node.as_str() {
            Some("Allow") => return Some(Effect::Allow),
            Some("Deny") => return Some(Effect::Deny),
            None if node.as_unknown().is_some() => {}
            other => {
                let help = other.and_then(|wrong| suggestion(wrong, ["Allow", "Deny"]));
                self.refuse(&node.span, "`Effect` must be `Allow` or `Deny`", help.as_deref());
            }
        }
        None
    }
}
