//! `gate --base` leaves out the root modules that a change cannot reach, and `gate OLD NEW` reads them all. The two agree.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use rstest::rstest;

use crate::repository::repository;
use crate::support::{Project, Ran};

type Files = BTreeMap<String, String>;

const FOLDERS: [&str; 6] = ["blue/app", "blue/jobs", "green/app", "prod/web", "dev/web", "tools"];
const ROLE: &str = "resource \"aws_iam_role\" \"r\" {\n name = local.name\n assume_role_policy = jsonencode({ Statement = \
                    [{ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = { Service = \"ec2.amazonaws.com\" } }] })\n}\n";
const POLICY: &str = "jsonencode({ Version = \"2012-10-17\", Statement = [\
                      { Effect = \"Allow\", Action = local.allowed, Resource = \"*\" }, \
                      { Effect = \"Deny\", Action = local.denied, Resource = \"*\" }] })";
const ACCOUNT: &str = "provider \"aws\" {\n allowed_account_ids = [\"111111111111\"]\n}\n";

/// What a root module makes of its settings. The first few keep to themselves.
fn body(shape: usize) -> String {
    let inline =
        |role: &str| format!("resource \"aws_iam_role_policy\" \"p\" {{\n role = {role}\n policy = {POLICY}\n}}\n");
    let managed = format!("resource \"aws_iam_policy\" \"m\" {{\n name = local.name\n policy = {POLICY}\n}}\n");
    let attach = |arn: &str| {
        format!(
            "resource \"aws_iam_role_policy_attachment\" \"a\" {{\n role = aws_iam_role.r.name\n policy_arn = {arn}\n}}\n"
        )
    };
    let own = inline("aws_iam_role.r.id");
    match shape {
        0 => format!("{ROLE}{own}"),
        1 => format!("{ROLE}{managed}{}", attach("aws_iam_policy.m.arn")),
        2 => managed,
        3 => "module \"m\" {\n source = \"TOP/modules/role\"\n name = local.name\n allowed = local.allowed\n}\n".into(),
        4 => format!("{ROLE}{}variable \"allowed\" {{}}\n", own.replace("local.allowed", "var.allowed")),
        5 => format!("{ACCOUNT}{managed}"),
        6 => format!("{ROLE}{}", attach("\"arn:aws:iam::111111111111:policy/${local.name}\"")),
        7 => format!("{ROLE}{own}{}", attach("\"arn:aws:iam::aws:policy/shared\"")),
        8 => format!("output \"policy\" {{\n value = {POLICY}\n}}\n"),
        9 => inline("local.name").replace("local.denied", "\"s3:DeleteBucket\""),
        10 => format!("{ROLE}{}", own.replace(POLICY, "file(\"TOP/policies/shared.json\")")),
        11 => format!(
            "{ROLE}{}data \"terraform_remote_state\" \"s\" {{\n backend = \"s3\"\n config = {{ key = \"blue/app\" }}\n}}\n",
            own.replace("local.allowed", "data.terraform_remote_state.s.outputs.policy")
        ),
        12 => "module \"m\" {\n source = \"acme/app/aws\"\n actions = local.allowed\n}\n".into(),
        13 => ROLE.replace(" name =", " tags = { team = local.days }\n name ="),
        14 => managed.replace("\"*\" }", "\"arn:aws:s3:::$${aws:PrincipalTag/team}\" }"),
        _ => "resource \"aws_s3_bucket\" \"b\" {\n bucket = local.name\n".into(),
    }
}

fn root(folder: &str, shape: usize, name: &str, allowed: &str) -> [(String, String); 2] {
    let settings = format!(
        "terraform {{\n backend \"s3\" {{ key = \"{folder}\" }}\n}}\n\
         locals {{\n name = \"{name}\"\n allowed = \"{allowed}\"\n denied = \"iam:PassRole\"\n days = 30\n}}\n"
    );
    let top = Vec::from_iter(folder.split('/').map(|_| "..")).join("/");
    [(format!("{folder}/settings.tf"), settings), (format!("{folder}/main.tf"), body(shape).replace("TOP", &top))]
}

fn module() -> (String, String) {
    let start = "variable \"name\" {}\nvariable \"allowed\" {}\n\
                 locals {\n name = var.name\n allowed = var.allowed\n denied = \"iam:PassRole\"\n}\n";
    ("modules/role/main.tf".into(), format!("{start}{}", body(0)))
}

/// What may lie beside the root modules.
fn others() -> Vec<(String, String)> {
    let document =
        r#"{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}"#;
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: app\n  namespace: apps\n  \
                   annotations: {eks.amazonaws.com/role-arn: 'arn:aws:iam::111111111111:role/one'}\n";
    let controller = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: lbc, namespace: apps}\n\
                      spec: {template: {spec: {serviceAccountName: app, \
                      containers: [{name: c, image: 'eks/aws-load-balancer-controller:v2.13.4'}]}}}\n---\n";
    let all = [
        ("policies/shared.json", document.to_owned()),
        ("vars/dev.tfvars", "allowed = \"s3:GetObject\"\n".into()),
        ("vars/prod.tfvars", "allowed = \"s3:*\"\n".into()),
        ("green/k8s/account.yaml", account.into()),
        ("k8s/controller.yaml", format!("{controller}{account}")),
    ];
    all.map(|(name, text)| (name.to_owned(), text)).into()
}

fn repositories() -> impl Strategy<Value = Files> {
    let shape = prop_oneof![3 => 0..5usize, 2 => 0..16usize];
    let roots =
        prop::collection::vec((shape, select(&["one", "two"]), select(&["s3:GetObject", "s3:*", "iam:*"])), 3..=6);
    let chosen = prop::collection::vec(prop::bool::weighted(0.25), others().len());
    (roots, chosen).prop_map(|(roots, chosen)| {
        let roots =
            FOLDERS.iter().zip(roots).flat_map(|(folder, (shape, name, allowed))| root(folder, shape, name, allowed));
        let others = others().into_iter().zip(chosen).filter_map(|(file, is_chosen)| is_chosen.then_some(file));
        roots.chain(others).chain([module()]).collect()
    })
}

/// One edit of a kind, at one of the places where it can be made.
fn edit(files: &mut Files, kind: usize, at: Index, shape: usize) {
    const REPLACED: [(&str, &str); 6] = [
        ("30", "60"),
        ("s3:GetObject", "s3:*"),
        ("s3:*", "s3:GetObject"),
        ("iam:PassRole", "iam:GetRole"),
        ("\"one\"", "\"two\""),
        ("ec2.amazonaws.com", "lambda.amazonaws.com"),
    ];
    let folder = *at.get(&FOLDERS);
    match (REPLACED.get(kind), kind - kind.min(REPLACED.len())) {
        (Some((old, new)), _) => {
            let mut texts = Vec::from_iter(files.values_mut().filter(|text| text.contains(old)));
            if !texts.is_empty() {
                let text = at.get_mut(&mut texts);
                **text = text.replace(old, new);
            }
        }
        (None, 0) => files.retain(|name, _| !name.starts_with(folder)),
        (None, 1) => files.extend(root(folder, shape, "one", "s3:GetObject")),
        (None, 2) => files.extend(root("blue", shape, "two", "s3:GetObject")),
        _ => files.extend([at.get(&others()).clone()]),
    }
}

/// The exit code, and what is gained and lost by whom.
fn outcome(ran: &Ran) -> (i32, [BTreeSet<String>; 2]) {
    let report = ran.json();
    let lines =
        |key| report[key].as_array().into_iter().flatten().map(|it| format!("{} {}", it["object"], it["summary"]));
    (ran.code, ["gained", "lost"].map(|key| lines(key).collect()))
}

/// Asserts that the two ways agree, and gives the exit code and whether anything was left out.
fn compare(old: &Files, new: &Files, options: &[&str]) -> (i32, bool) {
    let git = repository(&Vec::from_iter(old.iter().map(|(name, text)| (name.as_str(), text.as_str()))));
    let folders = Project::new(&[]);
    for (name, text) in old {
        folders.write(&format!("old/{name}"), text);
        assert!(new.contains_key(name) || std::fs::remove_file(git.path().join(name)).is_ok());
    }
    for (name, text) in new {
        folders.write(&format!("new/{name}"), text);
        git.write(name, text);
    }
    let whole = folders.seatrial(&[&["gate", "--format=json", "old", "new"], options].concat());
    let part = git.seatrial(&[&["gate", "--format=json", "--base=main"], options].concat());
    assert_eq!(outcome(&part), outcome(&whole), "{part}\n{whole}");
    (part.code, part.json()["coverage"]["roots_left_out"].is_u64())
}

#[test]
fn leaving_root_modules_out_changes_no_verdict() {
    let edits = prop::collection::vec((0..10usize, any::<Index>(), 0..16usize), 1..=2);
    let spared = [Cell::new(0), Cell::new(0)];
    let outcome = TestRunner::new(super::seeded(40)).run(&(repositories(), edits), |(old, edits)| {
        let mut new = old.clone();
        edits.into_iter().for_each(|(kind, at, shape)| edit(&mut new, kind, at, shape));
        let (code, is_spared) = compare(&old, &new, &[]);
        spared[usize::from(code != 0)].update(|count| count + usize::from(is_spared));
        Ok(())
    });
    outcome.unwrap();
    assert!(spared.iter().all(|count| count.get() >= 3), "too few were left out: {spared:?}");
}

#[rstest]
#[case::alone([0, 0, 0], ("s3:GetObject", "s3:*"), &[], (1, true))]
#[case::inert_beside_a_link([0, 9, 0], ("30", "60"), &[], (0, true))]
#[case::shared_module([3, 3, 3], ("s3:GetObject", "s3:*"), &[], (1, true))]
#[case::deny_over_anothers_grant([0, 9, 2], ("iam:PassRole", "iam:GetRole"), &[], (1, false))]
#[case::attached_by_arn([5, 6, 2], ("s3:GetObject", "s3:*"), &[], (1, false))]
#[case::tag_that_another_asks_for([13, 14, 2], ("30", "60"), &[], (3, false))]
#[case::variable_of_another_root([0, 4, 0], ("30", "60"), &["--var=allowed=s3:*"], (0, false))]
#[case::misspelt_variable([0, 4, 0], ("30", "60"), &["--var=alowed=s3:*"], (3, false))]
#[case::controller([0, 0, 0], ("30", "60"), &["--controller=lbc@2.13.4"], (0, false))]
#[case::warning_about_another_root([0, 15, 0], ("30", "60"), &["--fail-on=warning"], (1, false))]
fn root_modules_are_left_out_unless_they_may_bear_on_the_change(
    #[case] shapes: [usize; 3],
    #[case] (was, is): (&str, &str),
    #[case] options: &[&str],
    #[case] expected: (i32, bool),
) {
    let roots = ["a", "b", "c"].into_iter().zip(shapes).zip(["s3:GetObject", "iam:*", "s3:*"]);
    let mut old = Files::from_iter(roots.flat_map(|((folder, shape), allowed)| root(folder, shape, "one", allowed)));
    old.extend([module()]);
    let mut new = old.clone();
    new.entry("a/settings.tf".into()).and_modify(|text| *text = text.replace(was, is));
    assert_eq!(compare(&old, &new, options), expected);
}
