//! Helm releases. The provider before 1.0 has two identities: its own installs Tiller, and Tiller's installs charts.

use seatrial_rbac::{Request, User};
use seatrial_report::{Finding, Severity};
use seatrial_source::Node;
use seatrial_terraform::{Resource, Value};

use super::cluster::Reading;
use super::cluster::argument_span;
use super::server::{Server, Trouble};
use super::simulation::{Client, Simulated, Stage};

const TILLER_ARGUMENTS: [&str; 4] = ["service_account", "install_tiller", "tiller_image", "init_helm_home"];

impl<'a> Stage<'a> {
    /// What goes wrong for the provider's own identity. What goes wrong for Tiller is reported here.
    pub(super) fn simulate_helm(
        &self,
        client: &Client<'a>,
        user: &User,
        reading: Option<&Reading>,
        server: &Server,
        simulated: &mut Simulated,
    ) -> Vec<(&'a Resource, Trouble)> {
        let releases: Vec<_> =
            client.works.iter().filter(|work| work.manifest.is_none()).map(|work| work.resource).collect();
        let Some(&first) = releases.first() else { return Vec::new() };
        let argument = |name| client.provider.and_then(|provider| provider.body.get(name));
        let has_tiller = self.configuration.provider_versions("helm").before(1, 0).unwrap_or_else(|| {
            TILLER_ARGUMENTS.into_iter().any(|name| argument(name).is_some()) || reading.is_some_and(|it| it.is_early)
        });
        if !has_tiller {
            return releases
                .into_iter()
                .filter_map(|release| Some((release, install(release, user, server).err()?)))
                .collect();
        }
        let names = text(argument("namespace"), "kube-system").and_then(|namespace| {
            let install = argument("install_tiller").and_then(Value::as_bool) != Some(false);
            reach_tiller(namespace, install, user, server)?;
            if !install {
                let reason = "Tiller is installed elsewhere, with a ServiceAccount that the files do not show";
                return Err(Trouble::Unknown(reason.into(), client.span().clone()));
            }
            Ok((namespace, text(argument("service_account"), "default")?))
        });
        let (namespace, name) = match names {
            Ok(names) => names,
            Err(Trouble::Unknown(..)) if reading.is_some_and(|it| !it.cluster.rbac) => return Vec::new(),
            Err(trouble) => return vec![(first, trouble)],
        };
        let tiller = User::service_account(namespace, name);
        simulated.rows.push(["Tiller".into(), self.cluster_name(), "its ServiceAccount".into(), tiller.name.clone()]);
        let place = client.provider.filter(|_| name != "default").map(|it| argument_span(&it.body, "service_account"));
        let place = place.as_ref().unwrap_or(client.span());
        // Tiller keeps its record of releases in ConfigMaps.
        let storage =
            |verb| server.request(&tiller, &Request::resource(verb, "", "configmaps").in_namespace(namespace));
        match ["list", "create", "update"].into_iter().try_for_each(storage) {
            Err(Trouble::Refused(words, _)) if first.doubt.is_none() => {
                let finding =
                    Finding::new("aks-tiller-forbidden", Severity::Error, format!("Tiller is refused: {words}"));
                let finding = finding.at(place, "").related(&first.span, "Tiller installs this").object(client.name());
                simulated.findings.push(self.mend_tiller(finding, namespace, name));
            }
            Err(trouble) => simulated.findings.push(self.report(first, trouble, &tiller, server)),
            Ok(()) => {
                let unknown = |release: &Resource| server.anything(&tiller, &chart(release)).err();
                let troubles = releases.into_iter().filter_map(|release| Some((release, unknown(release)?)));
                simulated
                    .findings
                    .extend(troubles.map(|(release, trouble)| self.report(release, trouble, &tiller, server)));
                if name != "default" && !self.has_service_account(namespace, name) {
                    let message = format!(
                        "cannot tell whether Tiller starts: no file creates the ServiceAccount `{namespace}/{name}`"
                    );
                    let finding = Finding::new("aks-unknown-request", Severity::Unknown, message).at(place, "");
                    simulated
                        .findings
                        .push(finding.object(client.name()).help("add a `kubernetes_service_account` for it"));
                }
            }
        }
        Vec::new()
    }

    fn mend_tiller(&self, finding: Finding, namespace: &str, name: &str) -> Finding {
        if name != "default" {
            return finding.help(format!("bind the ServiceAccount `{namespace}/{name}` to `cluster-admin`"));
        }
        let finding = finding
            .note("the provider's credential only installs Tiller, which then runs as the ServiceAccount `default`");
        let help = match self.has_service_account(namespace, "tiller") {
            true => "name Tiller's own ServiceAccount in the `helm` provider".into(),
            false => format!(
                "create the ServiceAccount `{namespace}/tiller`, bind it to `cluster-admin`, and name it in the `helm` provider"
            ),
        };
        finding.help(help).fix("service_account = \"tiller\"")
    }

    fn has_service_account(&self, namespace: &str, name: &str) -> bool {
        let written = self.clients.iter().flat_map(|client| &client.works).filter_map(|work| work.manifest.as_ref());
        written.chain(self.existing.iter().copied()).any(|object| {
            let text = |path: &[&str]| object.at(path).and_then(Node::as_str);
            [text(&["kind"]), text(&["metadata", "namespace"]), text(&["metadata", "name"])]
                == ["ServiceAccount", namespace, name].map(Some)
        })
    }
}

fn text<'v>(value: Option<&'v Value>, default: &'v str) -> Result<&'v str, Trouble> {
    let Some(value) = value else { return Ok(default) };
    let why = || value.why_unknown().unwrap_or_else(|| "this is not a string".into());
    value.as_str().ok_or_else(|| Trouble::Unknown(why(), value.span().clone()))
}

fn chart(release: &Resource) -> Node {
    Node::unknown("the chart's objects are not known, and it is not a cluster administrator", release.span.clone())
}

/// The provider installs Tiller, and talks to it through a forwarded port.
fn reach_tiller(namespace: &str, install: bool, user: &User, server: &Server) -> Result<(), Trouble> {
    let installing =
        [("create", "extensions", "deployments"), ("create", "", "services")].into_iter().filter(|_| install);
    let mut requests = installing.chain([("list", "", "pods"), ("create", "", "pods/portforward")]);
    requests.try_for_each(|(verb, group, resource)| {
        server.request(user, &Request::resource(verb, group, resource).in_namespace(namespace))
    })
}

/// Helm 3 keeps its record of a release in Secrets, in the release's namespace.
pub(super) fn install(release: &Resource, user: &User, server: &Server) -> Result<(), Trouble> {
    let Err(unknown) = server.anything(user, &chart(release)) else { return Ok(()) };
    let namespace = text(release.body.get("namespace"), "default")?;
    let storage = |verb| server.request(user, &Request::resource(verb, "", "secrets").in_namespace(namespace));
    ["list", "create", "update"].into_iter().try_for_each(storage)?;
    Err(unknown)
}
