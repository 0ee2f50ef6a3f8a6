//! A kind cluster with a kubeconfig of its own.

use std::path::PathBuf;
use std::process::Stdio;

use tokio::process::Command;

use super::{Janitor, last_lines, on_path, private_folder, setting, write};
use crate::BackendError;
use crate::kubernetes::Api;
use crate::wait::PULL;

/// Creates it, and gives a client with a line on how to look at and remove it.
pub(crate) async fn start(janitor: &Janitor) -> Result<(Api, String), BackendError> {
    let kind = setting("SEATRIAL_KIND").map(PathBuf::from).or_else(|| on_path("kind")).ok_or_else(|| {
        BackendError::new(
            "`kind` is not on the PATH; install it (https://kind.sigs.k8s.io), or name it in SEATRIAL_KIND",
        )
    })?;
    let folder = private_folder("seatrial-kind-", janitor)?;
    let (name, config, kubeconfig) = (crate::unique_name("kind"), folder.join("kind.yaml"), folder.join("kubeconfig"));
    write(&config, include_str!("kind.yaml"))?;
    let cluster =
        ["cluster".as_ref(), "--name".as_ref(), name.as_ref(), "--kubeconfig".as_ref(), kubeconfig.as_os_str()];
    janitor.at_end([kind.as_os_str(), "delete".as_ref()].into_iter().chain(cluster))?;

    let mut create = Command::new(&kind);
    create.arg("create").args(cluster).arg("--config").arg(&config).stdin(Stdio::null()).kill_on_drop(true);
    // Without a setting, kind takes the image that its release pins by digest.
    create.args(setting("SEATRIAL_KIND_IMAGE").map(|image| format!("--image={image}")));
    let output = tokio::time::timeout(PULL, create.output())
        .await
        .map_err(|_| BackendError::new(format!("kind made no cluster in {} s", PULL.as_secs())))?
        .map_err(|error| BackendError::new(format!("cannot run `{}`: {error}", kind.display())))?;
    if !output.status.success() {
        return Err(BackendError::new(format!(
            "kind could not create a cluster. It needs a container engine that runs privileged containers, and its \
             node image (SEATRIAL_KIND_IMAGE names another); `--kubernetes apiserver` needs neither. It said:{}",
            last_lines(&output.stderr)
        )));
    }
    let kept = format!(
        "kubeconfig {0}; remove with `{1} delete cluster --name {name} --kubeconfig {0}`",
        kubeconfig.display(),
        kind.display()
    );
    Ok((Api::from_kubeconfig(&kubeconfig).await?, kept))
}
