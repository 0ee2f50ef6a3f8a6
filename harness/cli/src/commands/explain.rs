//! `seatrial explain`.

use seatrial_report::{Rule, rule_text, rules_markdown, rules_text};

use crate::exit::{Exit, Failure, Outcome};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  seatrial explain iam-denied
  seatrial explain | grep waiver";

const MOST_SUGGESTIONS: usize = 3;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A rule's id, as a finding shows it in brackets [default: list them all]
    rule: Option<String>,
    /// Print every rule in full, in Markdown
    #[arg(long, conflicts_with = "rule")]
    reference: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    output::print(&match &args.rule {
        Some(id) => rule_text(Rule::find(id).ok_or_else(|| no_such_rule(id))?),
        None if args.reference => rules_markdown(),
        None => rules_text(),
    })?;
    Ok(Exit::Pass)
}

fn no_such_rule(given: &str) -> Failure {
    let wanted = given.to_lowercase();
    let mut ids = Vec::from_iter(Rule::all().map(|rule| rule.id));
    // An id that holds the text, or that the text holds, comes before a mere likeness.
    ids.sort_by_cached_key(|id| (!id.contains(&wanted) && !wanted.contains(id), strsim::levenshtein(id, &wanted)));
    let nearest = Vec::from_iter(ids.iter().take(MOST_SUGGESTIONS).map(|id| format!("`{id}`"))).join(", ");
    Failure::usage(
        format!("there is no rule `{given}`"),
        format!("the nearest are {nearest}; `seatrial explain` lists them all"),
    )
}
