//! `aws_iam_policy_document`, and the lines that documents point at.

use seatrial_terraform::Value;

use super::{root, show};

fn document(blocks: &str) -> Value {
    let source =
        format!("{blocks}\nvariable \"u\" {{}}\noutput \"x\" {{ value = data.aws_iam_policy_document.d.json }}\n");
    let json = root(&[("main.tf", &source)]).outputs()["x"].clone();
    json.decode_json().unwrap_or(json)
}

/// Each statement's actions, with `maybe` before those that may be absent.
fn actions(document: &Value) -> Vec<String> {
    let one = |statement: &Value| match statement.optional() {
        Some(like) => format!("maybe {}", like.get("Action").map(show).unwrap_or_default()),
        None => statement.get("Action").map(show).unwrap_or_default(),
    };
    document.all("Statement").into_iter().map(one).collect()
}

#[test]
fn statements_render_as_the_provider_writes_them() {
    let found = document(
        r#"data "aws_iam_policy_document" "d" {
  statement {
    sid           = ""
    actions       = ["s3:Get*"]
    not_actions   = []
    not_resources = ["arn:aws:s3:::${var.u}/&{aws:username}"]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    dynamic "condition" {
      for_each = [true, 2]
      content {
        test     = "StringEquals"
        variable = "k"
        values   = [condition.value]
      }
    }
  }
}"#,
    );
    let expected = r#"{"Statement":[{"Action":["s3:Get*"],"Condition":{"StringEquals":{"k":["true","2"]}},"Effect":"Allow","NotResource":["arn:aws:s3:::?/${aws:username}"],"Principal":"*"}],"Version":"2012-10-17"}"#;
    assert_eq!(show(&found), expected);
    let statement = found.all("Statement")[0];
    assert_eq!((statement.span().line(), statement.all("Action")[0].span().line()), (2, 4));
}

fn merged(sources: &str, overrides: &str) -> Value {
    document(&format!(
        r#"locals {{
  doc = {{ for sid in ["A", "B", "C"] : sid => jsonencode({{ Statement = {{ Sid = sid, Action = "other:${{sid}}" }} }}) }}
}}
data "aws_iam_policy_document" "d" {{
  source_policy_documents   = {sources}
  override_policy_documents = {overrides}
  statement {{
    sid     = "B"
    actions = ["own:B"]
  }}
  statement {{ actions = ["own:plain"] }}
}}"#
    ))
}

#[test]
fn a_later_sid_replaces_an_earlier_one() {
    let sources = "[local.doc.A, local.doc.B]";
    assert_eq!(actions(&merged(sources, "[]")), [r#""other:A""#, r#"["own:B"]"#, r#"["own:plain"]"#]);
    assert_eq!(
        actions(&merged("[]", "[local.doc.B, local.doc.C]")),
        [r#""other:B""#, r#"["own:plain"]"#, r#""other:C""#]
    );
    let twice = merged("[local.doc.A, local.doc.A]", "[]").why_unknown().unwrap();
    assert!(twice.ends_with("the Sid `A` is used twice"), "{twice}");
}

#[test]
fn an_unknown_override_may_replace_any_statement_with_a_sid() {
    assert_eq!(actions(&merged("[]", "var.u")), [r#"maybe ["own:B"]"#, r#"["own:plain"]"#, "?"]);
    assert_eq!(actions(&merged("var.u", "[]")), ["?", r#"["own:B"]"#, r#"["own:plain"]"#]);
    let perhaps = merged("[]", "var.u ? [local.doc.B] : []");
    assert_eq!(actions(&perhaps), [r#"maybe ["own:B"]"#, r#"["own:plain"]"#, r#"maybe "other:B""#]);
}

#[test]
fn json_in_a_heredoc_or_a_template_keeps_its_lines() {
    let source = r#"variable "u" {}
output "heredoc" {
  value = <<-E
    {"a": "${var.u}",
     "b": 2}
  E
}
output "template" { value = replace(templatefile("p.tpl", { n = [1] }), "old", "newer") }
data "template_file" "t" {
  template = "${file("p.tpl")}"
  vars { n = 1 }
}
output "legacy" { value = data.template_file.t.rendered }
"#;
    let configuration = root(&[("main.tf", source), ("p.tpl", "{\"old\": ${jsonencode(n)},\n\n \"b\": 2}")]);
    let place = |name: &str| configuration.outputs()[name].decode_json().unwrap().get("b").unwrap().span().to_string();
    assert_eq!(["heredoc", "template", "legacy"].map(place), ["main.tf:5", "p.tpl:3", "p.tpl:3"]);
}

#[test]
fn broken_json_is_reported_at_its_line() {
    let source = "output \"x\" {\n value = <<E\n{\"a\": 1,\n \"b\" 2}\nE\n}\n";
    let error = root(&[("main.tf", source)]).outputs()["x"].decode_json().unwrap_err();
    assert_eq!(error.span.unwrap().line(), 4);
}
