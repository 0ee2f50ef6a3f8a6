//! `reach`, and the network side of `check` and `diff`.

use serde_json::json;

use crate::support::{Project, root, seatrial};

const GCE: &str = "fixtures/network/kops-gce.yaml";
const AWS: &str = "fixtures/network/kops-aws.yaml";
const HOSTED: &str = "fixtures/network/hosted-cluster.yaml";

/// A fixture as `old.yaml`, and with one text replaced as `new.yaml`.
fn edited(fixture: &str, from: &str, to: &str) -> Project {
    let text = std::fs::read_to_string(root().join(fixture)).unwrap_or_default();
    assert!(text.contains(from), "{fixture} has no `{from}`");
    Project::new(&[("old.yaml", &text), ("new.yaml", &text.replace(from, to))])
}

#[test]
fn reach_shows_every_way_in() {
    insta::assert_snapshot!("reach_table", seatrial(&["reach", GCE]).exits(0));
    insta::assert_snapshot!("reach_mermaid", seatrial(&["reach", AWS, HOSTED, "--format", "mermaid"]).exits(0));
    seatrial(&["reach", HOSTED, "--format", "markdown"]).exits(0).says("| Service router |");
}

#[test]
fn reach_gives_what_the_cloud_would_hold() {
    let gce = seatrial(&["reach", GCE, "--format", "json"]).exits(0).json();
    assert_eq!(gce["rules"].as_array().map(Vec::len), Some(8));
    let first = &gce["exposure"][0];
    assert_eq!(
        json!([gce["version"], first["source"], first["target"], first["ports"], first["rule"]]),
        json!([1, "192.0.2.0/24", "api", "443", "kubernetes-master-https-shop-example-com"])
    );
    let hosted = seatrial(&["reach", HOSTED, "--format", "json"]).exits(0).json();
    assert_eq!(hosted["services"][2]["spec"]["loadBalancerSourceRanges"], json!(["198.51.100.0/24"]));
}

#[test]
fn reach_answers_for_one_client() {
    for (path, from, to, code, text) in [
        (AWS, "192.0.2.9", "ssh", 0, "port 22 of the bastion load balancer"),
        (AWS, "203.0.113.9", "ssh", 1, "it is open only to 10.0.4.0/22, 192.0.2.0/24"),
        (GCE, "203.0.113.9", "nodeport", 1, "it is open to nobody"),
        (HOSTED, "10.0.0.9", "api", 0, "given a route into the network"),
        (HOSTED, "198.51.100.9", "ssh", 3, "do not govern ssh"),
        (HOSTED, "198.51.100.0/24", "api", 2, "expected one address"),
    ] {
        seatrial(&["reach", path, "--from", from, "--to", to]).exits(code).says(text);
        seatrial(&["reach", path, "--from", from, "--to", to, "--format", "json"]).exits(code);
    }
    edited(AWS, "type: Public", "type: Internal")
        .seatrial(&["reach", "new.yaml", "--from", "203.0.113.9", "--to", "api"])
        .exits(1)
        .says("has no public address");
}

#[test]
fn reach_does_not_answer_for_what_it_cannot_see() {
    seatrial(&["reach", "fixtures/network/crds"]).exits(3).says("found no cluster");
    edited(GCE, "198.51.100.0/25", "198.51.100.7/25").seatrial(&["reach", "new.yaml"]).exits(2).says("new.yaml:14");
    edited(GCE, "cloudProvider: gce", "cloudProvider: openstack").seatrial(&["reach", "new.yaml"]).exits(3);
    let prefix_list = edited(AWS, "192.0.2.0/24", "pl-0a1b2c3d");
    prefix_list.seatrial(&["reach", "new.yaml", "--from", "203.0.113.9", "--to", "ssh"]).exits(3).says("`pl-0a1b2c3d`");
}

#[test]
fn a_name_stays_text_in_the_picture() {
    let ran = edited(HOSTED, "name: shop", r#"name: "a\"]\nclick <b>""#)
        .seatrial(&["reach", "new.yaml", "--format", "mermaid"]);
    ran.exits(0).says("[\"HostedCluster clusters/a#34;#93;#10;click #60;b#62;\"]");
}

#[test]
fn check_reports_an_ignored_list_and_an_open_api() {
    seatrial(&["check", GCE, HOSTED]).exits(0);
    let ignored = edited(HOSTED, "type: Route", "type: NodePort");
    insta::assert_snapshot!("check_ignored_list", ignored.seatrial(&["check", "new.yaml"]).exits(1));
}

#[test]
fn host_bits_draw_a_warning_of_strict_validation() {
    let project = edited(HOSTED, "198.51.100.0/24", "198.51.100.7/24");
    project.seatrial(&["check", "new.yaml"]).exits(0).says("cidr-refused-when-strict");
}

#[test]
fn diff_compares_sets_of_addresses() {
    let diff = |project: Project| project.seatrial(&["diff", "old.yaml", "new.yaml", "--format", "json"]);
    diff(edited(GCE, "- 198.51.100.0/25", "- 198.51.100.0/26\n    - 198.51.100.64/26")).exits(0);
    let wider = diff(edited(GCE, "100.0/25", "100.0/24")).exits(1).json();
    assert_eq!(
        json!([wider["relation"], wider["gained"][0]["summary"], wider["gained"][0]["witness"]["address"]]),
        json!(["wider", "api (443) from 198.51.100.128/25", "198.51.100.129"])
    );
    diff(edited(AWS, "192.0.2.0/24", "pl-0a1b2c3d")).exits(3);
    assert_eq!(diff(edited(HOSTED, "PublicAndPrivate", "Private")).exits(1).json()["relation"], "narrower");
}

#[test]
fn a_cluster_that_is_not_modelled_is_equal_only_while_it_is_untouched() {
    let project = edited(GCE, "cloudProvider: gce", "cloudProvider: openstack");
    project.seatrial(&["diff", "new.yaml", "new.yaml"]).exits(0);
    project.write("wider.yaml", project.read("new.yaml").replace("/25", "/24"));
    project.seatrial(&["diff", "new.yaml", "wider.yaml"]).exits(3);
}

#[test]
fn diff_of_two_definitions_gives_the_shortest_string_whose_verdict_changed() {
    let definition = "fixtures/network/crds/hostedclusters-v1alpha1.yaml";
    let diff = |from, to| edited(definition, from, to).seatrial(&["diff", "old.yaml", "new.yaml"]);
    insta::assert_snapshot!("diff_of_patterns", diff("3[0-2]", "3[1-3]").exits(1));
    diff("[0-9]", r"\d").exits(0);
    diff("[0-9]", r"\pN").exits(3);
    diff("type: array", "type: array\n                          maxItems: 5").exits(3);
}

#[test]
fn reach_writes_other_forms_from_the_same_run() {
    let project = edited(GCE, "100.0/25", "100.0/24");
    project.seatrial(&["reach", "new.yaml", "--report", "mermaid=reach.mmd"]).exits(0).says("SOURCE");
    assert!(project.read("reach.mmd").starts_with("flowchart LR\n"));
}
