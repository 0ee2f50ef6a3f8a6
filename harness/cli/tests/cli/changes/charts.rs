//! Helm charts that are installed by name.

use rstest::rstest;
use serde_json::json;

use super::{Text, bystander, change, rights};
use crate::gate::fixture;
use crate::support::Project;

fn release(chart: &str, version: &str, more: &str) -> Text {
    (
        "main.tf",
        format!("resource \"helm_release\" \"r\" {{\n chart = \"{chart}\"\n version = \"{version}\"\n {more}\n}}\n"),
    )
}

fn terraform(version: &str) -> Text {
    release("dns", version, "")
}

fn object(api: &str, kind: &str, spec: String) -> Text {
    ("app.yaml", format!("apiVersion: {api}\nkind: {kind}\nmetadata: {{name: r}}\nspec: {{{spec}}}"))
}

fn flux(version: &str) -> Text {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", format!("chart: {{spec: {{chart: dns, version: {version}}}}}"))
}

fn flux_source(version: &str) -> Text {
    object(
        "source.toolkit.fluxcd.io/v1",
        "OCIRepository",
        format!("url: 'oci://example.com/dns', ref: {{tag: {version}}}"),
    )
}

fn argo(version: &str) -> Text {
    object("argoproj.io/v1alpha1", "Application", format!("sources: [{{chart: dns, targetRevision: {version}}}]"))
}

#[rstest]
fn a_chart_that_moves_unread_passes_only_by_name(#[values(terraform, flux, flux_source, argo)] form: fn(&str) -> Text) {
    let moved = |allowed| change(&[bystander(), form("1.0.0")], &[form("1.1.0")], &["--allow-unread-chart", allowed]);
    moved("other").exits(3, 3).finds("unknown", &["chart-not-read"]);
    moved("dns").exits(3, 0).finds("warning", &["chart-not-read"]);
}

#[rstest]
#[case::moved("1.1.0", "a: 1", 3)]
#[case::other_values("1.0.0", "password: hunter2", 3)]
#[case::left_alone("1.0.0", "a: 1", 0)]
fn a_plan_shows_a_chart_that_moves(#[case] version: &str, #[case] values: &str, #[case] code: i32) {
    let state = |version, values| json!({"chart": "dns", "version": version, "values": [values]});
    let policy = json!({"policy": fixture("fixtures/policies/for-2.13.json")});
    let resource = |kind: &str, before, after| json!({"address": format!("{kind}.r"), "mode": "managed", "type": kind, "name": "r", "change": {"before": before, "after": after}});
    let changes = [
        resource("helm_release", state("1.0.0", "a: 1"), state(version, values)),
        resource("aws_iam_policy", policy.clone(), policy),
    ];
    let project =
        Project::new(&[("plan.json", &json!({"format_version": "1.2", "resource_changes": changes}).to_string())]);
    for command in ["diff", "gate"] {
        assert!(!project.seatrial(&[command, "plan.json"]).exits(code).stdout.contains("hunter2"));
    }
}

#[rstest]
#[case::other_values(release("dns", "1.0.0", "values = [\"admin: true\"]"), 3, 3)]
#[case::another_timeout(release("dns", "1.0.0", "timeout = 600"), 0, 0)]
#[case::removed(("main.tf", String::new()), 3, 0)]
#[case::added(flux("1.0.0"), 3, 3)]
fn what_else_befalls_a_chart(#[case] edit: Text, #[case] diff: i32, #[case] gate: i32) {
    change(&[bystander(), terraform("1.0.0")], &[edit], &[]).exits(diff, gate);
}

#[rstest]
#[case::the_same_rights("1.1.0", "pods", 0)]
#[case::more_rights("1.1.0", "pods, secrets", 1)]
#[case::a_stale_rendering("1.0.0", "pods", 3)]
fn each_sides_own_rendering_settles_it(#[case] version: &str, #[case] resources: &str, #[case] code: i32) {
    let rendered = |version, resources| {
        let labelled = format!("metadata: {{labels: {{helm.sh/chart: dns-{version}}}, ");
        ("rendered.yaml", rights(resources).replace("metadata: {", &labelled))
    };
    let files = [terraform("1.0.0"), rendered("1.0.0", "pods")];
    change(&files, &[terraform("1.1.0"), rendered(version, resources)], &[]).exits(code, code);
}

#[rstest]
#[case("1.13.4", "2.13.4", 0)]
#[case("1.13.4", "2.12.0", 3)]
#[case("~> 1.13", "2.13.4", 3)]
fn the_controllers_chart_passes_if_its_release_was_simulated(
    #[case] chart: &str,
    #[case] simulated: &str,
    #[case] code: i32,
) {
    let side = |version| release("aws-load-balancer-controller", version, "");
    let files = [side("1.12.0"), ("lbc.json", fixture("fixtures/policies/for-2.13.json"))];
    change(&files, &[side(chart)], &[&format!("--controller=lbc@{simulated}"), "--subnets=tagged"]).exits(3, code);
}
