//! Mistakes in a policy that the grammar lets through.

use seatrial_source::Span;

use crate::condition::{Condition, Operand};
use crate::listed::Listed;
use crate::operator::Test;
use crate::parse::nearest_name;
use crate::pattern::{Mode, Pattern};
use crate::statement::Statement;
use crate::{Policy, catalog};

/// One likely mistake.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lint {
    pub kind: LintKind,
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LintKind {
    /// A value that is not of its operator's type, or a policy with no statement.
    Invalid,
    /// An action that the catalog lacks, though it has one much like it.
    MisspeltAction,
    /// An action that the catalog lacks. It may be newer, or withdrawn.
    UnlistedAction,
    /// Text that AWS does not read the way it looks.
    Ineffective,
}

/// IAM's limits on [`Policy::size`]. AWS's own managed policies are exempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quota {
    Managed,
    /// All of a role's inline policies, added up. So too for a group and a user.
    RoleInline,
    GroupInline,
    UserInline,
    /// The default; an account can have it raised.
    Trust,
}

impl Quota {
    /// The most characters that it allows.
    pub fn limit(self) -> usize {
        match self {
            Self::Managed => 6_144,
            Self::RoleInline => 10_240,
            Self::GroupInline => 5_120,
            Self::UserInline | Self::Trust => 2_048,
        }
    }
}

impl Lint {
    fn new(kind: LintKind, span: &Span, message: String, help: impl Into<String>) -> Self {
        Self { kind, message, span: span.clone(), help: Some(help.into()).filter(|help| !help.is_empty()) }
    }
}

impl Policy {
    /// Its likely mistakes, in the order of the text.
    pub fn lints(&self) -> Vec<Lint> {
        let mut lints = Vec::new();
        if self.statements().is_empty() {
            lints.push(Lint::new(LintKind::Invalid, self.span(), "the policy has no statement".to_owned(), ""));
        }
        for statement in self.statements() {
            lints.extend(statement.action.entries.iter().filter_map(action));
            lints.extend(statement.action.inert.iter().map(|listed| {
                let message = format!("`{}` matches no action", listed.text);
                Lint::new(LintKind::Ineffective, &listed.span, message, "AWS neither trims spaces nor splits at commas")
            }));
            if let Some(element) = &statement.resource {
                lints.extend(element.entries.iter().filter_map(resource));
                lints.extend(element.inert.iter().map(|listed| {
                    let message = format!("`{}` matches no resource", listed.text);
                    Lint::new(LintKind::Ineffective, &listed.span, message, "an ARN has six fields")
                }));
            }
            for condition in &statement.conditions {
                lints.extend(condition.values.iter().filter_map(|listed| operand(condition, listed)));
            }
        }
        lints.sort_by_key(|lint| lint.span.range().start);
        lints
    }

    /// The ARNs in it that can match nothing in a partition, such as `arn:aws:…` in
    /// `aws-us-gov`, each with its place. A list that also has an ARN for that partition is passed over.
    pub fn other_partitions(&self, partition: &str) -> Vec<(String, Span)> {
        let is_foreign = |text: &str| {
            let field = text.strip_prefix("arn:").and_then(|rest| rest.split_once(':')).map(|(field, _)| field);
            field.is_some_and(|field| {
                !field.contains(['…', '$']) && !Pattern::glob(field, Mode::Plain).covers(partition)
            })
        };
        let lists = self.statements().iter().flat_map(arn_lists);
        let foreign = lists.filter(|list| list.iter().all(|(text, _)| is_foreign(text))).flatten();
        foreign.map(|(text, span)| (text.to_owned(), span.clone())).collect()
    }
}

/// Each list of a statement that may hold ARNs.
fn arn_lists(statement: &Statement) -> impl Iterator<Item = Vec<(&str, &Span)>> {
    fn texts<T>(entries: &[Listed<T>]) -> Vec<(&str, &Span)> {
        let mut texts: Vec<_> = entries.iter().map(|listed| (listed.text.as_str(), &listed.span)).collect();
        texts.dedup();
        texts
    }
    let principals = statement.principal.iter().map(|element| texts(&element.entries));
    let resources = statement.resource.iter().map(|element| texts(&element.entries));
    let conditions = statement.conditions.iter().map(|condition| texts(&condition.values));
    resources.chain(principals).chain(conditions)
}

fn action(listed: &Listed<Pattern>) -> Option<Lint> {
    let (pattern, text) = (&listed.value, &listed.text);
    let found = match pattern.literal() {
        Some(name) => catalog::action(name),
        None => catalog::matching(pattern).next(),
    };
    if found.is_some() || pattern.has_hole() {
        return None;
    }
    let (service, name) = text.split_once(':')?;
    let near = match catalog::service_of(&text.to_ascii_lowercase()) {
        Some(_) if pattern.has_wildcard() => None,
        // The service's name would count toward how much may differ.
        Some(known) => nearest_name(name, known.actions().iter().map(|action| &action.name[known.name.len() + 1..]))
            .map(|near| format!("{}:{near}", known.name)),
        None => nearest_name(service, catalog::services().iter().map(|known| &known.name))
            .map(|near| format!("{near}:{name}")),
    };
    let message =
        format!("AWS lists no action {} `{text}`", if pattern.has_wildcard() { "that matches" } else { "named" });
    Some(match near {
        Some(near) => Lint::new(LintKind::MisspeltAction, &listed.span, message, format!("did you mean `{near}`?")),
        None => {
            let help = format!("it may be withdrawn, or newer than the built-in catalog ({})", catalog::version());
            Lint::new(LintKind::UnlistedAction, &listed.span, message, help)
        }
    })
}

fn resource(listed: &Listed<Pattern>) -> Option<Lint> {
    let mut fields = listed.text.split(':');
    let service = fields.nth(2).filter(|_| listed.value.variables().next().is_none());
    if service.is_some_and(|service| service.contains(['*', '?'])) {
        let message = format!("AWS does not support a wildcard in the service of `{}`", listed.text);
        return Some(Lint::new(LintKind::Ineffective, &listed.span, message, "name the service, or use `*` alone"));
    }
    variables(&listed.value, listed)
}

fn variables<T>(pattern: &Pattern, listed: &Listed<T>) -> Option<Lint> {
    let (message, help) = match pattern.variables().find(|variable| !variable.key.name.contains(':')) {
        Some(variable) => (
            format!("`${{{}}}` is not a context key, so `{}` matches nothing", variable.key.name, listed.text),
            "if this is a template, render it first",
        ),
        None if listed.text.contains("${aws:") && listed.unknown.is_none() && pattern.variables().next().is_none() => (
            format!("the variable in `{}` is read as plain text", listed.text),
            "variables need `\"Version\": \"2012-10-17\"`",
        ),
        None => return None,
    };
    Some(Lint::new(LintKind::Ineffective, &listed.span, message, help))
}

fn operand(condition: &Condition, listed: &Listed<Operand>) -> Option<Lint> {
    let (text, operator, test) = (&listed.text, &condition.operator_name, condition.operator.test);
    match &listed.value {
        Operand::Malformed => {
            let wanted = match test {
                Test::Numeric(_) => "a number",
                Test::Date(_) => "a date",
                Test::IpAddress => "an address or a CIDR block",
                _ => "`true` or `false`",
            };
            let help = if text.contains("${") { "only the String and Arn operators take variables" } else { "" };
            Some(Lint::new(LintKind::Invalid, &listed.span, format!("`{operator}` needs {wanted}, not `{text}`"), help))
        }
        Operand::Pattern(_) if test == Test::StringEquals && text != "*" && text.replace("${*}", "").contains('*') => {
            let message = format!("under `{operator}`, the `*` in `{text}` is not a wildcard");
            Some(Lint::new(
                LintKind::Ineffective,
                &listed.span,
                message,
                format!("use `{}`", operator.replace("Equals", "Like")),
            ))
        }
        Operand::Pattern(pattern) | Operand::ShortArn(pattern) => variables(pattern, listed),
        _ => None,
    }
}
