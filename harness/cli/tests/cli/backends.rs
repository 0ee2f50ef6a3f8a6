//! `run` on live back ends: how it ends, and what it leaves. These need what `ci/setup` installs.
#![expect(clippy::unwrap_used, reason = "a test helper fails by panicking")]

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use crate::support::{Project, command, finish};

/// The built-in suite in mid-run, with a temporary folder of its own.
struct Running {
    child: Child,
    stderr: BufReader<ChildStderr>,
    temporary: Project,
}

fn output(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).output().unwrap();
    assert!(output.status.success(), "{program} {args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

impl Running {
    fn start() -> Self {
        let temporary = Project::new(&[]);
        let mut run = command(temporary.path());
        run.args(["run", "--aws", "moto", "--kubernetes", "apiserver"]).env("TMPDIR", temporary.path());
        let mut child = run.process_group(0).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let ready = (&mut stderr).lines().map(Result::unwrap).filter(|line| line.contains("is ready"));
        assert_eq!(ready.take(2).count(), 2);
        let running = Self { child, stderr, temporary };
        assert_eq!(running.containers().len(), 1);
        assert!(running.processes().iter().any(|line| line.contains("kube-apiserver")));
        running
    }

    fn containers(&self) -> Vec<String> {
        let filter = format!("label=seatrial.process={}", self.child.id());
        output("docker", &["ps", "--all", "--quiet", "--filter", &filter]).lines().map(String::from).collect()
    }

    /// Every server has a path in the temporary folder among its arguments.
    fn processes(&self) -> Vec<String> {
        let folder = self.temporary.path().to_str().unwrap();
        output("ps", &["-A", "-ww", "-o", "args"])
            .lines()
            .filter(|line| line.contains(folder))
            .map(String::from)
            .collect()
    }

    fn left_behind(&self) -> Vec<String> {
        let files =
            std::fs::read_dir(self.temporary.path()).unwrap().map(|entry| entry.unwrap().path().display().to_string());
        files
            .filter(|path| path.contains("seatrial-apiserver"))
            .chain(self.containers())
            .chain(self.processes())
            .collect()
    }

    /// To the whole process group, as a terminal does.
    fn signal(&self, name: &str) {
        output("sh", &["-c", &format!("kill -s {name} -- -{}", self.child.id())]);
    }

    fn end(&mut self) -> (Option<i32>, String) {
        let mut said = String::new();
        self.stderr.read_to_string(&mut said).unwrap();
        (self.child.wait().unwrap().code(), said)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn a_killed_emulator_is_exit_4_and_nothing_stays() {
    let mut running = Running::start();
    let container = running.containers().remove(0);
    assert!(output("docker", &["port", &container]).lines().all(|line| line.contains("-> 127.0.0.1:")));
    output("docker", &["kill", &container]);
    let (code, said) = running.end();
    assert_eq!(code, Some(4), "{said}");
    assert!(said.contains("ended in mid-run") || said.contains("does not answer"), "{said}");
    assert_eq!(running.left_behind(), [""; 0]);
}

#[test]
fn nothing_stays_after_ctrl_c() {
    let mut running = Running::start();
    running.signal("INT");
    assert_eq!(running.end().0, Some(130));
    assert_eq!(running.left_behind(), [""; 0]);
}

#[test]
fn nothing_stays_after_the_run_is_killed() {
    let mut running = Running::start();
    running.signal("KILL");
    assert_eq!(running.end().0, None);
    for _ in 0..600 {
        if running.left_behind().is_empty() {
            break;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(running.left_behind(), [""; 0]);
}

#[test]
fn a_missing_program_is_exit_4_with_what_to_install() {
    let empty = Project::new(&[]);
    for (backend, advice) in [("apiserver", "install etcd"), ("kind", "`kind` is not on the PATH")] {
        let mut run = command(empty.path());
        run.args(["run", "--kubernetes", backend]).env("PATH", empty.path());
        finish(run.env_remove("KUBEBUILDER_ASSETS").env_remove("SEATRIAL_KIND"), "").exits(4).says(advice);
    }
}

#[test]
fn a_missing_engine_is_exit_4() {
    let empty = Project::new(&[]);
    let socket = format!("unix://{}/docker.sock", empty.path().display());
    finish(command(empty.path()).args(["run", "--aws", "moto"]).env("DOCKER_HOST", socket), "")
        .exits(4)
        .says("install and start Docker Engine");
}

#[test]
fn a_missing_image_is_exit_4() {
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let image = format!("{}/moto:none", registry.local_addr().unwrap());
    // It hangs up on everyone.
    std::thread::spawn(move || registry.incoming().for_each(drop));
    let empty = Project::new(&[]);
    finish(command(empty.path()).args(["run", "--aws", "moto"]).env("SEATRIAL_MOTO_IMAGE", &image), "")
        .exits(4)
        .says(&format!("the image `{image}` is not here"));
}

#[test]
fn a_kind_cluster_that_fails_to_start_is_still_deleted() {
    let project =
        Project::new(&[("kind", "#!/bin/sh\necho \"$1 $2 $3 $4 $5\" >>\"$0.log\"\necho no nodes >&2\nexit 1\n")]);
    let kind = project.path().join("kind");
    std::fs::set_permissions(&kind, PermissionsExt::from_mode(0o755)).unwrap();
    let mut run = command(project.path());
    finish(run.args(["run", "--kubernetes", "kind"]).env("SEATRIAL_KIND", &kind), "").exits(4).says("no nodes");
    let log = project.read("kind.log");
    let created = log.lines().next().unwrap().strip_prefix("create cluster --name ").unwrap();
    assert!(created.ends_with("--kubeconfig"), "{log}");
    assert_eq!(log.lines().nth(1), Some(format!("delete cluster --name {created}").as_str()));
}

#[test]
fn an_unknown_back_end_is_bad_usage() {
    let empty = Project::new(&[]);
    empty.seatrial(&["run", "--aws", "mota"]).exits(2).says("choose `embedded`, `localstack`, `moto` or a URL");
    empty.seatrial(&["run", "--kubernetes", "kubeconfig:"]).exits(2).says("`kubeconfig:PATH`");
}
