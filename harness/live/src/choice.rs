//! The back ends, by the names that users give them.

use std::path::PathBuf;
use std::str::FromStr;

use crate::Endpoint;

/// What serves the AWS ports.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum AwsBackend {
    Embedded,
    Moto,
    LocalStack,
    /// An emulator that the user started.
    Url(Box<Endpoint>),
}

impl FromStr for AwsBackend {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "embedded" => Ok(Self::Embedded),
            "moto" => Ok(Self::Moto),
            "localstack" => Ok(Self::LocalStack),
            url if url.contains("://") => {
                Endpoint::new(url).map(|endpoint| Self::Url(endpoint.into())).map_err(|error| error.to_string())
            }
            _ => Err(format!("`{name}` is not an AWS back end: choose `embedded`, `localstack`, `moto` or a URL")),
        }
    }
}

/// What serves the cluster port.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum KubernetesBackend {
    Embedded,
    /// With a version such as `1.31`, no other will do.
    ApiServer(Option<String>),
    Kind,
    /// A cluster that others use too.
    Kubeconfig(PathBuf),
}

impl FromStr for KubernetesBackend {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_version = |text: &&str| text.strip_prefix("1.").is_some_and(|minor| minor.parse::<u8>().is_ok());
        if let Some(version) = name.strip_prefix("apiserver@").filter(is_version) {
            return Ok(Self::ApiServer(Some(version.into())));
        }
        if let Some(path) = name.strip_prefix("kubeconfig:").filter(|path| !path.is_empty()) {
            // A shell leaves a tilde alone after the colon.
            let in_home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
            return Ok(Self::Kubeconfig(in_home.unwrap_or_else(|| path.into())));
        }
        match name {
            "embedded" => Ok(Self::Embedded),
            "apiserver" => Ok(Self::ApiServer(None)),
            "kind" => Ok(Self::Kind),
            _ => Err(format!(
                "`{name}` is not a Kubernetes back end: choose `embedded`, `apiserver`, `apiserver@1.MINOR`, `kind` or \
                 `kubeconfig:PATH`"
            )),
        }
    }
}
