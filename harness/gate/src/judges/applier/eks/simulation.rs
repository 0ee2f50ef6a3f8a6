//! Simulates one provider's resources against an EKS cluster.

use std::path::Path;

use seatrial_inputs::{Inputs, digest_of_all};
use seatrial_rbac::eks::arn;
use seatrial_rbac::{Decision, Mapping, User, Version};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Digest, Node};
use seatrial_terraform::{Configuration, Resource, Value};

use super::super::helm::install;
use super::super::server::{Server, Trouble};
use super::super::simulation::{Client, Simulated, grant};
use super::identity::{self, Identity};
use super::token::{self, Token};
use crate::identities::{Cluster, applier};
use crate::options::CheckOptions;

const CREDENTIAL: [&str; 3] = ["token", "exec", "host"];

/// One root module, and the clusters of its environment.
pub(in crate::judges::applier) struct Stage<'a> {
    pub inputs: &'a Inputs,
    pub configuration: &'a Configuration,
    pub place: &'a Path,
    pub clusters: &'a [Cluster<'a>],
    pub options: &'a CheckOptions,
    pub version: Version,
}

impl<'a> Stage<'a> {
    /// `None` for a provider that does not point at EKS.
    pub(in crate::judges::applier) fn simulate(&self, client: &Client) -> Option<Simulated> {
        let token = token::token(client.settings, self.configuration);
        let copies = self.cluster(client, &token)?;
        let title = copies.first().and_then(|it| it.item).map_or("unknown", |item| &item.name);
        let credential = match &token {
            Token::Signed { by, .. } | Token::Other(by) => by,
            Token::Missing => "none",
        };
        let (acts_as, findings) = match self.sign_in(client, &token, &copies) {
            Ok((user, mappings)) => (user.name.clone(), self.apply(client, &user, &mappings, &copies)),
            Err(finding) => {
                (if finding.severity == Severity::Error { "nobody" } else { "unknown" }.to_owned(), vec![*finding])
            }
        };
        // A doubt stands as long as the provider, who is let in, and the resource that it is about do.
        let provider = client.provider.map(|provider| provider.body.to_node().digest());
        let basis = digest_of_all(copies.iter().map(|it| it.digest()).chain(provider));
        let findings = findings.into_iter().map(|finding| {
            let own = client.works.iter().find(|work| Some(&work.resource.address) == finding.object.as_ref());
            finding
                .about(digest_of_all(own.map(|work| work.resource.body.to_node().digest()).into_iter().chain([basis])))
        });
        Some(Simulated {
            findings: findings.collect(),
            rows: vec![[client.name(), title.into(), credential.into(), acts_as]],
        })
    }

    /// The copies of the cluster, which are none if the files know nothing of it.
    fn cluster(&self, client: &Client, token: &Token) -> Option<Vec<&'a Cluster<'a>>> {
        let those = |is_it: &dyn Fn(&Cluster) -> bool| {
            Vec::from_iter(self.clusters.iter().filter(|it| it.is_eks() && is_it(it)))
        };
        let host = token::host(client.settings, self.configuration);
        let made = host.as_ref().map(|host| {
            those(&|it| it.item.is_some_and(|item| item.name == host.address && *item.place == *self.place))
        });
        if let Some(made) = made.filter(|all| !all.is_empty()) {
            return Some(made);
        }
        let name = match (host.and_then(|host| host.resource), token) {
            (Some(source), _) => source.body.get("name").map(Value::to_node),
            (None, Token::Signed { cluster, .. }) => cluster.clone(),
            (None, _) => return None,
        };
        let name = name.and_then(|name| crate::symbols::with_outputs(&name, self.place, self.inputs).digest());
        Some(those(&|it| name.is_some() && it.name.as_ref().and_then(Node::digest) == name))
    }

    fn sign_in(
        &self,
        client: &Client,
        token: &Token,
        copies: &[&Cluster],
    ) -> Result<(User, Vec<Mapping>), Box<Finding>> {
        let finding = |rule, severity, message: String| {
            let span = client.settings.span(&CREDENTIAL).unwrap_or_else(|| client.span().clone());
            Finding::new(rule, severity, message).at(&span, "").object(client.name())
        };
        let refused = |why: &str| {
            finding("eks-unauthorized", Severity::Error, format!("this provider is Unauthorized (401): {why}"))
        };
        let made = copies.iter().find_map(|cluster| cluster.item);
        let given = self.options.as_user.as_deref().and_then(arn::of_caller);
        let unknown = |why: &str, is_asked: bool| {
            // Where the cluster is made elsewhere, so may be whatever lets Terraform in.
            let is_here = made.is_some_and(|item| *item.place == *self.place);
            let severity = if is_here && is_asked || given.is_some() { Severity::Unknown } else { Severity::Note };
            let message = format!("cannot tell who this provider is on EKS: {why}");
            finding("eks-unknown-identity", severity, message).help("give the ARN of its role or user with `--as`")
        };
        let shell = arn::creator(None, client.span());
        let (principal, signed_for) = match token {
            Token::Signed { principal, cluster, .. } => (principal, cluster.as_ref()),
            Token::Other(_) if given.is_some() => (&shell, None),
            Token::Other(what) => return Err(Box::new(unknown(&format!("it uses {what}"), false))),
            Token::Missing => {
                let finding =
                    refused("it sends no credential").note("before EKS 1.32, that is a 403 for `system:anonymous`");
                return Err(Box::new(finding.help("add an `exec` block that runs `aws eks get-token`")));
            }
        };
        if let Some(version) = self.dropped_version(client) {
            let message = format!("this provider gets no token: exec plugin: invalid apiVersion \"{version}\"");
            let finding = finding("eks-unauthorized", Severity::Error, message);
            return Err(Box::new(finding.help("write `client.authentication.k8s.io/v1beta1`")));
        }
        let names = signed_for.and_then(Node::as_str).zip(copies.first().and_then(|it| it.name.as_ref()?.as_str()));
        if let Some((signed_for, own)) = names.filter(|(one, other)| one != other) {
            let finding =
                refused(&format!("its token is for the cluster `{signed_for}`, and its host is that of `{own}`"));
            return Err(Box::new(finding.help("name the same cluster in both")));
        }
        let mappings = Vec::from_iter(copies.iter().flat_map(|cluster| cluster.mappings()));
        let assumed = made.map_or(shell.clone(), |item| applier(item, self.inputs));
        let is_elsewhere = made.is_none_or(|item| *item.place != *self.place);
        match identity::identify(principal, given.as_deref(), &assumed, &mappings) {
            Identity::Mapped(user, own) => Ok((user, own)),
            Identity::Unknown(why) => Err(Box::new(unknown(&why, true))),
            Identity::Unmapped if made.is_none() || is_elsewhere && given.is_none() && arn::is_creator(principal) => {
                Err(Box::new(unknown("the files that it is applied with do not map it", true)))
            }
            Identity::Unmapped => {
                let who = match given.filter(|_| arn::is_creator(principal)) {
                    Some(arn) => format!("`{arn}`"),
                    None if arn::is_creator(principal) => "whoever runs Terraform".to_owned(),
                    None => format!("`{}`", identity::name(principal)),
                };
                let finding = refused(&format!("nothing lets {who} into the cluster")).key("unmapped");
                Err(Box::new(match arn::is_creator(principal) && !arn::is_creator(&assumed) {
                    true => finding
                        .note("an `exec` plugin signs with the shell's credentials, not as the role that the `aws` provider assumes")
                        .help(format!("add `--role-arn` and `{}` to its arguments", arn::skeleton(&assumed))),
                    false => finding.help("give it an access entry, or set `enable_cluster_creator_admin_permissions = true`"),
                }))
            }
        }
    }

    /// A provider that is pinned to an older release may still take it, so that is left alone.
    fn dropped_version<'c>(&self, client: &Client<'c>) -> Option<&'c str> {
        let version = client.settings.exec()?.get("api_version")?.as_str().filter(|it| it.ends_with("/v1alpha1"))?;
        let provider = client.works.first()?.resource.kind.split('_').next()?;
        (provider != "kubectl" && self.configuration.provider_versions(provider).before(2, 20) != Some(true))
            .then_some(version)
    }

    fn apply(&self, client: &Client, user: &User, mappings: &[Mapping], copies: &[&Cluster]) -> Vec<Finding> {
        let others = self.inputs.objects.iter().filter(|object| *object.place != *self.place);
        let mut server = Server::start(self.version, None, None, &Vec::from_iter(others.map(|it| &*it.node)), None);
        server.authorizer = server.authorizer.with_mappings(mappings);
        if server.authorizer.administers(None) == Decision::Allow {
            return Vec::new();
        }
        if let Some(doubt) =
            mappings.iter().find_map(|it| it.doubt.as_ref()).filter(|_| mappings.iter().all(|it| it.doubt.is_some()))
        {
            let message = format!("cannot tell whether `{}` is let into the cluster: {}", user.name, doubt.reason);
            return vec![
                Finding::new("eks-unknown-identity", Severity::Unknown, message)
                    .at(client.span(), "")
                    .object(client.name()),
            ];
        }
        let mut granted = grant(&mut server, [(client, user)].into_iter());
        let mut findings = Vec::new();
        for work in &client.works {
            let outcome = match (&work.manifest, granted.remove(work.resource.address.as_str())) {
                (None, _) => install(work.resource, user, &server),
                (Some(object), written) => work.apply(&mut server, user, object, written),
            };
            let is_whole = copies.iter().any(|cluster| cluster.item.is_some());
            findings.extend(outcome.err().map(|trouble| report(work.resource, trouble, user, is_whole)));
        }
        findings
    }
}

/// Without `is_whole`, the cluster is not among the files, and the principal may have more.
fn report(resource: &Resource, trouble: Trouble, user: &User, is_whole: bool) -> Finding {
    let finding = match trouble {
        Trouble::Refused(words, request) => {
            let severity = if is_whole && resource.doubt.is_none() { Severity::Error } else { Severity::Unknown };
            let help = match &request {
                Some(request) => format!("give it an access policy or a binding that may `{}` `{}`", request.verb, request.target()),
                None => "an access policy does not count as held, so only a binding or `AmazonEKSClusterAdminPolicy` allows this".into(),
            };
            let key =
                request.map_or_else(|| Digest::of([&words]).to_string(), |it| format!("{} {}", it.verb, it.target()));
            Finding::new("eks-forbidden", severity, words)
                .note("only the grants in these files are counted")
                .help(help)
                .key(key)
        }
        Trouble::Unknown(why, _) => Finding::new(
            "eks-forbidden",
            Severity::Unknown,
            format!("cannot tell whether `{}` may apply this: {why}", user.name),
        ),
    };
    finding.at(&resource.span, "").object(&resource.address)
}
