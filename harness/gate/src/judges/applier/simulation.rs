//! Simulates the `kubernetes_*` and `helm_release` resources against one cluster, each as its provider's identity.

use std::collections::HashMap;

use seatrial_rbac::aks::{Config, Directory};
use seatrial_rbac::{GROUP, Request, User, Version, Write};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Node, Span};
use seatrial_terraform::{Configuration, Provider, Resource};

use super::assignments;
use super::cluster::{Declared, Reading};
use super::credential::{Credential, Settings};
use super::server::{Server, Trouble};
use crate::options::CheckOptions;

/// Roles and bindings are tried again this many times, since one may be what allows another.
const ROUNDS: usize = 8;

/// A resource that talks to a cluster.
pub(super) struct Work<'a> {
    pub resource: &'a Resource,
    /// `None` for a Helm release.
    pub manifest: Option<Node>,
}

/// A provider, with the resources that use it.
pub(super) struct Client<'a> {
    pub provider: Option<&'a Provider>,
    pub settings: Settings<'a>,
    pub works: Vec<&'a Work<'a>>,
}

/// One cluster, and all that one root module does to it.
pub(super) struct Stage<'a> {
    pub configuration: &'a Configuration,
    /// What the providers read their settings from. `None` if the files do not lead to a cluster.
    pub target: Option<&'a Resource>,
    pub cluster: Option<&'a Declared<'a>>,
    pub clients: Vec<Client<'a>>,
    /// Objects that are taken to be in the cluster already.
    pub existing: Vec<&'a Node>,
    pub options: &'a CheckOptions,
    pub version: Version,
}

#[derive(Default)]
pub(super) struct Simulated {
    pub findings: Vec<Finding>,
    /// Provider, cluster, credential and identity.
    pub rows: Vec<[String; 4]>,
}

impl<'a> Work<'a> {
    pub(super) fn new(resource: &'a Resource) -> Option<Self> {
        let manifest = resource.manifest();
        (manifest.is_some() || (resource.kind == "helm_release" && !resource.is_data))
            .then_some(Self { resource, manifest })
    }

    fn grants(&self) -> Option<&Node> {
        let is_rbac =
            |object: &&Node| object.get("apiVersion").and_then(Node::as_str).is_some_and(|it| it.starts_with(GROUP));
        self.manifest.as_ref().filter(is_rbac).filter(|_| !self.resource.is_data)
    }

    pub(super) fn how(&self) -> Write {
        if self.resource.kind == "kubernetes_manifest" { Write::ApplyNew } else { Write::Create }
    }

    /// Writes its object, unless it is a data source or that is `written` already, and reads it back.
    pub(super) fn apply(
        &self,
        server: &mut Server,
        user: &User,
        object: &Node,
        written: Option<Result<(), Trouble>>,
    ) -> Result<(), Trouble> {
        match written {
            Some(written) => written?,
            None if self.resource.is_data => {}
            None => server.write(user, object, self.how())?,
        }
        server.read(user, object)
    }
}

impl<'a> Client<'a> {
    pub(super) fn gather(works: &'a [Work<'a>]) -> Vec<Self> {
        let (mut clients, mut positions) = (Vec::new(), HashMap::new());
        for work in works {
            let (provider, is_helm) = (work.resource.provider.as_deref(), work.manifest.is_none());
            let position = *positions.entry((provider.map(std::ptr::from_ref), is_helm)).or_insert(clients.len());
            if position == clients.len() {
                clients.push(Self { provider, settings: Settings::of(provider, is_helm), works: Vec::new() });
            }
            clients[position].works.push(work);
        }
        clients
    }

    pub(super) fn name(&self) -> String {
        let implied = || self.works[0].resource.kind.split('_').next().unwrap_or_default();
        format!("provider {}", self.provider.map_or_else(implied, |provider| &provider.name))
    }

    /// Its block, or else its first resource.
    pub(super) fn span(&self) -> &'a Span {
        self.provider.map_or(&self.works[0].resource.span, |provider| &provider.span)
    }
}

impl Stage<'_> {
    pub(super) fn simulate(&self, reading: Option<&Reading>) -> Simulated {
        let mut simulated = Simulated::default();
        let azure = self.cluster.zip(self.target).filter(|_| reading.is_some_and(Reading::has_azure_rbac));
        let assignments = azure.map(|(declared, target)| assignments::gather(self.configuration, declared, target));
        let mut server = Server::start(self.version, self.cluster, reading, &self.existing, assignments);
        let mut actors = Vec::new();
        for client in &self.clients {
            let credential = client.settings.credential(self.configuration, self.target.zip(reading));
            let identity = self.identify(client, &credential, reading);
            let acts_as = match &identity {
                Ok(user) if user.is_master() => format!("{} (system:masters)", user.name),
                Ok(user) => user.name.clone(),
                Err(finding) if finding.severity == Severity::Unknown => "unknown".into(),
                Err(_) => "nobody".into(),
            };
            simulated.rows.push([client.name(), self.cluster_name(), credential.describe(), acts_as]);
            match identity {
                Ok(user) => actors.push((client, credential, user)),
                Err(finding) if simulated.findings.contains(&finding) => {}
                Err(finding) => simulated.findings.push(*finding),
            }
        }
        let mut granted = grant(&mut server, actors.iter().map(|(client, _, user)| (*client, user)));
        for (client, credential, user) in &actors {
            let mut troubles = Vec::new();
            for work in &client.works {
                let outcome = match (&work.manifest, granted.remove(work.resource.address.as_str())) {
                    (None, _) => continue,
                    (Some(object), written) => work.apply(&mut server, user, object, written),
                };
                troubles.extend(outcome.err().map(|trouble| (work.resource, trouble)));
            }
            troubles.extend(self.simulate_helm(client, user, reading, &server, &mut simulated));
            if *user == User::anonymous() {
                simulated.findings.extend(self.anonymous(client, credential, reading, &troubles));
            } else {
                simulated
                    .findings
                    .extend(troubles.into_iter().map(|(resource, it)| self.report(resource, it, user, &server)));
                simulated.findings.extend(self.remarks(client, credential, reading));
            }
        }
        simulated
    }

    pub(super) fn cluster_name(&self) -> String {
        self.cluster.map_or("unknown", |cluster| &cluster.resource.address).to_owned()
    }

    /// One finding for the provider, since every one of its resources fails for the one cause.
    fn anonymous(
        &self,
        client: &Client,
        credential: &Credential,
        reading: Option<&Reading>,
        troubles: &[(&Resource, Trouble)],
    ) -> Option<Finding> {
        let refused = troubles.iter().find(|(_, trouble)| matches!(trouble, Trouble::Refused(..)));
        let (resource, trouble) = refused.or(troubles.first())?;
        let words = if let Trouble::Refused(words, _) = trouble { format!(": {words}") } else { String::new() };
        let message = format!("this provider sends no credential, so it acts as `system:anonymous`{words}");
        let finding =
            self.about_credential(client, Finding::new("aks-anonymous", Severity::Error, message)).key("anonymous");
        Some(self.mend_missing_credential(
            finding.related(&resource.span, "refused first"),
            client,
            credential,
            reading,
        ))
    }

    pub(super) fn report(&self, resource: &Resource, trouble: Trouble, user: &User, server: &Server) -> Finding {
        let finding = match (trouble, resource.doubt.as_ref().map(|doubt| &doubt.reason)) {
            (Trouble::Refused(words, request), None) => {
                let finding = Finding::new("aks-forbidden", Severity::Error, words).at(&resource.span, "");
                match request {
                    Some(request) => self.mend(finding, &request, user, server),
                    None => finding.help("a role can be written or bound only by one who holds its rights"),
                }
            }
            (Trouble::Refused(words, _), Some(why)) => {
                let message = format!("cannot tell whether this resource exists, and it would be refused: {words}");
                Finding::new("aks-unknown-request", Severity::Unknown, message).at(&resource.span, "").note(&**why)
            }
            (Trouble::Unknown(why, span), _) => {
                let message = format!("cannot tell whether `{}` may apply this: {why}", user.name);
                let finding = Finding::new("aks-unknown-request", Severity::Unknown, message).at(&resource.span, "");
                if span == resource.span { finding } else { finding.related(&span, "not known") }
            }
        };
        finding.object(&resource.address)
    }

    fn mend(&self, mut finding: Finding, request: &Request, user: &User, server: &Server) -> Finding {
        finding = finding.key(format!("{} {}", request.verb, request.target()));
        if let Some((grant, why)) = server.authorizer.explain(user, request).nearest
            && let Some(span) = grant.rule_span()
        {
            finding = finding.related(span, why);
        }
        finding = self
            .lost_groups(user)
            .filter(|_| user.as_service_account().is_none())
            .into_iter()
            .fold(finding, Finding::note);
        let place = match request.namespace.as_str() {
            "" => "across the cluster".into(),
            namespace => format!("in `{namespace}`"),
        };
        let grant = format!("a role that may `{}` `{}` {place}", request.verb, request.target());
        finding.note("only the grants in these files are counted").help(match server.has_azure_rbac() {
            true => format!("give `{}` an `azurerm_role_assignment`, or a binding, with {grant}", user.name),
            false => format!("bind `{}` to {grant}, through a provider that is already allowed to", user.name),
        })
    }

    /// What works, but is worth knowing.
    fn remarks(&self, client: &Client, credential: &Credential, reading: Option<&Reading>) -> Vec<Finding> {
        let mut findings = Vec::new();
        let is_joined = reading.is_some_and(|reading| reading.cluster.directory != Directory::None);
        if is_joined && matches!(credential, Credential::Certificate(Config::Admin)) {
            let message =
                "this provider uses the administrator's certificate, which bypasses Azure AD and every binding";
            findings.push(self.about_credential(client, Finding::new("aks-admin-credential", Severity::Note, message)));
        }
        let is_made_here =
            self.cluster.is_some_and(|it| !it.resource.is_data && std::ptr::eq(it.configuration, self.configuration));
        let planned =
            client.works.iter().find(|work| work.resource.kind == "kubernetes_manifest").filter(|_| is_made_here);
        findings.extend(planned.map(|work| {
            let message =
                "`kubernetes_manifest` needs the API during the plan, and until the cluster exists its host is unknown";
            Finding::new("aks-unknown-at-plan", Severity::Warning, message)
                .at(&work.resource.span, "")
                .object(client.name())
                .note("the first plan fails, and so does one that replaces the cluster")
                .help("create the cluster in a root module of its own")
        }));
        findings
    }
}

/// Writes the roles and bindings first, in whatever order works.
pub(super) fn grant<'a>(
    server: &mut Server,
    actors: impl Iterator<Item = (&'a Client<'a>, &'a User)>,
) -> HashMap<&'a str, Result<(), Trouble>> {
    let grants = |(client, user): (&'a Client, &'a User)| {
        client.works.iter().filter_map(move |work| Some((*work, work.grants()?, user)))
    };
    let (mut pending, mut outcomes): (Vec<_>, _) = (actors.flat_map(grants).collect(), HashMap::new());
    for _ in 0..ROUNDS {
        let before = pending.len();
        pending.retain(|(work, object, user)| {
            let outcome = server.write(user, object, work.how());
            let is_refused = matches!(outcome, Err(Trouble::Refused(..)));
            outcomes.insert(work.resource.address.as_str(), outcome);
            is_refused
        });
        if pending.len() == before {
            break;
        }
    }
    outcomes
}
