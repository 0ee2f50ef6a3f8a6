//! Whatever a Sid or a name holds, it stays text. The readers here are not ours.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag};
use seatrial_report::{Change, Comparison, Finding, Format, Render, Report, Severity, Style, Table};
use seatrial_source::File;
use serde_json::{Value, json};

const PIECES: &[&str] = &[
    "\x1b[2J",
    "\u{9b}",
    "\0",
    "\r",
    "\n",
    "\r\n",
    "\t",
    "\u{202e}",
    "\u{ffff}",
    "`",
    "```",
    "~~~",
    "<b>",
    "</sub>",
    "<!--",
    "]]>",
    "&",
    "\"",
    "\\",
    "|",
    "[a](http://x)",
    "![",
    "# ",
    "@team",
    "*",
    "_",
    "- ",
    "1. ",
    "    ",
    "\npass: no findings\n",
    "{0}",
    "a",
    "語",
];

fn hostile() -> impl Strategy<Value = String> {
    let piece = (prop::sample::select(PIECES), prop::bool::weighted(0.05));
    let pieces = prop::collection::vec(piece.prop_map(|(piece, long)| piece.repeat(if long { 120 } else { 1 })), 0..8);
    pieces.prop_map(|pieces| pieces.concat())
}

fn report(text: &str, start: usize, length: usize) -> Report {
    let span = File::new(text, text).span(start..start + length);
    let finding = Finding::new("rule", Severity::Error, format!("a `{text}` b {text}"));
    let mut report =
        Report::new(vec![finding.at(&span, text).related(&span, text).object(text).note(text).help(text).fix(text)]);
    let change = Change::new(text, json!(text)).at(&span).object(text).example(text).note(text);
    report.comparison = Some(Comparison::new(vec![change], vec![]));
    let mut table = Table::new("title", ["one", "two"]);
    table.row([text, "end"]);
    (report.tables, report.judged, report.context) = (vec![table], vec![text.into()], vec![format!("read {text}")]);
    report
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_stays_text(text in hostile(), start in 0..300_usize, length in 0..300_usize) {
        let report = report(&text, start % (text.len() + 1), length);
        let render = |format| report.render(format, Style::default());
        for format in [Format::Text, Format::Json, Format::Junit, Format::Sarif, Format::Markdown] {
            let obeyed = render(format).chars().find(|c| (c.is_control() && *c != '\n') || *c == '\u{202e}');
            prop_assert_eq!(obeyed, None, "in {:?}", format);
        }
        prop_assert!(!render(Format::Text).lines().any(|line| line.starts_with("pass:")));

        let json: Value = serde_json::from_str(&render(Format::Json)).unwrap();
        prop_assert_eq!(&json["findings"][0]["object"], &json!(text));
        let sarif: Value = serde_json::from_str(&render(Format::Sarif)).unwrap();
        prop_assert!(!sarif["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().contains("]("));

        let junit = render(Format::Junit);
        let junit = roxmltree::Document::parse(&junit).unwrap();
        let elements: Vec<_> = junit.descendants().filter(|node| node.is_element()).map(|node| node.tag_name().name()).collect();
        prop_assert_eq!(elements, ["testsuites", "testsuite", "testcase", "failure"]);

        let markdown = render(Format::Markdown);
        let mut counts = (0, 0, 0);
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
            match event {
                Event::Html(html) | Event::InlineHtml(html) if ["<!---->", "<sub>", "</sub>"].contains(&&*html) => {}
                Event::Start(Tag::Heading { .. }) => counts.0 += 1,
                Event::Start(Tag::CodeBlock(_)) => counts.1 += 1,
                Event::Start(Tag::TableCell) => counts.2 += 1,
                Event::Start(Tag::Paragraph | Tag::List(None) | Tag::Item | Tag::Strong) => {}
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) => {}
                Event::Text(_) | Event::Code(_) | Event::End(_) => {}
                other => prop_assert!(false, "{other:?} in\n{markdown}"),
            }
        }
        prop_assert!(counts.0 == 1 && counts.1 <= 1 && counts.2 == 4, "{counts:?} in\n{markdown}");
    }
}

#[test]
fn no_line_with_a_concealed_byte_is_quoted() {
    let file = File::new("a.yaml", "name: web\nrole: {name: x, token: hunter2}\nport: 80\n");
    let at = |text: &str| file.text().find(text).map(|start| file.span(start..start + text.len())).unwrap();
    let shown = |span| {
        let report = Report::new(vec![Finding::new("rule", Severity::Error, "wrong").at(&span, "here")]);
        at("hunter2").conceal();
        report.render(Format::Text, Style::default())
    };
    for span in [at("hunter2"), at("name: x"), at("web").to(&at("80"))] {
        let text = shown(span);
        assert!(!text.contains("hunter2") && text.contains("a.yaml:"), "{text}");
    }
    assert!(shown(at("80")).contains("port: 80"));
}

#[test]
fn only_a_line_break_of_our_own_starts_a_line() {
    let text = "a\n  FORGED";
    let finding = Finding::new("rule", Severity::Error, text).object(text).note(text).help(text);
    let report = Report::new(vec![finding.note_lines("first\nSECOND")]);
    for format in [Format::Text, Format::Junit, Format::Markdown] {
        let shown = report.render(format, Style::default());
        let starts = |word| shown.lines().any(|line| line.trim_start().starts_with(word));
        assert!(!starts("FORGED") && (starts("SECOND") || format == Format::Markdown), "{shown}");
    }
}
