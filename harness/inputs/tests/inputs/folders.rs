//! Walking folders, on the disk and in a snapshot.

use std::path::{Path, PathBuf};
use std::{fs, io};

use seatrial_inputs::{Inputs, LoadOptions, Snapshot, load};
use tempfile::TempDir;

use crate::{POLICY, SERVICE, object_names};

pub(crate) fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

pub(crate) fn walk(folder: &TempDir) -> Inputs {
    load(&[folder.path().to_owned()]).unwrap()
}

pub(crate) fn file_names(inputs: &Inputs, read: bool) -> Vec<&str> {
    let files = inputs.files.iter().filter(|file| file.read == read);
    files.map(|file| Path::new(&file.name).file_name().unwrap().to_str().unwrap()).collect()
}

#[test]
fn a_walk_reads_ours_and_counts_the_rest() {
    let inputs = walk(&folder(&[
        (".gitignore", "build/\n"),
        (".hidden/service.yaml", SERVICE),
        ("README.md", SERVICE),
        ("build/policy.json", POLICY),
        ("chart/Chart.yaml", "apiVersion: v2\nname: web\n"),
        ("chart/templates/secret.yaml", "apiVersion: v1\nkind: Secret\ndata: {{ .Values.x }}\n"),
        ("data/masters.example.com_policy", POLICY),
        ("node_modules/a/policy.json", POLICY),
        ("policy.json.bak", POLICY),
        ("tsconfig.json", "{ // comment\n}"),
    ]));
    assert_eq!(file_names(&inputs, true), ["service.yaml", "Chart.yaml", "masters.example.com_policy"]);
    assert_eq!(
        file_names(&inputs, false),
        [".gitignore", "README.md", "secret.yaml", "policy.json.bak", "tsconfig.json"]
    );
    assert_eq!(inputs.unread(), super::NOTHING_UNREAD);
}

#[test]
fn a_broken_file_of_ours_is_unread_and_the_rest_is_read() {
    let inputs = walk(&folder(&[
        ("a.json", &POLICY.replace("}]", "}],")),
        ("b.yaml", SERVICE),
        ("templates/all.yaml", "{{ include \"common.all\" . }}\n"),
    ]));
    let reasons: Vec<_> = inputs.unread().iter().map(|unread| unread.reason.as_str()).collect();
    assert_eq!(
        reasons,
        ["invalid JSON: a trailing comma is not allowed", "this is a Helm template that has not been rendered"]
    );
    assert_eq!(object_names(&inputs), ["Service shop/web"]);
}

#[test]
fn a_file_counts_once_and_a_missing_one_is_an_error() {
    let folder = folder(&[("p.json", POLICY)]);
    assert_eq!(load(&[folder.path().to_owned(), folder.path().join("./p.json")]).unwrap().policies.len(), 1);
    assert!(load(&[folder.path().join("q.json")]).unwrap_err()[0].message.contains("q.json`: no such file"));
}

#[cfg(unix)]
#[test]
fn links_are_followed_inside_the_repository_only_and_loops_end() {
    use std::os::unix::fs::symlink;

    let top =
        folder(&[("repo/.git/HEAD", ""), ("repo/app/a.txt", ""), ("repo/base/s.yaml", SERVICE), ("p.json", POLICY)]);
    let app = top.path().join("repo/app");
    symlink("../base", app.join("base")).unwrap();
    symlink("..", app.join("up")).unwrap();
    symlink("../app", top.path().join("repo/base/back")).unwrap();
    symlink("self", app.join("self")).unwrap();
    symlink("../../p.json", app.join("p.json")).unwrap();
    let inputs = load(&[app]).unwrap();
    assert_eq!(object_names(&inputs), ["Service shop/web"]);
    assert!(inputs.policies.is_empty());
    assert_eq!(inputs.unread().len(), 1);
    assert!(inputs.unread()[0].reason.ends_with("p.json`: it lies outside the repository"));
}

struct Revision;

impl Snapshot for Revision {
    fn paths(&self) -> Vec<PathBuf> {
        ["../up.json", "a/.terraform/m.json", "a/p.json", "ab/p.json", "top.json"].map(PathBuf::from).to_vec()
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(POLICY.into())
    }

    fn name(&self, path: &Path) -> String {
        format!("main:{}", path.display())
    }
}

#[test]
fn a_snapshot_is_walked_like_a_folder() {
    let names = |path: PathBuf| -> Vec<_> {
        LoadOptions::default()
            .collect_from(&Revision, &[path])
            .unwrap()
            .merged()
            .policies
            .into_iter()
            .map(|policy| policy.name)
            .collect()
    };
    assert_eq!(names("./a/".into()), ["main:a/p.json"]);
    assert_eq!(names(std::env::current_dir().unwrap().join("a")), ["main:a/p.json"]);
    assert_eq!(names(".".into()), ["main:a/p.json", "main:ab/p.json", "main:top.json"]);
    assert_eq!(names("..".into()).len(), 4);
    assert!(names("new.json".into()).is_empty());
}

#[test]
fn a_policy_does_not_hide_behind_its_name_its_start_or_escapes() {
    let stack =
        "Description: x\nResources:\n  P: {Type: 'AWS::IAM::ManagedPolicy', Properties: {PolicyDocument: {}}}\n";
    let inputs = walk(&folder(&[
        ("a.cfn", stack),
        ("b.template", stack),
        ("commented", &format!("{}{stack}", "# licence\n".repeat(500))),
        ("escaped.json", r#"{"\u0053tatement": {"\u0045ffect": "Allow", "Action": "*", "Resource": "*"}}"#),
    ]));
    assert_eq!(inputs.policies.len(), 4);
}

#[test]
fn a_template_that_would_parse_is_still_a_template() {
    let inputs = walk(&folder(&[("p.json.j2", &POLICY.replace('*', "arn:aws:s3:::{{ bucket }}"))]));
    assert!(inputs.policies.is_empty());
    assert_eq!(inputs.unread()[0].reason, "this is a template that has not been rendered");
}

#[test]
fn a_file_past_the_limit_is_unread_whatever_it_starts_with() {
    let inputs = walk(&folder(&[("p.json", &(" ".repeat(64 << 20) + POLICY))]));
    assert_eq!(inputs.unread()[0].reason, "the file is larger than the limit of 64 MiB");
}
