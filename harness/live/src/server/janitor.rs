//! Removes what a run started, however the run ends.
//!
//! Each thing to remove has a shell that waits on a pipe from this process. The pipe closes when the run stops, and
//! also when it is killed and no destructor runs. The shells have their own process groups, so Ctrl-C passes them by.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use parking_lot::Mutex;
use tokio::process::{Child, Command};

use crate::BackendError;

/// Runs its arguments when the pipe closes.
const AT_END: &str = r#"trap '' INT TERM HUP; read -r _; exec "$@""#;

/// Runs its arguments until the pipe closes, and ends when they do.
const UNTIL_END: &str = r#"
exec 3<&0
"$@" 3<&- &
server=$!
{ read -r _ <&3; kill -9 "$server"; } 2>/dev/null &
reader=$!
wait "$server"
kill "$reader" 2>/dev/null
wait
"#;

struct Chore {
    shell: Child,
    /// For a server: its name and its log.
    server: Option<(String, PathBuf)>,
    /// Held apart from the shell, since asking a child for its status may close its input.
    pipe: Option<tokio::process::ChildStdin>,
}

pub(crate) struct Janitor {
    keep: bool,
    chores: Mutex<Vec<Chore>>,
}

impl Janitor {
    /// With `keep`, it removes nothing.
    pub(crate) fn new(keep: bool) -> Self {
        Self { keep, chores: Mutex::default() }
    }

    /// Runs a command when the run ends.
    pub(super) fn at_end<'a>(&self, command: impl IntoIterator<Item = &'a OsStr>) -> Result<(), BackendError> {
        if self.keep {
            return Ok(());
        }
        self.start(shell(AT_END).args(command).stdout(Stdio::null()).stderr(Stdio::null()), None).map(drop)
    }

    /// Starts a server that lives as long as the run, and gives the id of its process group.
    pub(super) fn serve(&self, program: &Path, args: &[String], log: &Path) -> Result<u32, BackendError> {
        let open =
            || File::options().create(true).append(true).open(log).map_err(|error| super::cannot_write(log, &error));
        let mut command = shell(if self.keep { r#"exec "$@""# } else { UNTIL_END });
        // The servers read settings from the environment too, such as ETCD_DATA_DIR.
        command.env_clear().arg(program).args(args).stdout(open()?).stderr(open()?);
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.start(&mut command, Some((name, log.to_owned())))
    }

    fn start(&self, command: &mut Command, server: Option<(String, PathBuf)>) -> Result<u32, BackendError> {
        let mut shell = command.spawn().map_err(|error| BackendError::new(format!("cannot run /bin/sh: {error}")))?;
        let id = shell.id().unwrap_or_default();
        self.chores.lock().push(Chore { pipe: shell.stdin.take(), shell, server });
        Ok(id)
    }

    /// Says which server has ended, if one has, with the end of its log.
    pub(crate) fn casualty(&self) -> Option<String> {
        self.chores.lock().iter_mut().find_map(|chore| {
            let (name, log) = chore.server.as_ref()?;
            chore.shell.try_wait().ok()??;
            Some(format!("{name} ended:{}", super::last_lines(&std::fs::read(log).unwrap_or_default())))
        })
    }

    /// Does every chore, last first, and waits for each.
    pub(crate) async fn sweep(&self) {
        let chores = std::mem::take(&mut *self.chores.lock());
        for Chore { mut shell, pipe, .. } in chores.into_iter().rev().filter(|_| !self.keep) {
            drop(pipe);
            let _ = tokio::time::timeout(crate::wait::ANSWER, shell.wait()).await;
        }
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "seatrial"]).stdin(Stdio::piped());
    #[cfg(unix)]
    command.process_group(0);
    command
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wait::until;

    #[tokio::test]
    async fn chores_are_done_at_the_end_even_without_a_sweep() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let janitor = Janitor::new(false);
        janitor.at_end(["rm".as_ref(), file.path().as_os_str()]).unwrap();
        assert!(file.path().exists());
        drop(janitor);
        until("the file to go", || async { Ok(!file.path().exists()) }).await.unwrap();
    }

    #[tokio::test]
    async fn a_server_that_ends_is_named_with_its_last_words() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let janitor = Janitor::new(false);
        janitor.serve(Path::new("/bin/sh"), &["-c".into(), "echo port in use".into()], log.path()).unwrap();
        until("it to end", || async { Ok(janitor.casualty().is_some()) }).await.unwrap();
        assert_eq!(janitor.casualty().unwrap(), "sh ended:\n  port in use");
    }
}
