//! From a credential to a user, or to the finding that says why there is none.

use seatrial_rbac::aks::{self, Caller, Cluster, Config, Directory, Unauthenticated};
use seatrial_rbac::{Refusal, User};
use seatrial_report::{Finding, Severity};

use super::cluster::Reading;
use super::credential::{Credential, Fault};
use super::simulation::{Client, Stage};

const KUBELOGIN: &str = r#"exec {
  api_version = "client.authentication.k8s.io/v1beta1"
  command     = "kubelogin"
  args        = ["get-token", "--login", "azurecli", "--server-id", "6dae42f8-4368-4678-94ff-3960e28e3630"]
}"#;
const CREDENTIAL: [&str; 6] = ["client_certificate", "token", "exec", "password", "config_path", "host"];

impl Credential {
    /// For the table.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Certificate(config) => format!("the certificate in {}", config.as_str()),
            Self::Nothing { .. } | Self::Broken(..) => "none".into(),
            Self::Kubelogin { .. } => "kubelogin".into(),
            Self::Other(what) => what.replace('`', ""),
        }
    }
}

impl Stage<'_> {
    pub(super) fn identify(
        &self,
        client: &Client,
        credential: &Credential,
        reading: Option<&Reading>,
    ) -> Result<User, Box<Finding>> {
        let finding =
            |rule, severity, message: String| self.about_credential(client, Finding::new(rule, severity, message));
        if let Some(refused) = reading.and_then(|reading| self.data_source_refusal(reading)) {
            return Err(Box::new(refused));
        }
        let given = self.options.as_user.as_deref();
        let cluster = reading.map(|reading| &reading.cluster);
        let authenticated = match (credential, cluster) {
            (Credential::Broken(fault, span), _) => {
                return Err(Box::new(self.broken(fault, reading).at(span, "").object(client.name())));
            }
            (Credential::Certificate(_), _) => return Ok(Cluster::administrator()),
            (Credential::Nothing { .. }, Some(cluster)) => cluster.without_credential(),
            (Credential::Kubelogin { is_service_principal }, Some(cluster)) => cluster.with_token(&Caller {
                name: given.unwrap_or_default().into(),
                groups: self.options.as_groups.clone(),
                is_service_principal: *is_service_principal,
            }),
            _ => Ok(User::authenticated(given.unwrap_or_default(), &self.options.as_groups)),
        };
        let (cause, help) = match authenticated {
            Ok(user) if !user.name.is_empty() => return Ok(user),
            Ok(_) => {
                let what = match credential {
                    Credential::Kubelogin { .. } => "only Azure knows whom kubelogin signs in".into(),
                    Credential::Other(what) => format!("it uses {what}"),
                    _ => "its settings do not lead to a cluster in these files".into(),
                };
                let unknown = finding(
                    "aks-unknown-identity",
                    Severity::Unknown,
                    format!("cannot tell who this provider is: {what}"),
                );
                return Err(Box::new(unknown.help(
                    "give the user principal name, or a service principal's object id, with `--as`, and each group's object id with `--as-group`",
                )));
            }
            Err(Unauthenticated::NoCredential) => {
                let message = format!("this provider sends no credential: 401 {}", Refusal::unauthorized().message);
                let refused = finding("aks-unauthorized", Severity::Error, message);
                return Err(Box::new(self.mend_missing_credential(refused, client, credential, reading)));
            }
            Err(Unauthenticated::NoDirectory) => (
                "the cluster is not joined to Azure AD, so it takes no token of kubelogin's",
                "use the certificate in `kube_config`",
            ),
            Err(Unauthenticated::ServicePrincipalOnLegacy) => (
                "legacy Azure AD does not support service principals",
                "move to managed Azure AD, or use `kube_admin_config`",
            ),
            Err(Unauthenticated::Overage) => (
                "Overage claim (users with more than 200 group membership) for SPN is currently not supported.",
                "use a service principal that is in at most 200 groups",
            ),
        };
        Err(Box::new(
            finding("aks-unauthorized", Severity::Error, format!("this provider is not authenticated: {cause}"))
                .help(help),
        ))
    }

    pub(super) fn about_credential(&self, client: &Client, finding: Finding) -> Finding {
        finding
            .at(&client.settings.span(&CREDENTIAL).unwrap_or_else(|| client.span().clone()), "")
            .object(client.name())
    }

    /// Says why nothing is sent, and what to send.
    pub(super) fn mend_missing_credential(
        &self,
        mut finding: Finding,
        client: &Client,
        credential: &Credential,
        reading: Option<&Reading>,
    ) -> Finding {
        let (Some(reading), Some(declared)) = (reading, self.cluster) else { return finding };
        if let Some(block) =
            declared.directory_block().filter(|_| matches!(credential, Credential::Nothing { reads_kube_config: true }))
        {
            finding = finding.related(&block.span().first_line(), "the cluster is joined to Azure AD");
            finding =
                finding.note("with Azure AD, the certificate, key and password in `kube_config` are empty strings");
        }
        if client.settings.get("password").is_some() {
            finding =
                finding.note("`username` and `password` are basic authentication, which the server does not take");
        }
        self.suggest(finding, reading)
    }

    /// The credential that works on this cluster.
    fn suggest(&self, finding: Finding, reading: &Reading) -> Finding {
        let config = match reading.cluster.directory {
            Directory::None => Config::User,
            _ if reading.cluster.local_accounts => Config::Admin,
            _ => {
                return finding
                    .help("take the host and CA from `kube_config`, and sign in with kubelogin")
                    .fix(KUBELOGIN);
            }
        };
        let help = format!("read the certificate and key from `{}`", config.as_str());
        let Some(cluster) = self.target.filter(|cluster| !cluster.address.starts_with("module.")) else {
            return finding.help(help);
        };
        let line = |field: &str| match reading.is_early {
            true => format!("{field:18} = \"${{base64decode({}.{}.0.{field})}}\"", cluster.address, config.as_str()),
            false => format!("{field:18} = base64decode({}.{}[0].{field})", cluster.address, config.as_str()),
        };
        finding.help(help).fix(["client_certificate", "client_key"].map(line).join("\n"))
    }

    fn broken(&self, fault: &Fault, reading: Option<&Reading>) -> Finding {
        let error = |rule, message: String| Finding::new(rule, Severity::Error, message);
        let finding = match fault {
            Fault::EmptyList(config) => {
                let message = format!("Invalid index: `{}` is empty list of object", config.as_str());
                error("aks-empty-config", message).note(
                    match (config, reading.map(|reading| reading.cluster.directory)) {
                        (Config::User, _) => {
                            "azurerm before 3.21 cannot read it from Kubernetes 1.24 or later; upgrade the provider"
                        }
                        (Config::Admin, Some(Directory::None)) => "only a cluster that is joined to Azure AD has one",
                        (Config::Admin, _) => "`local_account_disabled` leaves the cluster without one",
                    },
                )
            }
            Fault::Encoded(name) => {
                let message = format!("`{name}` is given in base64, and the provider takes PEM");
                return error("aks-bad-credential", message).help("wrap it in `base64decode`");
            }
            Fault::Subcommand(other) => {
                let message =
                    format!("`kubelogin {other}` prints no credential, so it cannot serve as an `exec` plugin");
                return error("aks-bad-credential", message).help("run `kubelogin get-token`").fix(KUBELOGIN);
            }
            Fault::Unpaired => {
                error("aks-bad-credential", "the client certificate and its key do not belong together".into())
            }
            Fault::Foreign(other) => {
                error("aks-bad-credential", format!("the client certificate is of another cluster, `{other}`"))
            }
        };
        match reading {
            Some(reading) => self.suggest(finding, reading),
            None => finding,
        }
    }

    /// Before 2.76 the data source asks for the administrator's kubeconfig, whether or not anything reads it.
    fn data_source_refusal(&self, reading: &Reading) -> Option<Finding> {
        let is_old = self.configuration.provider_versions("azurerm").before(2, 76) == Some(true);
        let source = self.target.filter(|target| target.is_data && is_old && !reading.cluster.local_accounts)?;
        let message = "Azure refuses the data source: Getting static credential isn't allowed because this cluster is set to disable local accounts.";
        let finding = Finding::new("aks-static-credential", Severity::Error, message).at(&source.span, "");
        Some(finding.object(&source.address).help("upgrade azurerm to 2.76 or later"))
    }

    /// Why a token lacks groups that were given.
    pub(super) fn lost_groups(&self, user: &User) -> Option<String> {
        let lost = self.options.as_groups.iter().find(|group| !user.groups.contains(group))?;
        Some(match aks::is_object_id(lost) {
            true => "the token has no groups: the server application does not set `groupMembershipClaims`".into(),
            false => format!("the token does not hold `{lost}`: groups are in it by object id, not by name"),
        })
    }
}
