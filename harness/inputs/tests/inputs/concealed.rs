//! What is concealed as a file is read. `hunter2` must be, and `public` must not.

use rstest::rstest;
use seatrial_inputs::decode;

#[rstest]
#[case::kind_last("a.yaml", "data:\n  p: hunter2\nkind: Secret\n---\nkind: Role\nname: public\n")]
#[case::no_kind("a.yaml", "apiVersion: v1\ndata: {p: hunter2}\n")]
#[case::config_map("a.yaml", "kind: ConfigMap\ndata:\n  a: public\n  values.yaml: |\n    p: hunter2\n")]
#[case::typed_list("a.json", r#"{"kind": "SecretList", "items": [{"data": {"p": "hunter2"}}]}"#)]
#[case::list("a.json", r#"{"items": [{"kind": "Role", "a": "public"}, {"data": {"p": "hunter2"}, "kind": "Secret"}]}"#)]
#[case::sealed("a.yaml", "kind: SealedSecret\nspec: {template: {data: {p: hunter2}}}\n")]
#[case::anchors("a.yaml", "x: [&p hunter2, &m {q: hunter2x}, public]\nitems:\n- {stringData: {<<: *m, p: *p}}\n")]
#[case::stray_marker("a.yaml", "kind: Secret\nstringData:\n---\n  p: hunter2\n")]
#[case::broken("a.yaml", "kind: Secret\nstringData:\n  p: \"hunter2\n---\nkind: Role\n")]
#[case::patch("a.yaml", "namespace: public\npatches:\n- patch: |\n    kind: Secret\n    data: {p: hunter2}\n")]
#[case::generator("a.yaml", "namespace: public\nsecretGenerator:\n- literals: [p=hunter2]\n")]
#[case::flux("a.yaml", "kind: HelmRelease\nspec:\n  chart: public\n  values: {p: hunter2}\n")]
#[case::argo("a.yaml", "sources:\n- chart: public\n  helm: {parameters: [{name: p, value: hunter2}]}\n")]
#[case::selector("a.yaml", "matchExpressions:\n- values: [public]\nvalues: 'p: hunter2'\n")]
#[case::values_file("main:lbc-values.prod.yml", "p: hunter2\n")]
#[case::variables("prod.auto.tfvars.json", r#"{"p": "hunter2"}"#)]
#[case::environment("main:.env.local", "P=hunter2\n")]
#[case::plan("p.json", r#"{"planned_values": {"p": "hunter2""#)]
#[case::plan_cut_short("p.json", r#"{"format_version": "1.2", "variables": {"p": "hunter2""#)]
#[case::key_with_a_slip("a.yaml", "\u{a0}secretGenerator: [{literals: [p=hunter2]}]\n")]
#[case::hcl_secret(
    "a.tf",
    "resource \"kubernetes_secret_v1\" \"a\" {\n  data = { p = \"hunter2 }\nlocals { a = public }"
)]
#[case::hcl_values("a.tf", "resource \"helm_release\" \"a\" {\n  chart = public\n  set {\n    value = \"hunter2\"\n")]
#[case::hcl_default("a.tf", "variable \"public\" {\n  default = \"hunter2\n  sensitive = true\n}\n")]
fn only_the_secret_is_concealed(#[case] name: &str, #[case] text: &str) {
    let file = decode(name, text.into()).unwrap();
    for (word, is_concealed) in [("hunter2", true), ("public", false)] {
        for (at, _) in text.match_indices(word) {
            assert_eq!(file.span(at..at + word.len()).is_concealed(), is_concealed, "`{word}` at {at}");
        }
    }
}
