//! etcd, kube-apiserver and kube-controller-manager as processes on loopback.

use std::net::TcpListener;
use std::path::{Path, PathBuf};

use seatrial_provision::port::PortError;
use serde_json::json;

use super::{Janitor, on_path, private_folder, setting, write};
use crate::BackendError;
use crate::kubernetes::Api;
use crate::wait::{START, within};

/// Starts them, and gives a client with a line on how to look at and remove them.
pub(crate) async fn start(janitor: &Janitor, version: Option<&str>) -> Result<(Api, String), BackendError> {
    let program = |name| program(name, version);
    let (etcd, apiserver, manager) =
        (program("etcd")?, program("kube-apiserver")?, program("kube-controller-manager")?);
    let folder = private_folder("seatrial-apiserver-", janitor)?;
    let at = |name: &str| folder.join(name).display().to_string();
    let [client_port, peer_port, port] = free_ports()?;
    write_credentials(&folder, port)?;

    let (clients, peers) = (format!("http://127.0.0.1:{client_port}"), format!("http://127.0.0.1:{peer_port}"));
    let etcd_args = [
        format!("--data-dir={}", at("etcd")),
        format!("--listen-client-urls={clients}"),
        format!("--advertise-client-urls={clients}"),
        format!("--listen-peer-urls={peers}"),
        format!("--initial-advertise-peer-urls={peers}"),
        format!("--initial-cluster=default={peers}"),
        "--unsafe-no-fsync".into(),
    ];
    let apiserver_args = [
        format!("--etcd-servers={clients}"),
        format!("--secure-port={port}"),
        format!("--tls-cert-file={}", at("server.crt")),
        format!("--tls-private-key-file={}", at("server.key")),
        format!("--token-auth-file={}", at("tokens.csv")),
        format!("--service-account-key-file={}", at("accounts.pub")),
        format!("--service-account-signing-key-file={}", at("accounts.key")),
        "--service-account-issuer=https://kubernetes.default.svc.cluster.local".into(),
        "--service-cluster-ip-range=10.96.0.0/16".into(),
        "--authorization-mode=RBAC".into(),
        "--allow-privileged=true".into(),
        "--bind-address=127.0.0.1".into(),
        "--advertise-address=127.0.0.1".into(),
        // The reconciler would refuse a loopback address.
        "--endpoint-reconciler-type=none".into(),
    ];
    let manager_args = [
        format!("--kubeconfig={}", at("kubeconfig")),
        "--controllers=clusterrole-aggregation,serviceaccount,namespace,garbagecollector".into(),
        "--kube-api-qps=500".into(),
        "--kube-api-burst=500".into(),
        "--leader-elect=false".into(),
        "--secure-port=0".into(),
    ];

    let etcd = janitor.serve(&etcd, &etcd_args, &folder.join("etcd.log"))?;
    let apiserver = janitor.serve(&apiserver, &apiserver_args, &folder.join("kube-apiserver.log"))?;
    let api = Api::from_kubeconfig(&folder.join("kubeconfig")).await?;
    wait_for(janitor, &api, "kube-apiserver to be ready", "/readyz").await?;
    let found = api.version().await.map_err(BackendError::doing("start the API server"))?;
    if let Some(wanted) = version.filter(|wanted| !found.starts_with(&format!("v{wanted}."))) {
        let variable = assets_variable(wanted);
        return Err(BackendError::new(format!(
            "kube-apiserver is {found}; name a folder that has {wanted} in {variable}"
        )));
    }
    let manager = janitor.serve(&manager, &manager_args, &folder.join("kube-controller-manager.log"))?;
    let account = "/api/v1/namespaces/default/serviceaccounts/default";
    wait_for(janitor, &api, "kube-controller-manager to start", account).await?;
    let kept = format!(
        "kubeconfig {}; remove with `kill {manager} {apiserver} {etcd}; rm -r {}`",
        at("kubeconfig"),
        folder.display()
    );
    Ok((api, kept))
}

/// Until the path is served, or one of the servers ends.
async fn wait_for(janitor: &Janitor, api: &Api, what: &str, path: &str) -> Result<(), BackendError> {
    within(START, what, || async move {
        match janitor.casualty() {
            Some(casualty) => Err(PortError::Transport(casualty)),
            None => Ok(matches!(api.get(path).await, Ok(Some(_)))),
        }
    })
    .await
    .map_err(BackendError::doing("start the API server"))
}

/// Lets several versions be installed side by side.
fn assets_variable(version: &str) -> String {
    format!("KUBEBUILDER_ASSETS_{}", version.replace('.', "_"))
}

fn program(name: &str, version: Option<&str>) -> Result<PathBuf, BackendError> {
    let assets =
        version.and_then(|version| setting(&assets_variable(version))).or_else(|| setting("KUBEBUILDER_ASSETS"));
    let assets = assets.map(|folder| Path::new(&folder).join(name));
    assets.filter(|path| path.is_file()).or_else(|| on_path(name)).ok_or_else(|| {
        BackendError::new(format!(
            "`{name}` is neither in KUBEBUILDER_ASSETS nor on the PATH; install etcd, kube-apiserver and \
             kube-controller-manager (conda-forge has them as `etcd` and `kubernetes-server`)"
        ))
    })
}

fn free_ports() -> Result<[u16; 3], BackendError> {
    let ports = || {
        let bind = || TcpListener::bind("127.0.0.1:0");
        let (first, second, third) = (bind()?, bind()?, bind()?);
        std::io::Result::Ok([first.local_addr()?.port(), second.local_addr()?.port(), third.local_addr()?.port()])
    };
    ports().map_err(|error| BackendError::new(format!("no free port on loopback: {error}")))
}

fn write_credentials(folder: &Path, port: u16) -> Result<(), BackendError> {
    let failed = |error| BackendError::new(format!("cannot make the API server's keys: {error}"));
    let server = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).map_err(failed)?;
    let accounts = rcgen::KeyPair::generate().map_err(failed)?;
    let token = crate::random_hex::<24>();
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "seatrial",
        "contexts": [{ "name": "seatrial", "context": { "cluster": "seatrial", "user": "admin" } }],
        "clusters": [{ "name": "seatrial", "cluster": {
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority": folder.join("server.crt").display().to_string(),
        }}],
        "users": [{ "name": "admin", "user": { "token": token } }],
    });
    write(&folder.join("server.crt"), &server.cert.pem())?;
    write(&folder.join("server.key"), &server.signing_key.serialize_pem())?;
    write(&folder.join("accounts.pub"), &accounts.public_key_pem())?;
    write(&folder.join("accounts.key"), &accounts.serialize_pem())?;
    write(&folder.join("tokens.csv"), &format!("{token},admin,admin,system:masters\n"))?;
    write(&folder.join("kubeconfig"), &kubeconfig.to_string())
}
