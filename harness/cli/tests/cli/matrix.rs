//! `matrix`.

use crate::support::{Project, seatrial};

const FEATURE: &str = "Feature: f\n  Scenario: s\n    Given a step that nobody wrote\n";
const SUITE: &str = "[suite]\naws = ['embedded']\nkubernetes = ['embedded']\nfeatures = ['f.feature']\n";

#[test]
fn the_repositorys_matrix_has_each_emulator_on_each_kubernetes() {
    let listed = seatrial(&["matrix", "--list"]).exits(0).stdout;
    for aws in ["moto", "localstack"] {
        for kubernetes in (29..=34).map(|minor| format!("apiserver@1.{minor}")).chain(["kind".into()]) {
            assert!(listed.lines().any(|name| name == format!("{aws}+{kubernetes}")), "{aws}+{kubernetes}");
        }
    }
    let shards = ["1/2", "2/2"].map(|shard| seatrial(&["matrix", "--list", "--shard", shard]).exits(0).stdout).concat();
    let sorted = |text: &str| text.lines().map(String::from).collect::<std::collections::BTreeSet<_>>();
    assert_eq!((shards.len(), sorted(&shards)), (listed.len(), sorted(&listed)));
}

#[test]
fn a_failed_scenario_fails_its_cell() {
    let project = Project::new(&[("ci/matrix.toml", SUITE), ("ci/f.feature", FEATURE)]);
    let ran = project.seatrial(&["matrix", "--format", "json"]).exits(1);
    assert_eq!(ran.json()["cells"][0]["summary"], "1 failed");
    assert!(project.read("target/matrix/embedded+embedded.xml").contains("<failure"));
}

#[rstest::rstest]
#[case("[suit]\n", &[], "ci/matrix.toml:1")]
#[case("", &[], "no cell is selected")]
#[case("pull-request = ['a+b']\n", &[], "`a+b`, which is not a cell")]
#[case(SUITE, &["moto+kind"], "has no cell `moto+kind`")]
#[case(SUITE, &["--pull-request"], "no cell is selected")]
fn bad_input_runs_nothing(#[case] matrix: &str, #[case] args: &[&str], #[case] complaint: &str) {
    Project::new(&[("ci/matrix.toml", matrix)]).seatrial(&[&["matrix"], args].concat()).exits(2).says(complaint);
}
