//! How each cell ended, and all of them as a grid.

use std::path::Path;

use seatrial_report::{Run, Table, table_markdown, table_text};
use seatrial_scenarios::backend::matrix::Cell;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::exit::Exit;

/// The worst is last, and decides the exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ending {
    Pass,
    NotRun,
    Unknown,
    Unreachable,
    Fail,
}

impl From<Ending> for Exit {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Pass => Self::Pass,
            Ending::NotRun | Ending::Unknown => Self::Unknown,
            Ending::Unreachable => Self::Backend,
            Ending::Fail => Self::Fail,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ended {
    pub(super) ending: Ending,
    pub(super) summary: String,
}

impl Ended {
    pub(super) fn not_run() -> Self {
        Self { ending: Ending::NotRun, summary: String::new() }
    }

    pub(super) fn of_run(run: &Run) -> Self {
        let ending = match seatrial_scenarios::exit_code(run) {
            0 => Ending::Pass,
            1 => Ending::Fail,
            3 => Ending::Unknown,
            _ => Ending::Unreachable,
        };
        let counted = ["passed", "failed", "unsupported"].into_iter().filter(|outcome| run.count(outcome) > 0);
        let counts: Vec<_> = counted.map(|outcome| format!("{} {outcome}", run.count(outcome))).collect();
        Self { ending, summary: counts.join(", ") }
    }

    /// A result that is missing or unreadable is that of a cell that did not run.
    pub(super) fn read(path: &Path) -> Self {
        std::fs::read(path).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_else(Self::not_run)
    }

    pub(super) fn to_json(&self) -> String {
        seatrial_report::versioned_json(json!(self))
    }

    fn words(&self) -> String {
        let word = match self.ending {
            Ending::Pass => "ok",
            Ending::NotRun => "NOT RUN",
            Ending::Unknown => "CANNOT TELL",
            Ending::Unreachable => "NO BACK END",
            Ending::Fail => "FAILED",
        };
        if self.summary.is_empty() { word.into() } else { format!("{word}: {}", self.summary) }
    }
}

type Results<'a> = [(Cell<'a>, Ended)];

fn tables(results: &Results<'_>) -> Vec<Table> {
    let (suite, controller): (Vec<_>, Vec<_>) =
        results.iter().partition(|(cell, _)| matches!(cell, Cell::Suite { .. }));
    let parts = [("Scenarios", "Kubernetes", suite), ("Policies", "Controller", controller)];
    let grids = parts.into_iter().filter(|(.., results)| !results.is_empty());
    grids.map(|(title, corner, results)| table(title, corner, &results)).collect()
}

fn table(title: &str, corner: &str, results: &[&(Cell<'_>, Ended)]) -> Table {
    let (mut rows, mut columns) = (Vec::new(), Vec::new());
    for (row, column) in results.iter().map(|(cell, _)| cell.place()) {
        for (list, name) in [(&mut rows, row), (&mut columns, column)] {
            if !list.contains(&name) {
                list.push(name);
            }
        }
    }
    // 2.9 comes before 2.10.
    rows.sort_by_cached_key(|row| {
        row.split(['@', '.']).map(|part| (part.parse::<u32>().ok(), part.to_owned())).collect::<Vec<_>>()
    });
    let mut table = Table::new(title, [corner].into_iter().chain(columns.iter().map(String::as_str)));
    for row in rows {
        let entry = |column: &String| {
            let found = results.iter().find(|(cell, _)| cell.place() == (row.clone(), column.clone()));
            found.map(|(_, ended)| ended.words()).unwrap_or_default()
        };
        table.row([row.clone()].into_iter().chain(columns.iter().map(entry)));
    }
    table
}

pub(super) fn markdown(results: &Results<'_>) -> String {
    tables(results).iter().map(table_markdown).collect::<Vec<_>>().join("\n")
}

pub(super) fn text(results: &Results<'_>) -> String {
    tables(results).iter().map(table_text).collect::<Vec<_>>().join("\n")
}

pub(super) fn json(results: &Results<'_>) -> Value {
    let entry = |(cell, ended): &(Cell<'_>, Ended)| json!({ "name": cell.name(), "ending": ended.ending, "summary": ended.summary });
    json!({ "cells": results.iter().map(entry).collect::<Vec<_>>() })
}
