//! Finds and parses feature files, and flattens them into scenarios.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use cucumber::feature::Ext as _;
use cucumber::gherkin::{self, Feature, GherkinEnv, Step};
use seatrial_source::{File, InputError, Span};

use super::RunOptions;

/// The size of one file, and of its scenarios with their backgrounds and examples written out.
const FILE_BYTES: usize = 1 << 20;
const EXPANDED_BYTES: usize = 16 << 20;

/// One scenario, or one row of an outline, with its backgrounds' steps first.
pub(super) struct Planned {
    pub(super) feature: String,
    pub(super) name: String,
    pub(super) span: Span,
    pub(super) tags: Vec<String>,
    pub(super) steps: Vec<Step>,
    /// The free text around it. A step with a misspelt keyword ends up there.
    pub(super) prose: Vec<String>,
    /// Where the paths in its steps are looked for.
    pub(super) folders: Vec<PathBuf>,
}

impl Planned {
    pub(super) fn span_of(&self, step: &Step) -> Span {
        line_at(self.span.file(), step.span.start)
    }
}

pub(super) fn read(options: &RunOptions) -> Result<Vec<Planned>, Vec<InputError>> {
    let (mut paths, mut seen, mut errors) = (Vec::new(), HashSet::new(), Vec::new());
    for path in &options.paths {
        errors.extend(find(path, &mut paths, &mut seen).err());
    }
    let mut planned = Vec::new();
    for path in &paths {
        let shown = options.root.as_ref().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        let file = seatrial_inputs::read_text(path).map(|file| File::new(shown.display().to_string(), file.text()));
        match file.and_then(|file| flatten(&file, &folders(path))) {
            Ok(scenarios) => planned.extend(scenarios),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(planned) } else { Err(errors) }
}

/// `seen` ends loops of links, and runs a file once however it is named.
fn find(path: &Path, found: &mut Vec<PathBuf>, seen: &mut HashSet<PathBuf>) -> Result<(), InputError> {
    let failed = |error| InputError::new(format!("cannot read `{}`: {error}", path.display()));
    if !seen.insert(path.canonicalize().map_err(failed)?) {
        return Ok(());
    }
    if !path.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(failed)?;
    entries.sort();
    for entry in entries {
        let hidden = entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let feature = entry.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("feature"));
        if !hidden && (feature || entry.is_dir()) {
            find(&entry, found, seen)?;
        }
    }
    Ok(())
}

/// Its own folder; each `fixtures/` from there up to the root of its repository; the current folder's `fixtures/`.
fn folders(feature: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(feature.parent().map(Path::to_owned));
    let current = std::env::current_dir().unwrap_or_default();
    for folder in current.join(feature).ancestors().skip(1) {
        folders.push(folder.strip_prefix(&current).unwrap_or(folder).join("fixtures"));
        if folder.join(".git").exists() {
            break;
        }
    }
    folders.push("fixtures".into());
    folders
}

fn flatten(file: &File, folders: &[PathBuf]) -> Result<Vec<Planned>, InputError> {
    let feature = parse(file)?;
    let ruled = feature.rules.iter().flat_map(|rule| rule.scenarios.iter().map(move |scenario| (Some(rule), scenario)));
    let scenarios: Vec<_> = feature.scenarios.iter().map(|scenario| (None, scenario)).chain(ruled).collect();
    let mut names = HashMap::<_, usize>::new();
    scenarios.iter().for_each(|(_, scenario)| *names.entry(&scenario.name).or_default() += 1);
    let planned = scenarios.iter().map(|&(rule, scenario)| {
        let backgrounds = || feature.background.iter().chain(rule.and_then(|rule| rule.background.as_ref()));
        let prose = [&feature.description, &scenario.description].into_iter();
        let prose = prose.chain(rule.map(|rule| &rule.description)).chain(backgrounds().map(|one| &one.description));
        let row = scenario.examples.first().and_then(|examples| examples.table.as_ref()?.rows.get(1));
        let shares_name = names.get(&scenario.name) > Some(&1);
        Planned {
            feature: feature.name.clone(),
            name: match row {
                Some(row) if shares_name => format!("{} [{}]", scenario.name, row.join(" | ")),
                _ => scenario.name.clone(),
            },
            span: line_at(file, scenario.span.start),
            tags: feature
                .tags
                .iter()
                .chain(rule.iter().flat_map(|rule| &rule.tags))
                .chain(&scenario.tags)
                .cloned()
                .collect(),
            steps: backgrounds().flat_map(|background| &background.steps).chain(&scenario.steps).cloned().collect(),
            prose: prose.flatten().flat_map(|text| text.lines()).map(|line| line.trim().to_owned()).collect(),
            folders: folders.to_vec(),
        }
    });
    Ok(planned.collect())
}

/// Parses a feature, and refuses whatever would pass by running nothing.
fn parse(file: &File) -> Result<Feature, InputError> {
    let too_large = |what: &str, limit: usize| {
        InputError::at(&file.span(0..0), format!("{what} over the limit of {} MiB", limit >> 20)).with_help("split it")
    };
    if file.text().len() > FILE_BYTES {
        return Err(too_large("the file is", FILE_BYTES));
    }
    let feature = Feature::parse(file.text(), GherkinEnv::default()).map_err(|error| syntax_error(file, &error))?;
    let scenarios: Vec<_> =
        feature.scenarios.iter().chain(feature.rules.iter().flat_map(|rule| &rule.scenarios)).collect();
    if scenarios.is_empty() {
        return Err(InputError::at(&line_at(file, feature.span.start), "this feature has no scenario"));
    }
    if expanded_bytes(file, &scenarios) > EXPANDED_BYTES {
        return Err(too_large("with backgrounds and examples written out, the feature is", EXPANDED_BYTES));
    }
    for scenario in scenarios {
        if scenario.steps.is_empty() {
            let error = InputError::at(&line_at(file, scenario.span.start), "this scenario has no step");
            return Err(error.with_help("a step starts with `Given`, `When`, `Then`, `And` or `But`"));
        }
        let rows = |examples: &gherkin::Examples| examples.table.as_ref().map_or(0, |table| table.rows.len());
        if let Some(examples) = scenario.examples.iter().find(|examples| rows(examples) < 2) {
            return Err(InputError::at(&line_at(file, examples.span.start), "these examples have no row"));
        }
    }
    feature.expand_examples().map_err(|error| {
        InputError::at(&numbered_line(file, error.pos.line), format!("the examples have no column `{}`", error.name))
    })
}

/// Each run of a scenario gets a copy of its text, and at most of all that lies outside scenarios.
fn expanded_bytes(file: &File, scenarios: &[&gherkin::Scenario]) -> usize {
    let length = |span: gherkin::Span| span.end.saturating_sub(span.start);
    let shared = file.text().len().saturating_sub(scenarios.iter().map(|scenario| length(scenario.span)).sum());
    let each = scenarios.iter().map(|scenario| {
        let tables = scenario.examples.iter().filter_map(|examples| examples.table.as_ref());
        tables.map(|table| table.rows.len()).sum::<usize>().max(1).saturating_mul(shared + length(scenario.span))
    });
    each.fold(0, usize::saturating_add)
}

fn syntax_error(file: &File, error: &gherkin::ParseError) -> InputError {
    // The parser keeps the position private, and prints it as `Error at LINE:COLUMN`.
    let text = error.to_string();
    let line = text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok()).unwrap_or(1);
    let (message, help) = if text.contains("inconsistent table") {
        ("the rows of the table above this line differ in length", "give each row as many cells as the first")
    } else {
        (
            "this is not Gherkin",
            "expected `Feature:`, `Scenario:`, `Examples:`, a step, a table row, a tag or a comment",
        )
    };
    InputError::at(&numbered_line(file, line), message).with_help(help)
}

/// From an offset to the end of its line.
pub(super) fn line_at(file: &File, start: usize) -> Span {
    let rest = file.text().get(start..).unwrap_or_default().lines().next().unwrap_or_default();
    file.span(start + rest.len() - rest.trim_start().len()..start + rest.trim_end().len())
}

fn numbered_line(file: &File, number: usize) -> Span {
    line_at(file, file.text().split_inclusive('\n').take(number.saturating_sub(1)).map(str::len).sum())
}
