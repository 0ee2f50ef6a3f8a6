//! `seatrial trace`.

use std::path::PathBuf;

use seatrial_gate::controller::{TracedStep, trace};
use seatrial_report::{findings_text, harmless};
use serde_json::{Value, json};

use crate::controller_args::ControllerArgs;
use crate::exit::Outcome;
use crate::output::{TextOrJson, print, print_json, stdout_style};

const EXAMPLES: &str = "\
Examples:
  seatrial trace ingress.yaml --controller lbc@2.13.4
  seatrial trace v1.yaml v2.yaml empty.yaml --controller lbc@2.13.4 --policy policy.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Every object present at one step. An empty state deletes everything; one equal to the last is a restart
    #[arg(value_name = "STATE", required = true)]
    states: Vec<PathBuf>,
    /// The form of standard output
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    controller: ControllerArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let reader = args.controller.reader();
    let states = args.states.chunks(1).map(|state| reader.load(state)).collect::<Result<Vec<_>, _>>()?;
    let trace = trace(&states, &args.controller.load()?)?;
    let steps = args.states.iter().map(|path| path.display().to_string()).zip(&trace.steps);
    match args.format {
        TextOrJson::Json => {
            let findings = trace.report.findings.iter().map(|finding| {
                json!({"rule": finding.rule, "severity": finding.severity.as_str(), "message": finding.message})
            });
            print_json(json!({
                "verdict": trace.verdict().as_str(),
                "steps": steps.map(|(state, step)| step_json(&state, step)).collect::<Value>(),
                "findings": findings.collect::<Value>(),
            }))?;
        }
        TextOrJson::Text => {
            let steps: Vec<_> = steps.map(|(state, step)| step_text(&state, step)).collect();
            print(&(steps.join("\n") + &findings_text(&trace.report.findings, stdout_style())))?;
        }
    }
    Ok(trace.verdict().into())
}

fn step_json(state: &str, step: &TracedStep) -> Value {
    let calls = step.calls.iter().map(
        |call| json!({"action": call.action, "resource": call.resource, "tags": call.tags, "denied": call.denied}),
    );
    let events = step.events.iter().map(|event| {
        json!({"on": event.kind, "namespace": event.namespace, "name": event.name, "reason": event.reason, "message": event.message})
    });
    json!({"state": state, "calls": calls.collect::<Value>(), "events": events.collect::<Value>(), "logged": step.logged})
}

fn step_text(state: &str, step: &TracedStep) -> String {
    let calls = step.calls.iter().map(|call| {
        // What follows the account is all that differs.
        let resource = call.resource.splitn(6, ':').nth(5).unwrap_or_default();
        format!("  {} {:52} {resource}", if call.denied { "DENIED" } else { "call  " }, call.action)
    });
    let events = step.events.iter().map(|event| {
        format!("  event  {} {}/{} {}: {}", event.kind, event.namespace, event.name, event.reason, event.message)
    });
    let lines = std::iter::once(state.to_owned())
        .chain(calls)
        .chain(events)
        .chain(step.logged.iter().map(|line| format!("  log    {line}")));
    lines.map(|line| format!("{}\n", harmless(line.replace("\n\t", " ").trim_end()))).collect()
}
