//! Patterns as Go's `regexp` reads them. Rust's syntax is nearly the same: where the meaning differs it is rewritten,
//! and where it might, the pattern is refused.

use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem, Flag, FlagsItemKind, LiteralKind};
use regex_syntax::hir::Hir;
use regex_syntax::hir::translate::Translator;

/// Go refuses counted repetitions, nested ones multiplied, beyond this.
const MOST_REPEATS: u32 = 1000;

pub(super) fn parse(pattern: &str) -> Result<Hir, String> {
    let mut tree = syntax(pattern)?;
    adapt(&mut tree, pattern, MOST_REPEATS)
        .map_err(|span| format!("it has `{}`, which is not read here exactly as RE2 reads it", text(pattern, &span)))?;
    Translator::new().translate(pattern, &tree).map_err(|error| format!("it cannot be read: {}", error.kind()))
}

fn syntax(pattern: &str) -> Result<Ast, String> {
    ast::parse::Parser::new().parse(pattern).map_err(|error| format!("it cannot be read: {}", error.kind()))
}

fn text<'a>(pattern: &'a str, span: &ast::Span) -> &'a str {
    pattern.get(span.start.offset..span.end.offset).unwrap_or(pattern)
}

/// Fails with the place of the first construct that is in doubt.
fn adapt(tree: &mut Ast, pattern: &str, repeats: u32) -> Result<(), ast::Span> {
    let span = *tree.span();
    let is_shared = match tree {
        Ast::Empty(_) | Ast::Dot(_) => true,
        Ast::Literal(literal) => is_shared_literal(literal),
        Ast::Assertion(_) => matches!(text(pattern, &span), "^" | "$" | r"\A" | r"\z"),
        Ast::Flags(set) => are_shared_flags(&set.flags),
        // The two need not have the same version of Unicode's tables.
        Ast::ClassUnicode(_) => false,
        Ast::ClassPerl(class) => {
            *tree = Ast::class_bracketed(ascii(class).ok_or(span)?);
            true
        }
        Ast::ClassBracketed(class) => {
            // Rust takes a leading `]` or `-` for itself, where Go lets it start a range.
            let inside = text(pattern, &span).trim_start_matches(['[', '^']);
            let ClassSet::Item(item) = &mut class.kind else { return Err(span) };
            !inside.starts_with("]-") && !inside.starts_with("--") && adapt_item(item)
        }
        Ast::Repetition(repetition) => {
            use ast::RepetitionRange::{AtLeast, Bounded, Exactly};
            let (count, written) = match repetition.op.kind {
                ast::RepetitionKind::Range(Exactly(count)) => (count, format!("{{{count}}}")),
                ast::RepetitionKind::Range(AtLeast(count)) => (count, format!("{{{count},}}")),
                ast::RepetitionKind::Range(Bounded(least, most)) => (most, format!("{{{least},{most}}}")),
                _ => (1, String::new()),
            };
            adapt(&mut repetition.ast, pattern, repeats / count.max(1))?;
            // To Go, `{01}` and `{1, 2}` are plain text, and `a**` is an error.
            text(pattern, &repetition.op.span).starts_with(&written)
                && count <= repeats
                && !matches!(*repetition.ast, Ast::Repetition(_))
        }
        Ast::Group(group) => {
            adapt(&mut group.ast, pattern, repeats)?;
            match &group.kind {
                ast::GroupKind::CaptureIndex(_) => true,
                ast::GroupKind::CaptureName { name, .. } => {
                    name.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                }
                ast::GroupKind::NonCapturing(flags) => are_shared_flags(flags),
            }
        }
        Ast::Alternation(choices) => return choices.asts.iter_mut().try_for_each(|part| adapt(part, pattern, repeats)),
        Ast::Concat(parts) => return parts.asts.iter_mut().try_for_each(|part| adapt(part, pattern, repeats)),
    };
    if is_shared { Ok(()) } else { Err(span) }
}

fn adapt_item(item: &mut ClassSetItem) -> bool {
    match item {
        ClassSetItem::Empty(_) | ClassSetItem::Ascii(_) => true,
        ClassSetItem::Literal(literal) => is_shared_literal(literal),
        ClassSetItem::Range(range) => is_shared_literal(&range.start) && is_shared_literal(&range.end),
        // To Go, `[` in a class is itself.
        ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => false,
        ClassSetItem::Perl(class) => {
            ascii(class).map(|class| *item = ClassSetItem::Bracketed(Box::new(class))).is_some()
        }
        ClassSetItem::Union(union) => union.items.iter_mut().all(adapt_item),
    }
}

/// `\d`, `\s` and `\w` are ASCII in RE2, and its `\s` lacks the vertical tab.
fn ascii(class: &ast::ClassPerl) -> Option<ast::ClassBracketed> {
    let members = match class.kind {
        ast::ClassPerlKind::Digit => "[0-9]",
        ast::ClassPerlKind::Space => r"[\t\n\f\r ]",
        ast::ClassPerlKind::Word => "[0-9A-Za-z_]",
    };
    let Ast::ClassBracketed(members) = &syntax(members).ok()? else { return None };
    Some(ast::ClassBracketed { negated: class.negated, ..(**members).clone() })
}

fn is_shared_literal(literal: &ast::Literal) -> bool {
    match &literal.kind {
        LiteralKind::HexFixed(kind) | LiteralKind::HexBrace(kind) => *kind == ast::HexLiteralKind::X,
        _ => true,
    }
}

fn are_shared_flags(flags: &ast::Flags) -> bool {
    let rust_only = [Flag::Unicode, Flag::CRLF, Flag::IgnoreWhitespace].map(FlagsItemKind::Flag);
    flags.items.iter().all(|item| !rust_only.contains(&item.kind))
}
