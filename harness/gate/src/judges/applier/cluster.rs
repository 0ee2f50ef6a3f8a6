//! Reads `azurerm_kubernetes_cluster`, in every spelling since azurerm 1.19.
//!
//! Where the source leaves a setting open, the cluster is read once for each answer.

use seatrial_rbac::aks::{Cluster, Config, Contents, Directory};
use seatrial_report::Finding;
use seatrial_source::Span;
use seatrial_terraform::{Configuration, Resource, Value, Versions};

pub(super) const KIND: &str = "azurerm_kubernetes_cluster";

/// A cluster as the source declares it.
pub(super) struct Declared<'a> {
    pub configuration: &'a Configuration,
    /// A data source only if the resource is not among the inputs.
    pub resource: &'a Resource,
    pub provider: Versions,
    pub readings: Vec<Reading>,
    /// What was left open.
    questions: Vec<(String, Span)>,
}

/// One cluster that the source may stand for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Reading {
    pub cluster: Cluster,
    /// It is written as in 2018, with the server's wording and the Helm of that time.
    pub is_early: bool,
    /// Providers before 3.21 cannot parse the user's kubeconfig of Kubernetes 1.24 and later.
    pub loses_kube_config: bool,
}

impl Reading {
    pub(super) fn contents(&self, config: Config) -> Contents {
        match self.cluster.contents(config) {
            Contents::HostOnly if self.loses_kube_config => Contents::EmptyList,
            contents => contents,
        }
    }

    pub(super) fn has_azure_rbac(&self) -> bool {
        self.cluster.directory == Directory::Managed { azure_rbac: true }
    }
}

/// Answers to open questions, given in turn. Those past the end are answered yes.
#[derive(Default)]
struct Answers {
    given: Vec<bool>,
    asked: usize,
    questions: Vec<(String, Span)>,
}

impl Answers {
    fn ask(&mut self, question: String, span: &Span) -> bool {
        if !self.questions.iter().any(|(earlier, _)| *earlier == question) {
            self.questions.push((question, span.clone()));
        }
        if self.asked == self.given.len() {
            self.given.push(true);
        }
        self.asked += 1;
        self.given[self.asked - 1]
    }

    fn flag(&mut self, block: &Value, name: &str) -> Option<bool> {
        let value = block.get(name)?;
        let why = || value.why_unknown().unwrap_or_else(|| "it is not a boolean".into());
        Some(value.as_bool().unwrap_or_else(|| self.ask(format!("`{name}` is not known: {}", why()), value.span())))
    }

    fn block<'v>(&mut self, parent: &'v Value, name: &str) -> Option<&'v Value> {
        let block = *parent.all(name).first()?;
        let is_sure = block.optional().is_none() && block.to_node().as_unknown().is_none();
        let question = || format!("the block `{name}` may be absent: {}", block.why_unknown().unwrap_or_default());
        (is_sure || self.ask(question(), block.span())).then(|| block.optional().unwrap_or(block))
    }

    /// Moves to the next combination, if there is one.
    fn advance(&mut self) -> bool {
        self.asked = 0;
        while self.given.pop_if(|last| !*last).is_some() {}
        self.given.last_mut().map(|last| *last = false).is_some()
    }
}

impl<'a> Declared<'a> {
    pub(super) fn new(configuration: &'a Configuration, resource: &'a Resource) -> Self {
        let provider = configuration.provider_versions("azurerm");
        let mut declared = Self { configuration, resource, provider, readings: Vec::new(), questions: Vec::new() };
        let mut answers = Answers::default();
        loop {
            let reading = if resource.is_data { declared.guess(&mut answers) } else { declared.read(&mut answers) };
            if !declared.readings.contains(&reading) {
                declared.readings.push(reading);
            }
            if !answers.advance() {
                return Self { questions: answers.questions, ..declared };
            }
        }
    }

    /// The readings that Azure would create.
    pub(super) fn possible(&self) -> impl Iterator<Item = &Reading> {
        self.readings.iter().filter(|reading| reading.cluster.refusal().is_none())
    }

    /// Adds what was left open, and how to settle it.
    pub(super) fn explain(&self, finding: Finding) -> Finding {
        let finding =
            self.questions.iter().fold(finding, |finding, (question, span)| match *span == self.resource.span {
                true => finding.note(question),
                false => finding.related(span, question),
            });
        finding.help(match self.resource.is_data {
            true => "check it together with the folder that creates the cluster",
            false => "give those settings a value that the files show, as in `terraform.tfvars`",
        })
    }

    /// Without a lock file, Terraform takes the newest version that the constraints allow.
    pub(super) fn is_before(&self, major: u64, minor: u64) -> bool {
        self.provider.before(major, minor) == Some(true)
    }

    /// The Azure AD block, in either place, if there is or may be one.
    pub(super) fn directory_block(&self) -> Option<&'a Value> {
        let body = &self.resource.body;
        let older = body
            .all("role_based_access_control")
            .into_iter()
            .flat_map(|block| block.optional().unwrap_or(block).all("azure_active_directory"));
        body.all("azure_active_directory_role_based_access_control").into_iter().chain(older).next()
    }

    fn read(&self, answers: &mut Answers) -> Reading {
        let body = &self.resource.body;
        let is_early = body.get("agent_pool_profile").is_some() || self.is_before(2, 0);
        let older = answers.block(body, "role_based_access_control");
        let rbac = match (older, answers.flag(body, "role_based_access_control_enabled")) {
            (Some(block), _) => answers.flag(block, "enabled").unwrap_or(true),
            // From 3.0 to 3.2 the provider ignored `false`.
            (None, Some(enabled)) => enabled || (self.is_before(3, 3) && !self.is_before(3, 0)),
            (None, None) => !(is_early || self.is_before(2, 99) || body.get("addon_profile").is_some()),
        };
        let joined = answers.block(body, "azure_active_directory_role_based_access_control");
        let joined = joined.or_else(|| answers.block(older?, "azure_active_directory"));
        let directory = joined.map_or(Directory::None, |block| {
            let has_own_applications = block.get("server_app_id").is_some();
            let by_default = !(older.is_some() || has_own_applications || self.is_before(4, 0));
            match answers.flag(block, "managed").unwrap_or(by_default) {
                true => Directory::Managed { azure_rbac: answers.flag(block, "azure_rbac_enabled").unwrap_or(false) },
                false => Directory::Legacy { groups_claim: self.groups_claim(block, answers) },
            }
        });
        let local_accounts = !answers.flag(body, "local_account_disabled").unwrap_or(false);
        let loses_kube_config = joined.is_some() && !is_early && self.is_before(3, 21) && !self.predates_1_24(answers);
        Reading {
            cluster: Cluster { rbac, directory, local_accounts, anonymous_auth: is_early },
            is_early,
            loses_kube_config,
        }
    }

    fn groups_claim(&self, block: &Value, answers: &mut Answers) -> bool {
        let application = block.get("server_app_id").and_then(|id| self.configuration.source_of(id));
        match application.filter(|it| it.kind == "azuread_application" && !it.is_data) {
            Some(application) => {
                let claims = application.body.all("group_membership_claims");
                match claims.iter().find_map(|claim| claim.why_unknown()) {
                    Some(why) => {
                        answers.ask(format!("`group_membership_claims` is not known: {why}"), &application.span)
                    }
                    None => claims.iter().any(|claim| matches!(claim.as_str(), Some("All" | "SecurityGroup"))),
                }
            }
            None => {
                let question = "the files do not show whether the server application sets `groupMembershipClaims`";
                answers.ask(question.into(), &argument_span(block, "server_app_id"))
            }
        }
    }

    fn predates_1_24(&self, answers: &mut Answers) -> bool {
        let written = self.resource.body.get("kubernetes_version").and_then(Value::as_str);
        let minor = written.and_then(|version| version.split('.').nth(1)?.parse::<u32>().ok());
        let question = "`kubernetes_version` is not given, and from 1.24 this provider leaves `kube_config` empty";
        minor.map_or_else(|| answers.ask(question.into(), &self.resource.span), |minor| minor < 24)
    }

    /// A cluster of today, of which a data source says nothing.
    fn guess(&self, answers: &mut Answers) -> Reading {
        let mut ask = || answers.ask("the cluster's own resource is not among the inputs".into(), &self.resource.span);
        let directory = if ask() { Directory::Managed { azure_rbac: ask() } } else { Directory::None };
        let cluster = Cluster { rbac: true, directory, local_accounts: ask(), anonymous_auth: false };
        Reading { cluster, is_early: false, loses_kube_config: false }
    }
}

/// The cluster that a resource declares, or that a data source reads.
pub(super) fn find<'a>(
    configuration: &'a Configuration,
    target: &'a Resource,
    all: &[&'a Configuration],
) -> Declared<'a> {
    let name = target.body.get("name").filter(|_| target.is_data);
    let referred = name.and_then(|name| configuration.source_of(name)).filter(|it| it.kind == KIND && !it.is_data);
    if let Some(resource) = referred {
        return Declared::new(configuration, resource);
    }
    let text = |resource: &'a Resource, argument| resource.body.get(argument).and_then(Value::as_str);
    let is_same = |other: &'a Resource| {
        let groups = text(other, "resource_group_name").zip(text(target, "resource_group_name"));
        name.and_then(Value::as_str).is_some_and(|name| text(other, "name") == Some(name))
            && groups.is_none_or(|(one, other)| one.eq_ignore_ascii_case(other))
    };
    let namesakes = all.iter().flat_map(|home| clusters(home).filter(|it| is_same(it)).map(move |it| (home, it)));
    match namesakes.collect::<Vec<_>>()[..] {
        [(home, resource)] => Declared::new(home, resource),
        _ => Declared::new(configuration, target),
    }
}

/// Where an argument is named, or else its block.
pub(super) fn argument_span(block: &Value, name: &str) -> Span {
    block.name_span(name).unwrap_or(block.span()).clone()
}

pub(super) fn clusters(configuration: &Configuration) -> impl Iterator<Item = &Resource> {
    configuration.resources().iter().filter(|resource| resource.kind == KIND && !resource.is_data)
}
