//! The manual's `console` blocks are run, and must show what the binary prints.

use rstest::rstest;

use crate::support::{Project, Ran, root, seatrial};

pub(crate) fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap_or_default();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("\n```")?.0.to_owned()))
        .collect()
}

/// A line of `…` stands for any number of lines.
#[rstest]
fn its_commands_print_what_it_shows(
    #[values(
        "add-ons",
        "cli",
        "comparison",
        "controller",
        "gate",
        "iam",
        "profiles",
        "renovate",
        "reports",
        "scenarios",
        "terraform"
    )]
    page: &str,
) {
    let mut blocks = blocks(&format!("{page}.md"), "console");
    blocks.retain(|block| !block.starts_with("cargo "));
    assert!(!blocks.is_empty());
    for block in blocks {
        let block = block.replace("\\\n", "");
        let (line, shown) = block.split_once('\n').unwrap();
        let words = line.strip_prefix("$ seatrial ").unwrap().split_whitespace();
        assert_shows(line, &seatrial(&Vec::from_iter(words.map(|word| word.trim_matches('\'')))), shown);
    }
}

#[track_caller]
fn assert_shows(line: &str, ran: &Ran, shown: &str) {
    let mut rest = ran.stdout.as_str();
    for part in shown.split("…\n").map(|part| part.trim_end_matches(['…', '\n'])) {
        let found = rest.split_once(part);
        assert!(found.is_some(), "`{line}` does not print:\n{part}\nbut:\n{ran}");
        rest = found.unwrap_or_default().1;
    }
}

/// A `diff` block edits the file that it names, and a `gherkin` block is the file that its first line names.
#[test]
fn a_reader_can_follow_the_tutorial() {
    let project = Project::new(&[]);
    project.shell(&format!("cp -R '{}/fixtures/tutorial/.' .", root().display())).exits(0);
    let (text, mut commands) = (std::fs::read_to_string(root().join("docs/tutorial.md")).unwrap(), 0);
    for block in text.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let (first, rest) = body.split_once('\n').unwrap();
        match language {
            "diff" => {
                let path = first.strip_prefix("--- ").unwrap();
                let side = |other| {
                    String::from_iter(rest.split_inclusive('\n').filter(|it| !it.starts_with(other)).map(|it| &it[1..]))
                };
                assert!(project.read(path).contains(&side('+')), "{block}");
                project.write(path, project.read(path).replace(&side('+'), &side('-')));
            }
            "gherkin" => project.write(first.strip_prefix("# ").unwrap(), body),
            _ => {
                for step in body.strip_prefix("$ ").unwrap().split("\n$ ") {
                    let (line, shown) = step.split_once('\n').unwrap();
                    let ran = project.shell(line);
                    assert!(ran.code == 0 || shown.contains("fail"), "`{line}`: {ran}");
                    assert_shows(line, &ran, shown);
                    commands += 1;
                }
            }
        }
    }
    assert!(commands >= 8);
}

#[rstest]
fn its_configs_are_valid(#[values("environments.md", "gate.md", "renovate.md")] page: &str) {
    for block in blocks(page, "toml") {
        let config = if block.starts_with("version") { block } else { format!("version = 1\n{block}") };
        seatrial_gate::config::Config::parse(&seatrial_source::File::new(page, config)).unwrap();
    }
}

#[rstest]
fn its_scenario_passes(#[values("promises.md", "scenarios.md")] page: &str) {
    let project = Project::new(&[("gate.feature", &blocks(page, "gherkin")[0])]);
    seatrial(&["run", project.path().to_str().unwrap()]).exits(0);
}

/// Each command of the README's table, and what makes it whole in the tutorial's repository.
#[test]
fn the_readmes_commands_run() {
    const POLICY: &str = "--policy infra/controller-policy.json";
    const RBAC: &str = "get leases/other -n edge -f $FIXTURES/rbac/edge-lease-lock.yaml";
    let runs = [
        ("init", "init".to_owned(), 0, "seatrial.toml"),
        ("check .", "check .".into(), 1, "ec2:DescribeRouteTables"),
        ("diff OLD NEW", "diff $FIXTURES/policies/before-2.13.json $FIXTURES/policies/for-2.13.json".into(), 1, "ec2:"),
        ("gate --base main", "gate --base main".into(), 0, "pass"),
        ("explain RULE", "explain iam-denied".into(), 0, "iam-denied"),
        ("trace STATE…", "trace k8s/admin.yaml --controller lbc@2.13.4".into(), 0, "CreateLoadBalancer"),
        ("iam eval", format!("iam eval ec2:DescribeRouteTables '*' {POLICY}"), 1, "ec2:DescribeRouteTables"),
        ("iam least", "iam least k8s --controller lbc@2.13.4 --cluster-name shop".into(), 0, "Statement"),
        ("rbac can", format!("rbac can {RBAC} --as system:serviceaccount:edge:proxy"), 1, "no"),
        ("who-can", format!("rbac who-can {RBAC}"), 0, "system:masters"),
        ("reach PATH…", "reach $FIXTURES/network/kops-gce.yaml".into(), 0, "443"),
        ("run [PATH…]", "run".into(), 0, "passed"),
        ("matrix", "matrix".into(), 1, "lbc"),
        // A real run needs a build with `live`, and is in `serve/live.rs`.
        ("serve", "serve --help".into(), 0, "--policy"),
    ];
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    let cells = readme.lines().filter(|line| line.starts_with("| `seatrial ")).filter_map(|it| it.split('|').nth(1));
    let listed = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(|it| it.trim_start_matches("seatrial "));
    assert_eq!(Vec::from_iter(listed), Vec::from_iter(runs.iter().map(|(listed, ..)| *listed)));

    let (project, fixtures) = (Project::new(&[]), format!("'{}'", root().join("fixtures").display()));
    let commit = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm";
    project.shell(&format!("cp -R {fixtures}/tutorial/. . && git init -qb main && {commit} first")).exits(0);
    for (listed, line, code, words) in runs {
        project.shell(&format!("seatrial {}", line.replace("$FIXTURES", &fixtures))).exits(code).says(words);
        if listed == "init" {
            project.shell(&format!("{commit} init")).exits(0);
        }
    }
}
