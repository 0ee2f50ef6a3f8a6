//! Steps about who can reach a cluster.

mod hypershift;
mod kops;
mod pattern;
mod security_groups;

use std::net::IpAddr;

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use seatrial_gate::CheckOptions;
use seatrial_inputs::Repository;
use seatrial_network::Target;
use seatrial_report::{Comparison, Finding, Verdict};
use seatrial_source::{File, parse_yaml};
use serde_json::Value;

use crate::{StepError, StepResult, World, ensure};

#[derive(Default)]
pub(crate) struct State {
    /// The cluster's manifests, its own object first.
    manifests: Vec<Value>,
    /// The same before the last change.
    earlier: Vec<Value>,
    hypershift: hypershift::State,
    pattern: pattern::State,
    security_groups: security_groups::State,
}

impl State {
    fn cluster(&mut self) -> Result<&mut Value, StepError> {
        self.manifests.first_mut().ok_or_else(|| StepError::failed("no cluster was given"))
    }
}

fn documents(file: &File) -> Result<Vec<Value>, StepError> {
    Ok(parse_yaml(file)?.iter().map(|node| node.to_json()).collect::<Result<_, _>>()?)
}

fn docstring(world: &World, step: &Step) -> Result<Value, StepError> {
    let found = documents(&world.docstring(step)?)?.into_iter().next().filter(Value::is_object);
    found.ok_or_else(|| StepError::failed("the doc string must hold an object"))
}

fn inputs(manifests: &[Value]) -> Result<Repository, StepError> {
    ensure!(!manifests.is_empty(), "no cluster was given, or it was not changed");
    let text = String::from_iter(manifests.iter().map(|manifest| format!("---\n{manifest:#}\n")));
    Ok(Repository::from_texts([("cluster.yaml", text.as_str())])?)
}

/// The rows of a step's table, under a heading that must be this one.
fn rows<'a>(step: &'a Step, heading: &[&str]) -> Result<&'a [Vec<String>], StepError> {
    match step.table.as_ref().and_then(|table| table.rows.split_first()) {
        Some((first, rows)) if first == heading => Ok(rows),
        _ => Err(StepError::failed(format!("this step needs a table with the columns: {}", heading.join(", ")))),
    }
}

/// Compares rows in any order.
fn same_rows(what: &str, mut found: Vec<Vec<String>>, expected: &[Vec<String>]) -> StepResult {
    let mut expected = expected.to_vec();
    expected.sort();
    found.sort();
    ensure!(found == expected, "{what} differ; they are:\n{}", lines(&found));
    Ok(())
}

fn lines(rows: &[Vec<String>]) -> String {
    Vec::from_iter(rows.iter().map(|row| format!("| {} |", row.join(" | ")))).join("\n")
}

fn target(name: &str) -> Result<Target, StepError> {
    let found = Target::ALL.iter().copied().find(|target| target.as_str() == name);
    found.ok_or_else(|| StepError::failed(format!("`{name}` is no target, such as `api`, `ssh` or `nodeport`")))
}

#[given(expr = "the cluster described in {string}")]
fn described(world: &mut World, path: String) -> StepResult {
    let mut manifests = documents(&world.file(&path)?)?;
    manifests.sort_by_key(|manifest| manifest["kind"] != "Cluster" && manifest["kind"] != "HostedCluster");
    world.network.manifests = manifests;
    Ok(())
}

#[when("these fields of the cluster's spec are replaced:")]
fn replace_fields(world: &mut World, step: &Step) -> StepResult {
    let fields = docstring(world, step)?;
    world.network.earlier = world.network.manifests.clone();
    let spec =
        world.network.cluster()?["spec"].as_object_mut().ok_or_else(|| StepError::failed("the cluster has no spec"))?;
    spec.extend(fields.as_object().cloned().unwrap_or_default());
    spec.retain(|_, value| !value.is_null());
    Ok(())
}

#[then(regex = r"^a client at (\S+) (reaches|does not reach|may reach) (\S+)$")]
fn client_reaches(world: &mut World, client: IpAddr, verb: String, name: String) -> StepResult {
    let reach = seatrial_gate::network::reach(&inputs(&world.network.manifests)?.merged())?;
    let (verdict, reasons) = reach.ask(client, target(&name)?);
    let expected = match verb.as_str() {
        "reaches" => Verdict::Pass,
        "does not reach" => Verdict::Fail,
        _ => Verdict::Unknown,
    };
    ensure!(!reasons.is_empty(), "the manifests hold no cluster");
    ensure!(verdict == expected, "{}", reasons.join("\n"));
    Ok(())
}

fn findings(world: &World) -> Result<Vec<Finding>, StepError> {
    Ok(seatrial_gate::check(&inputs(&world.network.manifests)?, &CheckOptions::default())?.findings)
}

#[then(regex = r"^the findings on the allow lists are: (.+)$")]
fn findings_are(world: &mut World, expected: String) -> StepResult {
    let found = findings(world)?;
    let found = found.iter().map(|finding| vec![format!("{} {}", finding.severity.as_str(), finding.rule)]);
    let expected = expected.split(", ").filter(|words| *words != "none").map(|words| vec![words.to_owned()]);
    same_rows("the findings", found.collect(), &Vec::from_iter(expected))
}

#[then(expr = "a finding on the allow lists says {string}")]
fn finding_says(world: &mut World, text: String) -> StepResult {
    let found = findings(world)?.into_iter().flat_map(|finding| [vec![finding.message], finding.notes, finding.help]);
    let said = Vec::from_iter(found.flatten()).join("\n");
    ensure!(said.contains(&text), "no finding says that; they say:\n{said}");
    Ok(())
}

fn comparison(world: &World) -> Result<Comparison, StepError> {
    Ok(seatrial_gate::diff(&inputs(&world.network.earlier)?, &inputs(&world.network.manifests)?)?)
}

#[then(regex = r"^the cluster's exposure is now (equal|wider|narrower|incomparable|unknown)$")]
fn exposure_is(world: &mut World, relation: String) -> StepResult {
    let comparison = comparison(world)?;
    ensure!(comparison.relation().as_str() == relation, "it is {}", comparison.relation().as_str());
    Ok(())
}

#[then(regex = r"^the addresses newly (let in|shut out) are: (.+)$")]
fn newly(world: &mut World, how: String, expected: String) -> StepResult {
    let comparison = comparison(world)?;
    let changes = if how == "let in" { comparison.gained } else { comparison.lost };
    let found = Vec::from_iter(changes.into_iter().map(|change| change.summary)).join("; ");
    ensure!(found == expected, "they are: {found}");
    Ok(())
}
