//! What is marked sensitive, or comes from a variable file, is never shown.

use rstest::rstest;
use seatrial_source::Meaning;
use seatrial_terraform::Value;

use super::{root, show};

fn value(expression: &str, secret: &str) -> Value {
    let source = format!(
        "variable \"s\" {{ sensitive = true }}\nvariable \"m\" {{ sensitive = true }}\nvariable \"p\" {{}}\n\
         module \"m\" {{ source = \"./m\" }}\noutput \"x\" {{ value = {expression} }}\n"
    );
    let given = format!("s = \"{secret}\"\nm = {{ {secret} = 1, k = \"{secret}\" }}\np = \"{secret}\"\n");
    let module = format!("output \"o\" {{\n value = \"{secret}\"\n sensitive = true\n}}\n");
    root(&[("main.tf", &source), ("terraform.tfvars", &given), ("m/main.tf", &module)]).outputs()["x"].clone()
}

#[rstest]
#[case("var.s")]
#[case("var.m")]
#[case("var.m.k")]
#[case("upper(var.s)")]
#[case("\"a-${var.s}\"")]
#[case("sensitive(var.p)")]
#[case("module.m.o")]
#[case("keys(var.m)[0]")]
#[case("[for k, v in var.m : k][0]")]
#[case("jsondecode(jsonencode({ a = var.s })).a")]
#[case("file(\"terraform.tfvars\")")]
#[case("templatefile(\"terraform.tfvars\", {})")]
fn a_secret_is_an_unknown_whose_id_follows_its_value(#[case] expression: &str) {
    let [one, same, other] = ["hunter2", "hunter2", "hunter3"].map(|secret| value(expression, secret).to_node());
    assert!(!format!("{one:?}").to_lowercase().contains("hunter"), "{one:?}");
    let meanings: Vec<_> = one.as_unknown().unwrap().symbols().map(|symbol| symbol.meaning()).collect();
    assert_eq!(meanings, [&Meaning::Sensitive]);
    assert_eq!(one.digest().unwrap(), same.digest().unwrap());
    assert_ne!(one.digest(), other.digest());
}

#[rstest]
#[case("nonsensitive(var.s)", r#""hunter2""#)]
#[case("nonsensitive(\"a-${upper(var.s)}\")", r#""a-HUNTER2""#)]
#[case("nonsensitive(jsonencode([var.s]))", r#""[\"hunter2\"]""#)]
#[case(
    "nonsensitive(sensitive(\"{ \\\"Statement\\\": {\\\"Effect\\\": 1, \\\"a\\\": 2}}\")) == \"{ \\\"Statement\\\": {\\\"Effect\\\": 1, \\\"a\\\": 2}}\"",
    "true"
)]
#[case("var.s != \"\" && var.s != null", "true")]
#[case("sensitive([true, null, \"*\", \"a\"])", r#"[true,null,"*","?"]"#)]
#[case(
    "jsondecode(sensitive(jsonencode({ Statement = [{ Effect = \"Allow\", Action = \"s3:*\", Resource = [\"*\", var.p] }] })))",
    r#"{"Statement":[{"Action":"s3:*","Effect":"Allow","Resource":["*","?"]}]}"#
)]
fn what_cannot_be_secret_is_kept(#[case] expression: &str, #[case] expected: &str) {
    assert_eq!(show(&value(expression, "hunter2")), expected);
}

#[rstest]
fn no_failure_quotes_a_variable_file(
    #[values("var.s", "var.p", "lower(var.p)", "[for it in split(\",\", var.p) : it][0]")] secret: &str,
    #[values(
        "{ a = 1 }[@]",
        "file(@)",
        "cidrhost(@, 1)",
        "regex(\"(${@}\", \"a\")",
        "fileset(\".\", \"**${@}\")",
        "jsondecode(@)",
        "yamldecode(\"a: *${@}\")",
        "{ for it in [@, @] : nonsensitive(it) => 1 }"
    )]
    expression: &str,
) {
    let why = value(&expression.replace('@', secret), "hunter2").why_unknown().unwrap();
    assert!(!why.contains("hunter"), "{why}");
}

#[test]
fn secrets_in_source_are_concealed() {
    let source = "variable \"s\" {\n sensitive = true\n default = \"hunter1\"\n}\n\
        resource \"helm_release\" \"r\" {\n name = \"plain\"\n a = sensitive(\"hunter2\")\n\
        set_sensitive {\n value = \"hunter3\"\n}\n}\n";
    let configuration = root(&[("main.tf", source)]);
    let file = configuration.resources()[0].span.file();
    let is_concealed = |word: &str| source.find(word).map(|at| file.span(at..at + 1).is_concealed());
    assert_eq!(["hunter1", "hunter2", "hunter3", "plain"].map(is_concealed), [true, true, true, false].map(Some));
}
