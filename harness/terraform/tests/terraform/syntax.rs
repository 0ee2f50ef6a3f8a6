//! The ways that source is written.

use rstest::rstest;

use super::{output, refusal, root, show};

#[rstest]
#[case::plain("<<E\n a\n  ${1}\nE", r#"" a\n  1\n""#)]
#[case::flush("<<-E\n    a\n\n      ${1} $${b}\n  E", r#""a\n\n  1 ${b}\n""#)]
#[case::flush_in_a_directive("<<-E\n  %{ if true }\n  a\\n\n  %{ endif }\n  E", r#""\na\\n\n\n""#)]
#[case::stripped("<<E\n%{ for x in [1, 2] ~}\n- ${x}\n%{ endfor ~}\nE", r#""- 1\n- 2\n""#)]
#[case::empty("<<E\nE", r#""""#)]
fn heredocs(#[case] heredoc: &str, #[case] expected: &str) {
    assert_eq!(output(&[("main.tf", &format!("output \"x\" {{\n value = {heredoc}\n}}\n"))]), expected);
}

#[test]
fn the_style_of_0_11() {
    let source = r#"
variable "on" { default = true }
variable "names" {
  type    = "list"
  default = ["a", "b"]
}
resource "thing" "one" {
  count = "${var.on}"
  name  = "n",
  tags {
    # The cluster finds it by this.
    "kubernetes.io/role" = "elb"
  }
}
output "x" {
  value = ["${thing.one.name}", "${element(thing.one.*.name, 0)}", "${thing.one.0.tags["kubernetes.io/role"]}", "${var.names[1]}"]
}
"#;
    assert_eq!(output(&[("main.tf", source)]), r#"["n","n","elb","b"]"#);
}

#[test]
fn json_files_and_override_files() {
    let json = r#"{
      "//": "generated",
      "variable": {"n": {"type": "set(string)", "default": [2, "${1}"]}},
      "locals": {"a": "${upper(\"a\")}"},
      "resource": {"thing": {"one": {"kept": 1, "name": "old", "rule": {"dynamic": {"port": {"for_each": "${var.n}", "content": {"n": "${port.value}"}}}}}}},
      "output": {"x": {"value": ["${local.a}", "${thing.one}"]}}
    }"#;
    let overrides = "resource \"thing\" \"one\" {\n name = \"new\"\n}\n";
    assert_eq!(
        output(&[("a_override.tf", overrides), ("main.tf.json", json)]),
        r#"["A",{"kept":1,"name":"new","rule":[{"port":[{"n":"${1}"},{"n":"2"}]}]}]"#
    );
}

#[test]
fn windows_line_ends() {
    let source = "output \"x\" {\n value = [for\n n in jsondecode(<<-E\n  [1]\n  E\n) : n]\n}\n";
    assert_eq!(show(&root(&[("main.tf", &source.replace('\n', "\r\n"))]).outputs()["x"]), "[1]");
}

#[rstest]
#[case("locals {\n a = [1,\n}\n", "main.tf:3: this is not valid HCL")]
#[case("locals {\n a = 1\n \"b\" 2\n}\n", "main.tf:3: this is not valid HCL")]
#[case("locals {\n a = 1\n}\nlocals {\n a = 2\n}\n", "main.tf:5: `local.a` is already declared at main.tf:2")]
#[case("\nresource \"a\" {}\n", "main.tf:2: this `resource` block has the wrong number of labels")]
#[case("module \"a\" {}\n", "main.tf:1: this `module` block has no `source`")]
#[case("a = 1\n", "main.tf:1: the argument `a` stands outside any block")]
fn what_terraform_refuses_is_bad_input(#[case] source: &str, #[case] expected: &str) {
    let found = refusal(&[("main.tf", source)]);
    assert!(found.starts_with(expected), "{found}");
}

#[test]
fn damaged_source_never_panics() {
    let source = "variable \"v\" {\n type = map(object({a = optional(string, \"é\")}))\n default = {k = {}}\n}\n\
        resource \"a\" \"b\" {\n for_each = var.v\n dynamic \"c\" {\n for_each = [for x in range(2) : x if x > -1]\n\
        content {\n d = <<-E\n  ${format(\"%2s\", c.key)}%{ if true ~} é%{ endif }\n  E\n}\n}\n\
        e = jsondecode(replace(\"[\\\"${substr(each.value.a, 0, 1)}\\\"]\", \"é\", trimspace(\" ${a.c.id} \")))[*]\n}\n";
    let letters: Vec<char> = source.chars().collect();
    let (mut state, mut accepted) = (7usize, 0);
    let mut pick = || {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
        (state >> 8) % letters.len()
    };
    for _ in 0..400 {
        let mut damaged = letters.clone();
        damaged[pick()] = letters[pick()];
        damaged.insert(pick(), letters[pick()]);
        accepted += usize::from(super::roots(&[("main.tf", &String::from_iter(damaged))]).is_ok());
    }
    assert!((20..380).contains(&accepted), "{accepted} of 400 were accepted");
}

#[test]
fn a_space_after_a_heredocs_marker_is_named() {
    let errors = super::roots(&[("main.tf", "locals {\n a = <<E \nx\nE\n}\n")]).unwrap_err();
    assert!(errors[0].help.as_ref().unwrap().contains("no space"));
}
