//! `seatrial reach`.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use seatrial_gate::network::{Reach, reach};
use seatrial_network::Target;
use seatrial_report::{
    Format, Render, Report, Style, Table, Verdict, findings_text, harmless, table_markdown, table_text, versioned_json,
};
use serde_json::{Value, json};

use crate::exit::Outcome;
use crate::fetch_args::FetchArgs;
use crate::load::load;
use crate::output;
use crate::output::format_and_path;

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
    /// Also write the result to a file, as in --report mermaid=reach.mmd
    #[arg(long, value_name = "FORMAT=PATH", value_parser = report_file)]
    report: Vec<(Form, PathBuf)>,
    #[command(flatten)]
    fetch: FetchArgs,
}

#[derive(Clone, Copy, ValueEnum)]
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

fn report_file(text: &str) -> Result<(Form, PathBuf), &'static str> {
    format_and_path(text, "the formats are text, json, markdown and mermaid")
}

pub(crate) fn run(args: Args) -> Outcome {
    args.fetch.start();
    let reach = reach(&load(&args.paths)?)?;
    let answer = args.from.zip(args.to).map(|(client, target)| reach.ask(client, target));
    let render = |form, style| match (form, &answer) {
        (Form::Json, _) => versioned_json(json(&reach, answer.as_ref())),
        (Form::Text, Some(answer)) => findings_text(&reach.findings, style) + &sentences(answer),
        (Form::Text, None) => findings_text(&reach.findings, style) + &tables(&reach, table_text),
        (Form::Markdown, _) => tables(&reach, table_markdown),
        (Form::Mermaid, _) => reach.to_mermaid(),
    };
    if matches!(args.format, Form::Markdown | Form::Mermaid) {
        // The document can then be pasted as it is.
        let rest =
            findings_text(&reach.findings, Style::default()) + &answer.as_ref().map(sentences).unwrap_or_default();
        rest.lines().for_each(output::say);
    }
    output::print(&render(args.format, output::stdout_style()))?;
    for (form, path) in &args.report {
        output::write_file(path, &render(*form, Style::default()))?;
    }
    Ok(answer.map_or_else(|| reach.verdict(), |(verdict, _)| verdict).into())
}

fn tables(reach: &Reach, render: fn(&Table) -> String) -> String {
    Vec::from_iter(reach.tables().iter().map(render)).join("\n")
}

fn word(verdict: Verdict, unknown: &str) -> &str {
    match verdict {
        Verdict::Pass => "reachable",
        Verdict::Fail => "blocked",
        Verdict::Unknown => unknown,
    }
}

fn sentences((verdict, reasons): &(Verdict, Vec<String>)) -> String {
    let reasons = String::from_iter(reasons.iter().map(|reason| format!("  {}\n", harmless(reason))));
    format!("{}\n{reasons}", word(*verdict, "cannot tell"))
}

fn json(reach: &Reach, answer: Option<&(Verdict, Vec<String>)>) -> Value {
    let mut object = reach.to_json();
    if let Some((verdict, reasons)) = answer {
        object["answer"] = json!(word(*verdict, "unknown"));
        object["reasons"] = json!(reasons);
    }
    // Findings take the form that `check` gives them.
    let report = Report::new(reach.findings.clone()).render(Format::Json, Style::default());
    object["findings"] = serde_json::from_str::<Value>(&report).unwrap_or_default()["findings"].take();
    object
}
