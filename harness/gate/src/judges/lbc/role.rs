//! From an installation's ServiceAccount to its role. A link is established by the files or by an option, or else it is
//! one of two fallbacks, which the report names.

use seatrial_iam::trust::Mechanism;
use seatrial_iam::{Decision, PolicyKind, PolicySet, Request};
use seatrial_inputs::{Association, Inputs, Item, NamedPolicy, ROLE_ANNOTATION, Role, role_name};
use seatrial_report::{Finding, Severity};
use seatrial_source::{InputError, Node, Part, Span, Value};

use super::installation::{Account, Installation, is_same};
use crate::options::ControllerOptions;
use crate::roles;
use crate::symbols::{mentions, module_behind, with_outputs};

const BY_TRUST: &str =
    "the files do not say which role it gets, so it is taken to be the one whose trust policy names its ServiceAccount";
const THE_ONLY: &str =
    "nothing links a role to it, so it is taken to have the only policy or role that could be its own";
const PICK: &str = "name its role with `--role`, or its policies with `--policy`";

/// Whose policies the controller has, and how it gets them.
#[derive(Clone, Default)]
pub(super) struct Link<'a> {
    pub(super) role: Option<&'a Role>,
    /// The policies that it has beside its role's, or in place of one.
    pub(super) loose: Vec<NamedPolicy>,
    pub(super) association: Option<&'a Association>,
    pub(super) fallback: Option<&'static str>,
    /// Whether an option names the role or the policies.
    pub(super) is_given: bool,
}

impl Link<'_> {
    /// How the ServiceAccount is given the role, where the files show it.
    pub(super) fn mechanism(&self, account: Option<&Account>) -> Option<Mechanism> {
        self.association.map(|it| it.mechanism).or(account.and_then(Account::role).map(|_| Mechanism::Irsa))
    }
}

/// Why there is no link. Without a finding, nothing among the inputs speaks of a role or a policy.
pub(super) type Missing = Option<Box<Finding>>;

pub(super) fn link<'a>(
    inputs: &'a Inputs,
    installation: &Installation,
    options: &'a ControllerOptions,
) -> Result<Result<Link<'a>, Missing>, Vec<InputError>> {
    let usual = Account::usual();
    let account = installation.account.as_ref().unwrap_or(&usual);
    let Some(source) = options.policies.as_ref().or(options.role.as_ref().map(|_| inputs)) else {
        return Ok(Search { inputs, installation, account }.run());
    };
    let found = Search { inputs: source, installation, account }.run().ok();
    let role = match roles::given(source, options)? {
        None if roles::assumable(source).count() > 1 => match found.as_ref().and_then(|link| link.role) {
            None => {
                return Ok(Err(which_of(
                    &Vec::from_iter(roles::assumable(source)),
                    "the files of `--policy` hold several roles",
                )));
            }
            role => role,
        },
        role => role,
    };
    let loose = options.policies.as_ref().map(|given| roles::beside(given, role)).transpose()?.unwrap_or_default();
    let association =
        found.filter(|link| link.role.map(|it| &it.name) == role.map(|it| &it.name)).and_then(|link| link.association);
    Ok(Ok(Link { role, loose, association, fallback: None, is_given: true }))
}

pub(super) fn reads_load_balancers(set: &PolicySet) -> bool {
    set.decide(&Request::new("elasticloadbalancing:DescribeLoadBalancers", "*")) == Decision::Allow
}

pub(super) fn resembles(policy: &NamedPolicy) -> bool {
    policy.policy().is_ok_and(|policy| reads_load_balancers(&policy.into()))
}

fn doubt(message: impl Into<String>) -> Finding {
    Finding::new("which-role", Severity::Unknown, message)
}

fn which_of(roles: &[&Role], why: &str) -> Missing {
    let finding = doubt(format!("cannot tell which role is the controller's: {why}")).help(PICK);
    Some(
        roles
            .iter()
            .take(4)
            .fold(finding, |finding, role| finding.related(&role.span, format!("perhaps `{}`", role.name)))
            .into(),
    )
}

struct Search<'a, 'i> {
    inputs: &'a Inputs,
    installation: &'i Installation,
    account: &'i Account,
}

impl<'a> Search<'a, '_> {
    fn run(&self) -> Result<Link<'a>, Missing> {
        let missing = |finding: Finding| Err(Some(self.installation.about(finding).into()));
        if let Some(span) = self.installation.keys.as_ref().filter(|_| !self.installation.is_vague) {
            return missing(
                doubt("the controller may be given access keys, and then uses no role").at(span, "").help(PICK),
            );
        }
        let annotations = self.account.annotations.as_ref();
        if let Some((own, rival)) =
            annotations.and_then(|it| Some((it.role.as_ref().map_or(&it.span, |role| &role.span), it.rival.as_ref()?)))
        {
            let finding = Finding::new(
                "which-copy",
                Severity::Unknown,
                "two copies of the controller's ServiceAccount name different roles",
            );
            return missing(
                finding.at(own, "this one").related(rival, "and this one").help("check one cluster's files at a time"),
            );
        }
        // With both an association and an annotation, the pod gets only the association.
        let mut all = Vec::from_iter(
            self.associations()
                .filter(|(_, it)| it.mechanism == Mechanism::PodIdentity || self.account.role().is_none()),
        );
        all.sort_by_key(|(_, association)| association.mechanism != Mechanism::PodIdentity);
        if let Some((role, association)) = all.iter().find(|(_, it)| self.is_for_it(it) == Some(true)) {
            return self.through(*role, association);
        }
        let perhaps = all.iter().find(|(_, it)| self.is_for_it(it).is_none() && it.mechanism == Mechanism::PodIdentity);
        match (self.account.role(), perhaps) {
            (_, Some((_, association))) if self.account.known().is_some() => missing(
                doubt("cannot tell whether this association is for the controller")
                    .at(&association.span, "")
                    .help(PICK),
            ),
            (Some(arn), _) => self.named_by(arn),
            (None, _) if annotations.is_some() => self.without_annotation(),
            (None, _) => self.by_trust().unwrap_or_else(|| self.the_only()),
        }
    }

    fn associations(&self) -> impl Iterator<Item = (Option<&'a Role>, &'a Association)> {
        let linked = self.inputs.roles.iter().flat_map(|role| role.associations.iter().map(move |it| (Some(role), it)));
        linked.chain(self.inputs.unlinked.iter().map(|it| (None, it)))
    }

    /// `None` if the files do not show it.
    fn is_for_it(&self, association: &Association) -> Option<bool> {
        let equal = |one: &Node, other: &Node| match (one.as_str(), other.as_str()) {
            (Some(one), Some(other)) => Some(one == other),
            _ => is_same(one, other).then_some(true),
        };
        let namespace = match &self.account.namespace {
            Some(own) if association.namespace.as_str() != Some("") => equal(own, &association.namespace),
            _ => association.namespace.as_str().map(|_| true),
        };
        // One environment has one cluster, unless the names say otherwise.
        let clusters = self.installation.cluster.as_ref().zip(association.cluster.as_ref());
        let all = [
            namespace,
            equal(&self.account.name, &association.name),
            clusters.and_then(|(own, it)| equal(own, it)).or(Some(true)),
        ];
        if all.contains(&Some(false)) { Some(false) } else { all.into_iter().collect::<Option<Vec<_>>>().map(|_| true) }
    }

    fn through(&self, role: Option<&'a Role>, association: &'a Association) -> Result<Link<'a>, Missing> {
        let at = |message: String| Err(Some(doubt(message).at(&association.span, "").help(PICK).into()));
        let link = match (role, &association.role) {
            _ if association.target_role.is_some() => {
                return at("the controller goes on to assume a target role, which is not followed".into());
            }
            _ if let Some(why) = &association.doubt => {
                return at(format!("the controller's association may not exist: {}", why.reason));
            }
            (Some(role), _) => self.declared(role, &association.span)?,
            (None, Some(arn)) => self.named_by(&self.resolved(arn))?,
            (None, None) => return at("cannot tell which role this association names".into()),
        };
        Ok(Link { association: Some(association), ..link })
    }

    /// With the outputs of other root modules.
    fn resolved(&self, value: &Node) -> Node {
        let holder = self.inputs.items.iter().find(|item| item.span.file() == value.span.file());
        holder.map_or_else(|| value.clone(), |item| with_outputs(value, &item.place, self.inputs))
    }

    /// A role that the files only name is elsewhere, unless all they hold is a policy for it.
    fn declared(&self, role: &'a Role, place: &Span) -> Result<Link<'a>, Missing> {
        if !role.is_only_named || !role.policies.is_empty() {
            return Ok(Link { role: Some(role), ..Link::default() });
        }
        self.elsewhere(&role.name, place)
    }

    fn elsewhere(&self, name: &str, place: &Span) -> Result<Link<'a>, Missing> {
        let is_alone = roles::assumable(self.inputs).next().is_none() && self.unread_module().is_none();
        match self.the_only() {
            Ok(link) if is_alone => Ok(link),
            Err(None) if is_alone => Err(None),
            _ => {
                let finding = doubt(format!("the controller's role `{name}` is not among the inputs")).at(place, "");
                Err(Some(
                    self.with_modules(finding)
                        .help("add it; or if it is one of those that are, say so with `--role`")
                        .into(),
                ))
            }
        }
    }

    fn named_by(&self, arn: &Node) -> Result<Link<'a>, Missing> {
        if let Some(text) = arn.as_str().filter(|text| !text.starts_with("arn:") || role_name(arn).is_none()) {
            // What a script replaces is left for it, as in `<ROLE_ARN>`.
            if text.starts_with("arn:")
                || text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c))
                || self.inputs.roles.iter().any(|role| role.name == text)
            {
                let finding = Finding::new(
                    "role-not-annotated",
                    Severity::Error,
                    format!("`{ROLE_ANNOTATION}` is not the ARN of a role"),
                );
                return Err(Some(
                    finding
                        .at(&arn.span, "")
                        .note(NO_CREDENTIALS)
                        .help("write `arn:aws:iam::ACCOUNT:role/NAME`")
                        .into(),
                ));
            }
        }
        match (&Vec::from_iter(self.inputs.roles.iter().filter(|role| role.has_arn(arn)))[..], role_name(arn)) {
            ([only], _) => self.declared(only, &arn.span),
            ([], Some(name)) => self.elsewhere(name, &arn.span),
            ([], None) => match module_behind(arn, self.inputs) {
                Some(module) => {
                    Err(Some(in_module(module, "the controller's role comes from").at(&arn.span, "").into()))
                }
                None => self.by_trust().unwrap_or_else(|| {
                    let why = arn.as_unknown().map_or("it is no ARN", |unknown| &unknown.reason);
                    let finding = doubt(format!("cannot tell which role the controller's ServiceAccount names: {why}"));
                    Err(Some(self.with_modules(finding.at(&arn.span, "")).help(PICK).into()))
                }),
            },
            (several, _) => Err(which_of(several, "several have the name that its ServiceAccount gives")),
        }
    }

    /// The roles whose trust policy has the ServiceAccount's subject.
    fn trusting(&self) -> Vec<&'a Role> {
        let piece = |node: &Node| match &node.value {
            Value::Unknown(unknown) if unknown.parts.is_empty() => {
                vec![unknown.symbol.clone().map_or(Part::Hole, Part::Symbol)]
            }
            Value::Unknown(unknown) => unknown.parts.clone(),
            _ => vec![Part::Text(node.as_str().unwrap_or_default().to_owned())],
        };
        let namespace = self.account.namespace.as_ref().map_or_else(|| vec![Part::Text("kube-system".into())], piece);
        let text = |text: &str| vec![Part::Text(text.into())];
        let parts = [text("system:serviceaccount:"), namespace, text(":"), piece(&self.account.name)].concat();
        let subject =
            Node::new(Value::Unknown(seatrial_source::Unknown::string("", parts)), self.account.name.span.clone());
        let subject = crate::symbols::fill(&subject, &|_| None);
        let names_it = |role: &&Role| {
            role.trust
                .as_ref()
                .is_some_and(|trust| holds(&with_outputs(trust.document(), &role.place, self.inputs), &subject))
        };
        roles::assumable(self.inputs).filter(names_it).collect()
    }

    fn by_trust(&self) -> Option<Result<Link<'a>, Missing>> {
        match self.trusting()[..] {
            [] => None,
            [only] => Some(Ok(Link { role: Some(only), fallback: Some(BY_TRUST), ..Link::default() })),
            ref several => Some(Err(which_of(several, "several trust its ServiceAccount"))),
        }
    }

    /// The ServiceAccount is in sight, and nothing gives it a role. Then the pod has its node's.
    fn without_annotation(&self) -> Result<Link<'a>, Missing> {
        let is_for_pods = |role: &&Role| {
            let trusts_pods = role
                .trust
                .as_ref()
                .is_some_and(|trust| ["oidc", "pods.eks."].iter().any(|word| mentions(trust.document(), word)));
            (trusts_pods || !role.associations.is_empty()) && role.policies.iter().any(resembles)
        };
        let meant = self.trusting().into_iter().chain(roles::assumable(self.inputs).filter(is_for_pods)).next();
        match meant.filter(|_| self.unread_module().is_none()) {
            Some(role) => Err(Some(self.not_given(role).into())),
            None => self.the_only(),
        }
    }

    fn not_given(&self, role: &Role) -> Finding {
        let account = self.account.known().map_or("its ServiceAccount".to_owned(), |(namespace, name)| {
            format!("its ServiceAccount `{namespace}/{name}`")
        });
        let severity = if self.account.known().is_some() { Severity::Error } else { Severity::Unknown };
        let finding = Finding::new(
            "role-not-annotated",
            severity,
            format!("the controller gets no role: nothing gives one to {account}"),
        );
        let finding = self.account.annotations.iter().fold(finding, |finding, it| finding.at(&it.span, ""));
        let finding = match role.associations.first() {
            Some(other) => finding.related(
                &other.span,
                format!("this gives `{}` to another ServiceAccount, or in another cluster", role.name),
            ),
            None => finding.related(&role.span, format!("`{}` seems to be meant for it", role.name)),
        };
        finding.note(NO_CREDENTIALS).help(format!(
            "annotate the ServiceAccount with `{ROLE_ANNOTATION}`, or make a Pod Identity association for it"
        ))
    }

    fn unread_module(&self) -> Option<&'a Item> {
        self.inputs.items_of(Item::MODULE).find(|module| module.unread.is_some() && !module.facets.is_empty())
    }

    /// Names the unread module that most likely makes the role.
    fn with_modules(&self, finding: Finding) -> Finding {
        let modules =
            self.inputs.items_of(Item::MODULE).filter(|module| module.unread.is_some() && !module.facets.is_empty());
        let likeness = |module: &&Item| {
            let has = |words: &[&str]| words.iter().filter(|word| mentions(&module.body, word)).count();
            3 * has(&["load-balancer-controller", "load_balancer_controller", "lb_controller"])
                + has(&["iam", "irsa", "pod-identity"])
        };
        match modules.max_by_key(likeness) {
            Some(module) => {
                let finding = finding.related(&module.span, format!("`{}` was not read, and may make it", module.name));
                module.unread.iter().filter_map(|unread| unread.help.clone()).fold(finding, Finding::help)
            }
            None => finding,
        }
    }

    /// A file that the user named is meant, whatever it resembles.
    fn the_only(&self) -> Result<Link<'a>, Missing> {
        let is_named =
            |span: &Span| self.inputs.files.iter().any(|file| file.is_named && file.name == span.file().name());
        let loose =
            Vec::from_iter(self.inputs.policies.iter().filter(|policy| policy.kind == PolicyKind::Identity).cloned());
        let roles = Vec::from_iter(roles::assumable(self.inputs));
        let may_be_elsewhere = self.unread_module().is_some();
        let is_meant = |policy: &NamedPolicy| is_named(policy.span()) || !may_be_elsewhere && resembles(policy);
        let link = Link { fallback: Some(THE_ONLY), ..Link::default() };
        match roles[..] {
            [] if loose.iter().any(is_meant) => Ok(Link { loose, ..link }),
            [_, ..] if loose.iter().any(|policy| !policy.is_placed() && is_named(policy.span())) => {
                Ok(Link { loose, ..link })
            }
            [only] if !loose.iter().any(resembles) && (is_named(&only.span) || only.policies.iter().any(is_meant)) => {
                Ok(Link { role: Some(only), ..link })
            }
            [] if loose.is_empty() && !may_be_elsewhere => Err(None),
            _ => Err(Some(
                self.installation
                    .about(
                        self.with_modules(doubt("nothing among the inputs says which role the controller gets"))
                            .help(PICK),
                    )
                    .into(),
            )),
        }
    }
}

pub(super) const NO_CREDENTIALS: &str = "the controller would start, and then every call to AWS would fail";

fn in_module(module: &Item, what: &str) -> Finding {
    let finding = doubt(format!("{what} `{}`, which was not read", module.name)).related(&module.span, "");
    module.unread.iter().filter_map(|unread| unread.help.clone()).fold(finding, Finding::help)
}

fn holds(tree: &Node, wanted: &Node) -> bool {
    match &tree.value {
        Value::List(items) => items.iter().any(|item| holds(item, wanted)),
        Value::Map(entries) => entries.iter().any(|entry| holds(&entry.value, wanted)),
        _ => is_same(tree, wanted),
    }
}
