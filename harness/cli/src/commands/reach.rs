//! `seatrial reach`.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use seatrial_gate::network::{Reach, reach};
use seatrial_network::Target;
use seatrial_report::{Format, Render, Report, Style, Verdict, findings_text, harmless, table_markdown, table_text};
use serde_json::{Value, json};

use crate::exit::{Failure, Outcome};
use crate::load::load;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  seatrial reach cluster.yaml
  seatrial reach cluster.yaml --from 203.0.113.9 --to api
  seatrial reach cluster.yaml --format mermaid")]
pub(crate) struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Answer for a client at this IPv4 or IPv6 address
    #[arg(long, value_name = "ADDRESS", requires = "to", value_parser = address)]
    from: Option<IpAddr>,
    /// What that client wants to reach; ssh through a bastion counts
    #[arg(long, value_name = "TARGET", requires = "from", value_parser = target())]
    to: Option<Target>,
    /// The form of standard output
    #[arg(long, value_enum, default_value_t = Form::Text)]
    format: Form,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Text,
    Json,
    Markdown,
    Mermaid,
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    text.parse().map_err(|_| "expected one address, such as 203.0.113.9 or 2001:db8::9")
}

fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.iter().map(|target| target.as_str()))
        .try_map(|name| Target::ALL.iter().copied().find(|target| target.as_str() == name).ok_or("no such target"))
}

pub(crate) fn run(args: Args) -> Outcome {
    let reach = reach(&load(&args.paths)?)?;
    let question = args.from.zip(args.to);
    let answer = question.map(|(client, target)| reach.ask(client, target));
    let verdict = answer.as_ref().map_or_else(|| reach.verdict(), |(verdict, _)| *verdict);
    let word = match verdict {
        Verdict::Pass => "reachable",
        Verdict::Fail => "blocked",
        Verdict::Unknown => "unknown",
    };

    match (args.format, &answer) {
        (Form::Json, _) => {
            let mut object = reach.to_json();
            if let Some((_, reasons)) = &answer {
                object["answer"] = json!(word);
                object["reasons"] = json!(reasons);
            }
            object["findings"] = findings_json(&reach);
            output::print_json(object)?;
        }
        (Form::Text, Some((_, reasons))) => {
            let word = if verdict == Verdict::Unknown { "cannot tell" } else { word };
            let reasons = String::from_iter(reasons.iter().map(|reason| format!("  {}\n", harmless(reason))));
            output::print(&format!("{}{word}\n{reasons}", findings_text(&reach.findings, output::stdout_style())))?;
        }
        (Form::Text, None) => {
            let tables = Vec::from_iter(reach.tables().iter().map(table_text)).join("\n");
            output::print(&(findings_text(&reach.findings, output::stdout_style()) + &tables))?;
        }
        (Form::Markdown | Form::Mermaid, Some(_)) => {
            return Err(Failure::usage(
                "`--from` is answered in text or JSON",
                "leave out `--from` and `--to`, or `--format`",
            ));
        }
        (Form::Markdown, None) => {
            print_document(&reach, &Vec::from_iter(reach.tables().iter().map(table_markdown)).join("\n"))?
        }
        (Form::Mermaid, None) => print_document(&reach, &reach.to_mermaid())?,
    }
    Ok(verdict.into())
}

/// The findings go to standard error, so that the document can be pasted as it is.
fn print_document(reach: &Reach, document: &str) -> Result<(), Failure> {
    findings_text(&reach.findings, Style::default()).lines().for_each(output::say);
    output::print(document)
}

/// In the form that `check` gives them.
fn findings_json(reach: &Reach) -> Value {
    let report = Report::new(reach.findings.clone()).render(Format::Json, Style::default());
    serde_json::from_str::<Value>(&report).unwrap_or_default()["findings"].take()
}
