//! Source that asks for too much is refused, and cycles end.

use rstest::rstest;

use super::{refusal, root};

/// Locals that each wrap the one before, which `@` stands for.
fn chain(length: usize, first: &str, next: &str) -> String {
    let links = (1..=length).map(|at| format!("l{at} = {}\n", next.replace('@', &format!("local.l{}", at - 1))));
    format!("locals {{\nl0 = {first}\n{}}}\noutput \"x\" {{ value = local.l{length} }}\n", links.collect::<String>())
}

fn nested(open: &str, inner: &str, close: &str) -> String {
    format!("locals {{\n a = {}{inner}{}\n}}\n", open.repeat(5_000), close.repeat(5_000))
}

#[rstest]
#[case::doubling_list(chain(60, "[1]", "[@, @]"), "elements in one value")]
#[case::doubling_string(chain(60, "\"0123456789abcdef\"", "\"${@}${@}\""), "elements in one value")]
#[case::squaring_string(chain(9, "\"aaaa\"", "replace(@, \"a\", @)"), "elements in one value")]
#[case::product(chain(1, "range(1000)", "setproduct(@, @, @)"), "elements in one value")]
#[case::indent(chain(1, "1", "indent(1e15, \"a\")"), "elements in one value")]
#[case::deep_value(chain(200, "1", "[@]"), "levels in one value")]
#[case::long_chain(chain(3_000, "1", "@"), "expressions that wait on one another")]
#[case::splats(chain(1, "1", &format!("@{}", "[*]".repeat(5_000))), "splats in a row")]
#[case::count("resource \"a\" \"b\" { count = 1e9 }\n".into(), "instances")]
#[case::brackets(nested("[", "", "]"), "at most 64 nested levels")]
#[case::templates(nested("\"${", "1", "}\""), "at most 64 nested levels")]
#[case::negations(nested("!", "true", ""), "at most 64 nested levels")]
#[case::conditionals(nested("true ? 1 : ", "1", ""), "at most 64 nested levels")]
#[case::sums(nested("1 + ", "1", ""), "at most 128 chained")]
#[case::blocks("a {\n".repeat(5_000), "at most 64 nested levels")]
#[case::wide_object(format!("locals {{\n a = {{{}}}\n}}\n", "k=\"}\",".repeat(50_000)), "steps of evaluation")]
#[case::dense_file(format!("locals {{\n a = [{}]\n}}\n", "1,".repeat(600_000)), "tokens in one file")]
#[case::large_file("#".repeat(5 << 20), "over the limit of 4 MiB")]
#[case::module_calls_itself("module \"m\" { source = \"./\" }\n".into(), "modules within one another")]
fn too_much_is_refused(#[case] source: String, #[case] limit: &str) {
    let found = refusal(&[("main.tf", &source)]);
    assert!(found.starts_with("main.tf:") && found.contains(limit), "{found}");
}

#[test]
fn a_template_that_includes_itself_ends() {
    let files =
        [("main.tf", "output \"x\" { value = templatefile(\"t\", {}) }\n"), ("t", "a${templatefile(\"t\", {})}")];
    assert!(refusal(&files).contains("expressions that wait on one another"));
}

#[test]
fn modules_that_call_each_other_do_not_vanish() {
    let files =
        [("a/main.tf", "module \"b\" { source = \"../b\" }\n"), ("b/main.tf", "module \"a\" { source = \"../a\" }\n")];
    assert!(refusal(&files).contains("modules within one another"));
}

#[rstest]
#[case("locals {\n a = local.b\n b = [local.a]\n}\noutput \"x\" { value = local.a }\n", "`local.a` refers to itself")]
#[case("resource \"a\" \"b\" { n = a.b.n }\noutput \"x\" { value = a.b.n }\n", "`a.b` refers to itself")]
#[case("output \"x\" { value = file(\"a/../../b\") }\n", "`../b` was not read: it lies outside the repository")]
fn a_cycle_or_a_refused_file_is_an_unknown_that_says_so(#[case] source: &str, #[case] reason: &str) {
    assert_eq!(root(&[("main.tf", source)]).outputs()["x"].why_unknown().as_deref(), Some(reason));
}
