//! `seatrial iam least`.

use std::io::Write;
use std::path::PathBuf;

use seatrial_gate::controller::least;
use seatrial_report::{Style, Verdict, findings_text};
use serde_json::json;

use crate::controller_args::ControllerArgs;
use crate::exit::Outcome;
use crate::output::{TextOrJson, print, print_json};

const EXAMPLES: &str = "\
Examples:
  seatrial iam least manifests/ --controller lbc@2.13.4 --cluster-name prod --account 111122223333 > policy.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The workloads [default: a plain ALB, a plain NLB and every optional feature]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Text is the policy itself; JSON has it under "policy"
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    controller: ControllerArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let inputs = if args.paths.is_empty() { Default::default() } else { args.controller.reader().load(&args.paths)? };
    let least = least(&inputs, &args.controller.load()?)?;
    let verdict = least.report.verdict();
    let findings = findings_text(&least.report.findings, Style { colour: false, verbose: false });
    // There is nowhere left to report a failure to.
    let _ = std::io::stderr().write_all(findings.as_bytes());
    // A workload that fails was not simulated to its end, so its policy would be a trap.
    let policy = Some(least.policy).filter(|_| verdict != Verdict::Fail);
    match (args.format, policy) {
        (TextOrJson::Json, policy) => print_json(json!({"verdict": verdict.as_str(), "policy": policy}))?,
        (TextOrJson::Text, Some(policy)) => print(&format!("{policy:#}\n"))?,
        (TextOrJson::Text, None) => {}
    }
    Ok(verdict.into())
}
