//! Changes to repositories of several files, each judged by `diff`, by `gate` on two folders, and by `gate --base`.

mod charts;
mod environments;
mod policies;
mod unread;

use serde_json::{Value, json};

use crate::repository::repository;
use crate::support::{Project, Ran};

/// A file's name and text. As an edit, an empty text deletes the file.
type Text = (&'static str, String);

/// What `diff`, `gate` and `gate --base` did.
struct Judged([Ran; 3]);

fn change(files: &[Text], edits: &[Text], options: &[&str]) -> Judged {
    let texts = Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_str())));
    let (folders, git) = (Project::new(&[]), repository(&texts));
    for (name, text) in files {
        ["old", "new"].iter().for_each(|side| folders.write(&format!("{side}/{name}"), text));
    }
    for (name, text) in edits {
        for (project, name) in [(&folders, &*format!("new/{name}")), (&git, *name)] {
            project.write(name, text);
            assert!(!text.is_empty() || std::fs::remove_file(project.path().join(name)).is_ok());
        }
    }
    let gate =
        |project: &Project, sides: &[&str]| project.seatrial(&[&["gate", "--format=json"], sides, options].concat());
    Judged([
        folders.seatrial(&["diff", "old", "new", "--format=json"]),
        gate(&folders, &["old", "new"]),
        gate(&git, &["--base=main"]),
    ])
}

impl Judged {
    #[track_caller]
    fn exits(self, diff: i32, gate: i32) -> Self {
        let [a, b, c] = self.0;
        Self([a.exits(diff), b.exits(gate), c.exits(gate)])
    }

    /// Asserts that all three gain just this, each entry followed by its owner if it has one.
    #[track_caller]
    fn gains(self, expected: &[&str]) {
        let line = |entry: &Value| {
            Vec::from_iter(["summary", "object"].iter().filter_map(|key| entry[key].as_str())).join(" @ ")
        };
        for ran in &self.0 {
            assert_eq!(
                Vec::from_iter(ran.json()["gained"].as_array().into_iter().flatten().map(line)),
                expected,
                "{ran}"
            );
        }
        self.exits(1, 1);
    }

    /// Asserts that both gates have just these rules at a severity.
    #[track_caller]
    fn finds(self, severity: &str, expected: &[&str]) {
        self.0[1..].iter().for_each(|ran| assert_eq!(crate::gate::rules(ran, severity), expected, "{ran}"));
    }
}

/// A statement for each action, which is a Deny after `!`.
fn policy(actions: &[&str]) -> String {
    let statement = |action: &&str| {
        let effect = if action.starts_with('!') { "Deny" } else { "Allow" };
        json!({"Effect": effect, "Action": action.trim_start_matches('!'), "Resource": "*"})
    };
    json!({"Version": "2012-10-17", "Statement": Vec::from_iter(actions.iter().map(statement))}).to_string()
}

/// Something to compare, so that a pass is possible.
fn bystander() -> Text {
    ("iam/app.json", policy(&["s3:GetObject"]))
}

fn cluster_role(name: &str, resources: &str) -> String {
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: {name}}}\n\
         rules: [{{apiGroups: [''], resources: [{resources}], verbs: [get]}}]\n---\n"
    )
}

fn binding(role: &str, user: &str) -> String {
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {{name: {user}}}\n\
         roleRef: {{kind: ClusterRole, name: {role}}}\nsubjects: [{{kind: User, name: {user}}}]\n---\n"
    )
}

/// The user `ci`, who may get these resources.
fn rights(resources: &str) -> String {
    cluster_role("app", resources) + &binding("app", "ci")
}

/// Terraform that gives a policy to a role which is declared elsewhere.
fn inline(role: &str, actions: &[&str]) -> String {
    format!(
        "resource \"aws_iam_role_policy\" \"p\" {{\n role = \"{role}\"\n policy = <<END\n{}\nEND\n}}\n",
        policy(actions)
    )
}
