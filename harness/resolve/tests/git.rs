//! Revisions and work trees of repositories that the tests make.

#![cfg(test)]
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use seatrial_inputs::Snapshot;
use seatrial_resolve::{Revision, WorkTree};

struct Repository(tempfile::TempDir);

const COMMIT: &str = "git add -A && git commit -qm change";

impl Repository {
    /// A script makes it, in the folder `repo`.
    fn new(script: &str) -> Self {
        let repository = Self(tempfile::tempdir().unwrap());
        fs::create_dir(repository.path()).unwrap();
        repository.sh(&format!("git init -qb main; {script}"));
        repository
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("repo")
    }

    fn sh(&self, script: &str) {
        let git =
            "git() { command git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always \"$@\"; }";
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{git}\n{}", script.replace("COMMIT", COMMIT))]).current_dir(self.path());
        let output = shell.env_clear().envs(std::env::var("PATH").map(|path| ("PATH", path))).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn sides(&self, base: &str) -> (Revision, WorkTree) {
        (Revision::open_in(&self.path(), base).unwrap(), WorkTree::open_in(&self.path()).unwrap())
    }

    /// It also holds `changed` to what the two sides read.
    fn changed(&self, base: &str) -> String {
        let (old, new) = self.sides(base);
        let changed = old.changed(&new).unwrap();
        for path in old.paths().into_iter().chain(new.paths()).filter(|path| !changed.contains(path)) {
            assert_eq!(read(&old, &path), read(&new, &path), "{path:?}");
        }
        names(&changed)
    }
}

fn names(paths: &[PathBuf]) -> String {
    Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(" ")
}

fn read(side: &dyn Snapshot, path: impl AsRef<Path>) -> String {
    side.read(path.as_ref())
        .map_or_else(|error| format!("! {error}"), |it| String::from_utf8(it).unwrap().trim().into())
}

#[test]
fn the_work_tree_is_what_git_sees_and_the_index_what_it_would_commit() {
    let repository = Repository::new("mkdir d; for f in a b c d/e hidden; do echo 1 >$f; done; COMMIT");
    repository
        .sh("printf 'hidden\nignored\n' >.git/info/exclude; for f in a hidden ignored new later; do echo 2 >$f; done
        git add a; git add -N later; echo 3 >a; rm b; touch -t 200001010000 c");
    assert_eq!(repository.changed("HEAD"), "a b hidden later new");
    let ((old, new), staged) = (repository.sides("HEAD"), WorkTree::staged_in(&repository.path()).unwrap());
    assert_eq!(names(&new.paths()), "a c d/e hidden later new");
    assert_eq!(names(&old.changed(&staged).unwrap()), "a");
    assert_eq!([read(&old, "a"), read(&staged, "a"), read(&new, "a")], ["1", "2", "3"]);

    let inside = repository.path().join("d");
    let (old, new) = (Revision::open_in(&inside, "HEAD").unwrap(), WorkTree::open_in(&inside).unwrap());
    assert_eq!(names(&old.changed(&new).unwrap()), "../a ../b ../hidden ../later ../new");
    assert_eq!(old.respell("../d/e".into()), Path::new("e"));
    assert!(old.has("..".as_ref()) && !old.has("../new".as_ref()) && !old.is_inside("../..".as_ref()));
}

#[test]
fn links_are_followed_within_the_repository() {
    let repository = Repository::new(
        "mkdir shared prod; echo 1 >shared/a; echo secret >../out; ln -s ../shared prod/lib; ln -s prod/lib/a file
         ln -s ../out out; ln -s .git/config config; ln -s loop loop; ln -s .. shared/up; COMMIT",
    );
    assert_eq!(repository.changed("HEAD"), "");
    repository.sh("echo 2 >shared/a; ln -sfn ../other out");
    assert_eq!(repository.changed("HEAD"), "file out prod/lib/a shared/a");
    let (old, new) = repository.sides("HEAD");
    assert_eq!([read(&old, "prod/lib/a"), read(&new, "file")], ["1", "2"]);
    assert_eq!(read(&old, "out"), "! it lies outside the repository");
    assert_eq!(read(&new, "config"), "! it is a link to nothing that git sees");
    assert_eq!(read(&new, "loop"), "! it is a loop of links");

    repository.sh("mv shared ../moved; ln -s ../moved shared");
    assert_eq!(read(&repository.sides("HEAD").1, "shared/a"), "! entity not found");
}

#[test]
fn a_submodule_is_read_or_says_why_not() {
    let repository = Repository::new(
        "(git init -qb main ../lib; cd ../lib; echo 1 >a; echo 1 >b; COMMIT); git submodule -q add ../lib lib; COMMIT",
    );
    assert_eq!(repository.changed("HEAD"), "");
    repository.sh("echo 2 >lib/a");
    assert_eq!(repository.changed("HEAD"), "lib/a");
    repository.sh("(cd lib; COMMIT); COMMIT");
    assert_eq!(repository.changed("HEAD~"), "lib/a");

    repository.sh("git -C lib checkout -q HEAD~");
    assert_eq!(repository.changed("HEAD~"), "lib lib/a lib/b");
    assert!(read(&repository.sides("HEAD~").1, "lib").contains("git submodule update"));

    repository.sh("git submodule -q deinit -f lib");
    assert_eq!(repository.changed("HEAD~"), "lib/a");
    repository.sh("rm -rf .git/modules");
    assert_eq!([repository.changed("HEAD"), repository.changed("HEAD~")], ["", "lib"]);
    assert!(read(&repository.sides("HEAD~").1, "lib").contains("which this clone lacks"));
}

#[test]
fn filters_and_line_endings_change_nothing_and_no_filter_runs() {
    let repository = Repository::new(
        "git config filter.a=b.clean 'touch ../ran; tr a-z n-za-m'; git config filter.a=b.required true
         printf '*.secret filter=a=b\n*.txt text eol=crlf\n' >.gitattributes; printf 'a\r\n' >a.txt
         echo plain >a.secret; echo plain >b.secret; COMMIT; touch -r a.secret .git/index; touch a.txt; rm ../ran",
    );
    assert_eq!(repository.changed("HEAD"), "");
    repository.sh("echo other >b.secret");
    assert_eq!(repository.changed("HEAD"), "b.secret");
    assert!(!repository.0.path().join("ran").exists());
}

#[test]
fn installed_modules_serve_both_sides() {
    let repository = Repository::new("echo >main.tf; COMMIT; mkdir -p .terraform/modules/m/.git");
    repository.sh("cd .terraform; echo 1 >modules/m/main.tf; echo >modules/m/.git/config; echo >terraform.tfstate");
    assert_eq!(repository.changed("HEAD"), "");
    assert_eq!(names(&repository.sides("HEAD").0.paths()), ".terraform/modules/m/main.tf main.tf");
}

#[test]
fn a_first_commit_has_an_empty_base_and_a_shallow_clone_says_so() {
    let repository = Repository::new("echo 1 >a");
    assert_eq!(repository.changed("HEAD"), "a");
    repository.sh("COMMIT; echo 2 >a; COMMIT; git clone -q --depth 1 \"file://$PWD\" ../shallow");
    let help =
        |folder: &str, name| Revision::open_in(&repository.0.path().join(folder), name).err().unwrap().help.unwrap();
    assert!(help("shallow", "HEAD~").contains("shallow"));
    assert!(!help("repo", "nonesuch").contains("shallow"));
}

#[test]
fn many_threads_read_many_folders() {
    let repository = Repository::new("mkdir $(seq 1000); for n in $(seq 1000); do echo $n >$n/a; done; COMMIT");
    let (old, _) = repository.sides("HEAD");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (1..=1000).for_each(|it| assert_eq!(read(&old, format!("{it}/a")), it.to_string())));
        }
    });
}
