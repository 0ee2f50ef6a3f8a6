//! What each format looks like, and what follows from the findings.

use std::time::Duration;

use rstest::rstest;
use seatrial_report::{
    Change, Comparison, Finding, Format, Outcome, Relation, Render, Report, Run, Scenario, Served, Severity, Style,
    Table, Verdict,
};
use seatrial_source::{File, Span};
use serde_json::json;

fn find(file: &File, text: &str) -> Span {
    let start = file.text().find(text).unwrap_or_default();
    file.span(start..start + text.len())
}

fn report() -> Report {
    let manifest = File::new("k8s/web app.yaml", "metadata:\r\n  annotations:\r\n    scheme: internal\r\n");
    let minified =
        format!(r#"{{"Sid":"{}","Action":"ec2:DescribeSubnets","Resource":"{}"}}"#, "é".repeat(300), "y".repeat(300));
    let policy = File::new("policy.json", minified);
    let plan = File::secret("plan.json", "{\n\"password\": \"hunter2\"}");
    let denied = |name: &str| {
        Finding::new("denied-action", Severity::Error, "the controller is denied `ec2:DescribeRouteTables`")
            .at(&find(&manifest, "scheme: internal"), "this needs it")
            .related(&find(&policy, "\"ec2:DescribeSubnets\""), "the nearest statement")
            .object(format!("Ingress shop/{name}"))
            .denial("ec2:DescribeRouteTables", "*", "create")
            .note("the Ingress reports FailedBuildModel")
            .help("add this statement:")
            .fix("{\n  \"Effect\": \"Allow\"\n}")
    };
    let unknown = Finding::new("unknown-policy", Severity::Unknown, "a policy is known only after apply");
    let mut report = Report::new(vec![unknown.at(&find(&plan, "hunter2"), "here"), denied("web"), denied("api")]);
    report.judged = ["Ingress shop/web", "Ingress shop/api", "Service shop/edge"].map(String::from).into();
    report.context.push("read 3 files".into());
    let mut table = Table::new("who can reach it", ["source", "target"]);
    table.row(["192.0.2.0/24", "api"]);
    report.tables.push(table);
    let gain = Change::new("s3:GetObject on *", json!({ "action": "s3:GetObject" }));
    report.comparison =
        Some(Comparison::new(vec![gain.object("role web").example("a/b").note("it reads data")], vec![]));
    report
}

fn run() -> Run {
    let file = File::new("a.feature", "Scenario: one\n  Then it holds\n");
    let failure = Finding::new("failed-step", Severity::Error, "it does not").at(&find(&file, "Then it holds"), "");
    let unsupported = Outcome::Unsupported { reason: "no WAF here".into(), accepted: true };
    let mut run = Run::default();
    for (name, outcome) in [("one", Outcome::Passed), ("two", Outcome::Failed(failure.into())), ("three", unsupported)]
    {
        let (span, duration) = (find(&file, "Scenario: one"), Duration::from_millis(20));
        run.scenarios.push(Scenario {
            feature: "things".into(),
            name: name.into(),
            span,
            tags: vec![],
            outcome,
            duration,
        });
    }
    run.backends.push(Served { service: "acm".into(), backend: "moto".into(), calls: 3, note: None });
    run
}

#[rstest]
fn each_format(#[values(Format::Text, Format::Json, Format::Junit, Format::Sarif, Format::Markdown)] format: Format) {
    let text = report().render(format, Style::default());
    assert!(!text.contains("hunter2"));
    let name = format!("{format:?}").to_lowercase();
    insta::assert_snapshot!(format!("report_{name}"), text.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    if format != Format::Sarif {
        insta::assert_snapshot!(format!("run_{name}"), run().render(format, Style::default()));
    }
}

#[test]
fn colour_is_for_text_alone() {
    let style = Style { colour: true, verbose: false };
    assert!(report().render(Format::Text, style).contains('\x1b'));
    assert!(!report().render(Format::Markdown, style).contains('\x1b'));
}

#[test]
fn ten_thousand_repeats_are_one_diagnostic() {
    let repeat = |number| Finding::new("rule", Severity::Error, "the same").object(format!("Ingress {number}"));
    let text = Report::new((0..10_000).map(repeat).collect()).render(Format::Text, Style::default());
    assert!(text.contains("Ingress 4 and 9995 more") && text.ends_with("fail: 1 error\n"), "{text}");
}

#[test]
fn markdown_fits_in_a_comment() {
    let finding = |number| Finding::new("rule", Severity::Error, format!("{number}{}", "@".repeat(9000)));
    assert!(Report::new((0..500).map(finding).collect()).render(Format::Markdown, Style::default()).len() < 65_536);
}

#[rstest]
#[case(&[Severity::Note, Severity::Warning], Severity::Error, Verdict::Pass)]
#[case(&[Severity::Note, Severity::Warning], Severity::Warning, Verdict::Fail)]
#[case(&[Severity::Unknown], Severity::Warning, Verdict::Unknown)]
#[case(&[Severity::Error, Severity::Unknown], Severity::Error, Verdict::Fail)]
fn the_verdict(#[case] severities: &[Severity], #[case] fail_on: Severity, #[case] verdict: Verdict) {
    let mut report = Report::new(severities.iter().map(|severity| Finding::new("rule", *severity, "")).collect());
    report.fail_on = fail_on;
    assert_eq!(report.verdict(), verdict);
}

#[rstest]
#[case(0, 0, 0, Relation::Equal)]
#[case(1, 0, 0, Relation::Wider)]
#[case(0, 1, 0, Relation::Narrower)]
#[case(0, 0, 1, Relation::Unknown)]
#[case(0, 1, 1, Relation::Unknown)]
#[case(1, 1, 1, Relation::Incomparable)]
fn the_relation(#[case] gained: usize, #[case] lost: usize, #[case] doubts: usize, #[case] relation: Relation) {
    let change = Change::new("", json!({}));
    let mut comparison = Comparison::new(vec![change.clone(); gained], vec![change; lost]);
    comparison.unknown = vec![Finding::new("rule", Severity::Unknown, ""); doubts];
    assert_eq!(comparison.relation(), relation);
}
