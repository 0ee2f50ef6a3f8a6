//! Agreement with recordings of the real controller.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use seatrial_gate::controller::{Subnets, TracedStep, trace};
use seatrial_provision::controller::Fields;
use serde_json::{Value, json};

use super::{controller, policy};

fn cases(root: &Path) -> Vec<PathBuf> {
    let cases: Vec<_> =
        fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert_eq!(cases.len(), 10);
    cases
}

fn read(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn simulate(case: &Path, recording: &Value, denied: Option<&str>) -> Vec<TracedStep> {
    let mut options = controller(recording["controller"].text());
    options.args = recording["flags"].strings();
    options.subnets = Some(if recording["subnets"] == "tagged" { Subnets::Tagged } else { Subnets::Untagged });
    let all_but = |action| json!({"Version": "2012-10-17", "Statement": {"Effect": "Allow", "NotAction": action, "Resource": "*"}});
    options.policies = denied.and_then(|action| policy(&all_but(action).to_string()));
    let states = recording["steps"]
        .items()
        .iter()
        .map(|step| seatrial_inputs::load(&[case.join(step["state"].text())]).unwrap());
    let steps = trace(&states.collect::<Vec<_>>(), &options).unwrap().steps;
    assert_eq!(steps.len(), recording["steps"].items().len());
    steps
}

fn reads(action: &str) -> bool {
    [":Describe", ":Get", ":List"].iter().any(|verb| action.contains(verb))
}

fn failures(events: &Value) -> impl Iterator<Item = &str> {
    events.items().iter().map(|event| event["reason"].text()).filter(|reason| *reason != "SuccessfullyReconciled")
}

fn modelled_failures(step: &TracedStep) -> impl Iterator<Item = &str> {
    step.events.iter().filter(|event| event.is_warning()).map(|event| event.reason)
}

/// The tags in a call's flat wire parameters.
fn wire_tags(params: &Value) -> BTreeMap<String, String> {
    let keys = params.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("Tag"));
    let tag = |(name, key): (&String, &Value)| {
        Some((key.text().into(), params[format!("{}.Value", name.strip_suffix(".Key")?)].text().into()))
    };
    keys.filter_map(tag).collect()
}

#[test]
fn the_model_makes_the_calls_of_every_recording() {
    let mut compared = 0;
    let root = seatrial_testkit::recordings();
    for case in cases(root.path()) {
        let files = fs::read_dir(&case).unwrap().map(|entry| entry.unwrap().path());
        for file in files.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
            let recording = read(&file);
            let (mut real_reads, mut modelled_reads) = (BTreeSet::new(), BTreeSet::new());
            let modelled = simulate(&case, &recording, None);
            for (real, modelled) in recording["steps"].items().iter().zip(&modelled) {
                let place = format!("{} {}", file.display(), real["state"]);
                let real_calls =
                    real["calls"].items().iter().map(|call| (call["action"].text(), wire_tags(&call["params"])));
                let modelled_calls = modelled.calls.iter().map(|call| (call.action.as_str(), call.tags.clone()));
                let writes = |calls: Vec<(&str, BTreeMap<_, _>)>, read: &mut BTreeSet<String>| {
                    read.extend(calls.iter().map(|(action, _)| (*action).to_owned()).filter(|action| reads(action)));
                    let writes = calls.into_iter().filter(|(action, _)| !reads(action));
                    writes
                        .map(|(action, tags)| (action.to_owned(), action.contains(":Create").then_some(tags)))
                        .collect::<BTreeSet<_>>()
                };
                assert_eq!(
                    writes(modelled_calls.collect(), &mut modelled_reads),
                    writes(real_calls.collect(), &mut real_reads),
                    "{place}"
                );
                assert_eq!(
                    BTreeSet::from_iter(modelled_failures(modelled)),
                    BTreeSet::from_iter(failures(&real["events"])),
                    "{place}"
                );
            }
            assert_eq!(modelled_reads, real_reads, "{}", file.display());
            compared += 1;
        }
    }
    assert_eq!(compared, 40);
}

#[test]
fn the_model_meets_every_denial_as_the_real_controller_did() {
    let mut compared = 0;
    let root = seatrial_testkit::recordings();
    for case in cases(root.path()) {
        for line in fs::read_to_string(case.join("denials.jsonl")).unwrap_or_default().lines() {
            let denial: Value = serde_json::from_str(line).unwrap();
            let (action, recording) =
                (denial["denied"].text(), read(&case.join(format!("{}.json", denial["controller"].text()))));
            let steps = simulate(&case, &recording, Some(action));
            let first =
                steps.iter().position(|step| step.calls.iter().any(|call| call.denied && call.action == action));
            let place = format!("{} {action}", case.display());
            assert_eq!(
                first.map_or(&Value::Null, |index| &recording["steps"][index]["state"]),
                &denial["first_denied_in"],
                "{place}"
            );
            assert_eq!(
                first.and_then(|index| modelled_failures(&steps[index]).next()),
                failures(&denial["events"]).next(),
                "{place}"
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 38);
}
