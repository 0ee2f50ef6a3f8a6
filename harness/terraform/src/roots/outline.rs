//! The little of a module that tells whether it is a root, read without parsing its resources.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use seatrial_source::File;

use crate::Files;
use crate::limits::Budget;
use crate::module::{Module, is_local, parse};

#[derive(Default)]
pub(super) struct Outline {
    pub calls: BTreeSet<Call>,
    /// Whether it may have other calls than those.
    pub calls_elsewhere: bool,
    pub has_backend: bool,
    pub has_provider: bool,
    /// Whether it holds variables and nothing else, as a file that root modules link to does.
    pub only_declares: bool,
    /// Each, with whether it needs a value.
    pub variables: BTreeMap<String, bool>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub directory: PathBuf,
    /// Whether it has exactly one instance.
    pub is_sure: bool,
}

const WANTED: [&str; 4] = ["module", "variable", "provider", "terraform"];
const OTHERS: [&str; 4] = ["resource ", "data ", "output ", "locals "];

impl Outline {
    /// A file that does not parse adds nothing. Evaluation reports it.
    pub(super) fn read(directory: &Path, files: &dyn Files) -> Self {
        let budget = Budget::alone();
        let was_cut = Cell::new(false);
        let (module, errors) = Module::read(directory, files, &budget, |file| {
            let short = abridged(file);
            was_cut.update(|before| before || short.as_ref().is_some_and(|it| it.len() < file.text().len()));
            match short.map(|text| parse(&File::new(file.name(), text), &budget)) {
                Some(Ok(body)) => Ok(body),
                _ => parse(file, &budget),
            }
        });
        let calls = module.all("module").filter_map(|(_, block)| {
            let source = block.body.literal("source").filter(|source| is_local(source))?;
            let repeats = block.body.expr("count").or(block.body.expr("for_each")).or(block.body.lifecycle("enabled"));
            Some(Call { directory: module.beside(source), is_sure: repeats.is_none() })
        });
        let variables = module.all("variable").map(|(_, it)| (it.labels.concat(), it.body.expr("default").is_none()));
        let calls = Vec::from_iter(calls);
        Self {
            calls_elsewhere: !errors.is_empty() || calls.len() < module.all("module").count(),
            calls: calls.into_iter().collect(),
            has_backend: module.backend.is_some(),
            has_provider: module.all("provider").next().is_some(),
            only_declares: !was_cut.get()
                && !module.blocks.is_empty()
                && module.blocks.iter().all(|(_, it)| it.kind == "variable"),
            variables: variables.collect(),
        }
    }
}

/// The text less the blocks that do not matter here. `None` if lines alone cannot tell where blocks start.
fn abridged(file: &File) -> Option<String> {
    let text = file.text();
    let opens = |line: &str| {
        let rest = WANTED.iter().find_map(|word| line.trim_start().strip_prefix(word));
        rest.is_some_and(|rest| !rest.starts_with('_') && !rest.trim_start().starts_with(['=', '.']))
    };
    if file.name().ends_with(".json") || (text.contains("/*") && text.contains("*/")) {
        return None;
    }
    let (mut kept, mut keeps) = (String::new(), true);
    for line in text.split_inclusive('\n') {
        keeps = opens(line) || (keeps && !OTHERS.iter().any(|word| line.starts_with(word)));
        if keeps {
            kept.push_str(line);
        }
    }
    // What looks like a block may be the text of a heredoc.
    (!text.contains("<<") || !text.lines().any(opens)).then_some(kept)
}
