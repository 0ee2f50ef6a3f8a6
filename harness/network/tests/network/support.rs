use proptest::test_runner::{Config, RngSeed};
use seatrial_network::{Answer, Exposure, Fault, Target};
use seatrial_source::{File, Node, Value, parse_yaml};

pub(crate) fn documents(text: &str) -> Vec<Node> {
    parse_yaml(&File::new("test.yaml", text)).unwrap()
}

pub(crate) fn yaml(text: &str) -> Node {
    documents(text).remove(0)
}

/// Makes every string `?` unknown, as a value from Terraform may be.
pub(crate) fn with_unknowns(mut node: Node) -> Node {
    node.value = match node.value {
        Value::String(text) if text == "?" => return Node::unknown("it is known only after apply", node.span),
        Value::List(items) => Value::List(items.into_iter().map(with_unknowns).collect()),
        Value::Map(mut entries) => {
            entries.iter_mut().for_each(|entry| entry.value = with_unknowns(entry.value.clone()));
            Value::Map(entries)
        }
        other => other,
    };
    node
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

/// The rule that lets a client in, `blocked`, or `unknown` and its source.
pub(crate) fn answer(exposure: &Exposure, client: &str, target: Target) -> String {
    match exposure.admits(client.parse().unwrap(), target) {
        Answer::Reachable(way) => way.rule.clone(),
        Answer::Blocked => "blocked".to_owned(),
        Answer::Unknown(way) => format!("unknown: {}", way.source),
    }
}

/// Each as `Weight rule`.
pub(crate) fn verdicts(faults: &[Fault]) -> Vec<String> {
    faults.iter().map(|fault| format!("{:?} {}", fault.weight, fault.rule)).collect()
}

/// Each as `source target protocols/ports`, and `internal` if it is.
pub(crate) fn ways(exposure: &Exposure) -> Vec<String> {
    let openings = exposure.openings.iter();
    let internal = |is| if is { " internal" } else { "" };
    openings
        .map(|way| {
            format!(
                "{} {} {}/{}{}",
                way.source,
                way.target.as_str(),
                way.protocols,
                way.ports_text(),
                internal(way.internal)
            )
        })
        .collect()
}

/// The text that a fault points at.
pub(crate) fn quoted(fault: &Fault) -> &str {
    &fault.span.file().text()[fault.span.range()]
}
