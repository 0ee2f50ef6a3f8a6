//! Runs hcl-edit, which is stricter than Terraform in a few places.
//!
//! Where it stops at something that Terraform takes, one byte of a copy is changed and it runs again. No byte moves,
//! so every span still fits the file.

use std::collections::BTreeMap;

use hcl_edit::parser;
use seatrial_source::{File, InputError};

use super::lower::Lowering;
use super::{Body, Expr, width};
use crate::limits::Budget;

/// Parses a `.tf` or `.tfvars` file.
pub(crate) fn parse_body(file: &File, budget: &Budget) -> Result<Body, InputError> {
    admit(file, false, budget)?;
    let mut text = file.text().replace("for\r\n", "for \n").into_bytes();
    let mut renamed = BTreeMap::new();
    let mut first_error = None;
    loop {
        let error = match parser::parse_body(&String::from_utf8_lossy(&text)) {
            Ok(body) => return Ok(Lowering::new(file, renamed).body(&body)),
            Err(error) => error,
        };
        let at = error.location().offset();
        // A repair that did not get past its error was the wrong guess.
        let (_, reported) =
            first_error.take().filter(|(before, _)| *before >= at).unwrap_or((at, refusal(file, &error)));
        let repaired = if error.message().contains("redefined object key") {
            rename_key(&mut text, at, &mut renamed)
        } else {
            repair_hcl1(&mut text, at)
        };
        if !repaired {
            return Err(reported);
        }
        first_error = Some((at, reported));
        admit(file, false, budget)?;
    }
}

/// Parses the whole of a file as one template.
pub(crate) fn parse_template(file: &File, budget: &Budget) -> Result<Expr, InputError> {
    admit(file, true, budget)?;
    let template = parser::parse_template(file.text()).map_err(|error| refusal(file, &error))?;
    Ok(Lowering::new(file, BTreeMap::new()).bare_template(&template))
}

fn admit(file: &File, is_template: bool, budget: &Budget) -> Result<(), InputError> {
    width::admit(file.text(), is_template, &file.span(0..0), budget)
}

fn refusal(file: &File, error: &parser::Error) -> InputError {
    let at = error.location().offset();
    let cause = error.message().replace('\n', "newline");
    let refusal = InputError::at(&file.span(at..at + 1), format!("this is not valid HCL: {cause}"));
    if error.line().contains("<<") && error.line().ends_with([' ', '\t']) {
        return refusal.with_help("no space may follow the marker that opens a heredoc");
    }
    refusal
}

/// Of a repeated key, Terraform keeps the last. The lowering gives the key its letter back.
fn rename_key(text: &mut [u8], at: usize, renamed: &mut BTreeMap<usize, u8>) -> bool {
    let letter = at + usize::from(text.get(at) == Some(&b'"'));
    let Some(byte) = text.get_mut(letter).filter(|byte| byte.is_ascii_alphabetic()) else { return false };
    let original = *renamed.entry(letter).or_insert(*byte);
    *byte = match *byte {
        b'z' => b'A',
        b'Z' => b'a',
        other => other + 1,
    };
    *byte != original
}

/// Terraform 0.11 took a comma after an argument, and a map written as a block with quoted keys.
fn repair_hcl1(text: &mut [u8], at: usize) -> bool {
    let Some(stop) = (at..text.len()).find(|&index| !text[index].is_ascii_whitespace()) else { return false };
    let rest_of_line = text[stop + 1..].split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii();
    match text[stop] {
        b',' if rest_of_line.is_empty() || rest_of_line.starts_with(b"#") => {
            text[stop] = b' ';
            true
        }
        b',' | b'"' | b'#' => {
            let opens = |&index: &usize| text[index..].starts_with(b" {");
            let Some(space) = (1..stop).rev().find(opens) else { return false };
            let follows_name = text[space - 1].is_ascii_alphanumeric();
            if follows_name {
                text[space] = b'=';
            }
            follows_name
        }
        _ => false,
    }
}
