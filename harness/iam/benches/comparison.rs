//! Compares every pair of neighbouring versions of AWS's managed policies, and quacky's pairs, in CPU time.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use cpu_time::ThreadTime;
use flate2::read::GzDecoder;
use seatrial_iam::{Decision, Policy, PolicyKind, PolicySet, compare};
use seatrial_source::{File, Node};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Tally {
    times: Vec<(Duration, String)>,
    undecided: usize,
    witnesses: usize,
}

fn main() -> Result<()> {
    let corpus = seatrial_testkit::corpus("iam");
    let mut tally = Tally::default();
    let mut last: Option<(Value, PolicySet)> = None;
    for line in
        BufReader::new(GzDecoder::new(std::fs::File::open(corpus.join("managed-policy-versions.jsonl.gz"))?)).lines()
    {
        let record: Value = serde_json::from_str(&line?)?;
        let new = policies(&record["document"])?;
        if let Some((_, old)) = last.as_ref().filter(|(name, _)| *name == record["name"]) {
            tally.add(format!("{} {}", record["name"], record["version"]), old, &new)?;
        }
        last = Some((record["name"].clone(), new));
    }
    if tally.report("managed policy versions")? < 0.995 {
        return Err("fewer than 99.5% of the pairs were decided".into());
    }
    let mut tally = Tally::default();
    for line in std::fs::read_to_string(corpus.join("quacky-pairs.jsonl"))?.lines() {
        let record: Value = serde_json::from_str(line)?;
        tally.add(record["name"].to_string(), &policies(&record["old"])?, &policies(&record["new"])?)?;
    }
    tally.report("quacky's pairs").map(drop)
}

fn policies(document: &Value) -> Result<PolicySet> {
    let node = Node::from_json(document, &File::new("policy", "").span(0..0));
    Ok(Policy::parse(&node, PolicyKind::infer(&node)).map_err(|errors| format!("{errors:?}"))?.into())
}

impl Tally {
    fn add(&mut self, name: String, old: &PolicySet, new: &PolicySet) -> Result<()> {
        let start = ThreadTime::now();
        let comparison = compare(old, new);
        let time = start.elapsed();
        let directions = [(&comparison.gained, new, old), (&comparison.lost, old, new)];
        if let Some((excess, ..)) = directions.iter().find(|(excess, ..)| excess.exists().is_none()) {
            self.undecided += 1;
            println!("undecided: {name}: {}", excess.doubts[0].reason);
        }
        // A resource policy alone decides no request, so only the comparison's own confirmation applies to it.
        for (excess, has, lacks) in directions.into_iter().filter(|_| new.resource.is_none()) {
            for witness in excess.differences.iter().map(|difference| &difference.witness) {
                if has.decide(witness) != Decision::Allow || !lacks.decide(witness).is_denied() {
                    return Err(format!("{name}: the evaluator refutes the witness {witness}").into());
                }
                self.witnesses += 1;
            }
        }
        self.times.push((time, name));
        Ok(())
    }

    /// Gives the share that was decided.
    fn report(mut self, title: &str) -> Result<f64> {
        self.times.sort();
        let (pairs, (worst, name)) = (self.times.len(), self.times.last().ok_or("no pairs")?);
        let decided = (pairs - self.undecided) as f64 / pairs as f64;
        let (median, slow) = (self.times[pairs / 2].0, self.times[pairs * 99 / 100].0);
        println!("{title}: {} of {pairs} decided ({:.2}%)", pairs - self.undecided, decided * 100.0);
        println!("  {} witnesses evaluated again", self.witnesses);
        println!("  median {median:.2?}, 99th percentile {slow:.2?}, worst {worst:.2?} ({name})");
        Ok(decided)
    }
}
