//! The scenarios leave the same guard record in memory and on moto. It needs what `ci/setup` installs.
#![expect(clippy::unwrap_used, reason = "a test helper fails by panicking")]

use std::collections::BTreeMap;

use seatrial_provision::guard::Recorded;
use seatrial_provision::port::Location;
use seatrial_report::{Outcome, Scenario};

use super::Records;
use crate::{RunOptions, exit_code, run};

fn records(aws: &str) -> Vec<(Scenario, Vec<Recorded>)> {
    let (mut options, records) = (RunOptions::default(), Records::default());
    options.paths = vec!["features/provisioning".into()];
    options.backends.aws = Some(aws.into());
    options.backends.records = Some(records.clone());
    let run = run(&options).unwrap();
    assert_eq!(exit_code(&run), 0, "the scenarios do not pass on {aws}");
    let records = std::mem::take(&mut *records.lock().unwrap());
    assert_eq!(records.len(), run.scenarios.len());
    run.scenarios.into_iter().zip(records).collect()
}

/// Ids, and the hashes of them in names, are each server's own choice.
fn without_ids(text: &str) -> String {
    let mut plain = String::new();
    for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let in_uuid = word.len() == 4 && plain.ends_with("#-");
        let hex = word.bytes().all(|byte| byte.is_ascii_hexdigit()) && word != Location::default().account;
        plain += if hex && (word.len() >= 8 || in_uuid) { "#" } else { word };
        plain += &piece[word.len()..];
    }
    plain
}

/// A call with all that IAM was asked for it, and each answer.
fn line(call: &Recorded) -> String {
    let checks = call.checks.iter().map(|check| {
        let (asked, tags) =
            ((&check.action, &check.resource, check.class), (&check.request_tags.0, &check.resource_tags.0));
        format!("\n      {asked:?} {tags:?} {:?} {:?}", check.context, check.decision)
    });
    without_ids(&format!("{} refused={}{}", call.action, call.refused, checks.collect::<String>()))
}

/// Calls are counted and not ordered, since the order of some follows that of ids.
fn differences(embedded: &[Recorded], moto: &[Recorded]) -> Vec<String> {
    let mut counts = BTreeMap::<String, [usize; 2]>::new();
    for (side, record) in [embedded, moto].into_iter().enumerate() {
        record.iter().for_each(|call| counts.entry(line(call)).or_default()[side] += 1);
    }
    let unequal = counts.into_iter().filter(|(_, [embedded, moto])| embedded != moto);
    unequal.map(|(call, [embedded, moto])| format!("  {embedded} in memory, {moto} on moto: {call}")).collect()
}

#[test]
fn the_scenarios_leave_the_same_guard_record_on_moto() {
    let (mut scenarios, mut calls, mut report) = (0, 0, Vec::new());
    for ((_, embedded), (scenario, moto)) in records("embedded").into_iter().zip(records("moto")) {
        if matches!(scenario.outcome, Outcome::Unsupported { .. }) || embedded.len() + moto.len() == 0 {
            continue;
        }
        (scenarios, calls) = (scenarios + 1, calls + moto.len());
        let differences = differences(&embedded, &moto);
        if !differences.is_empty() {
            report.push(format!("{}\n{}", scenario.name, differences.join("\n")));
        }
    }
    println!("compared {calls} calls in {scenarios} scenarios");
    assert!(scenarios > 0, "no scenario handed in a record");
    assert!(report.is_empty(), "{}", report.join("\n"));
}
