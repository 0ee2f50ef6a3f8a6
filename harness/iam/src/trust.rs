//! Whether a Kubernetes ServiceAccount can assume a role.

use seatrial_source::Span;

use crate::blank::Shape;
use crate::explain::{condition_miss, failed_conditions, quoted};
use crate::fill::Filler;
use crate::operator::Test;
use crate::principal::Caller;
use crate::statement::{Effect, Statement};
use crate::trustee::Trustee;
use crate::truth::Truth;
use crate::{Decision, Doubt, Explanation, HOLE, Policy, PolicySet, Principal, Request};

const WEB_IDENTITY: &str = "sts:AssumeRoleWithWebIdentity";
const POD_IDENTITY: &str = "pods.eks.amazonaws.com";
const PROVIDER: &str = ":oidc-provider/";

/// Issuers that a role may trust beside a cluster's, and that are no cluster's.
const OTHER_ISSUERS: [&str; 5] = [
    "token.actions.githubusercontent.com",
    "gitlab.com",
    "app.terraform.io",
    "oidc.circleci.com",
    "accounts.google.com",
];

/// The identity of a pod.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServiceAccount {
    pub namespace: String,
    pub name: String,
    /// If it is not known, either will do.
    pub mechanism: Option<Mechanism>,
    /// The cluster's OIDC issuer. If it is not known, a provider that the policy names is taken to be the cluster's.
    pub issuer: Option<String>,
    /// Of the token for IRSA.
    pub audience: String,
    pub cluster_name: Option<String>,
    /// Whether Pod Identity tags its sessions, if that is known.
    pub has_session_tags: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mechanism {
    /// IAM roles for service accounts.
    Irsa,
    PodIdentity,
}

/// What a trust policy says to a ServiceAccount.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assumption {
    pub decision: Decision,
    /// The way that works, or else came nearest.
    pub mechanism: Mechanism,
    /// The action that was decided: for a denial, the one that is refused.
    pub action: String,
    /// For a denial, why.
    pub refusal: Option<Refusal>,
    /// For an unknown decision, why.
    pub doubts: Vec<Doubt>,
    /// A statement that lets every ServiceAccount of the cluster assume the role.
    pub open_to_all: Option<Span>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// A clause: "the trust policy admits `system:serviceaccount:a:b`, but the ServiceAccount is `…`".
    pub why: String,
    pub span: Span,
    pub help: Option<String>,
}

impl ServiceAccount {
    /// One of which no more is known.
    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        let (namespace, name, audience) = (namespace.into(), name.into(), "sts.amazonaws.com".to_owned());
        Self {
            namespace,
            name,
            mechanism: None,
            issuer: None,
            audience,
            cluster_name: None,
            has_session_tags: Some(true),
        }
    }

    /// `system:serviceaccount:NAMESPACE:NAME`.
    pub fn subject(&self) -> String {
        format!("system:serviceaccount:{}:{}", self.namespace, self.name)
    }

    fn web_identity(&self, provider: &str) -> Request {
        let issuer = provider.split_once(PROVIDER).map_or(provider, |(_, issuer)| issuer);
        request(WEB_IDENTITY, provider)
            .with_value(format!("{issuer}:sub"), self.subject())
            .with_value(format!("{issuer}:aud"), &self.audience)
    }

    fn pod_identity(&self, action: &str) -> Request {
        let cluster = self.cluster_name.clone().unwrap_or_else(|| HOLE.to_string());
        let cluster_arn = format!("arn:{HOLE}:eks:{HOLE}:{HOLE}:cluster/{cluster}");
        let tags = [
            ("eks-cluster-arn", cluster_arn.clone()),
            ("eks-cluster-name", cluster),
            ("kubernetes-namespace", self.namespace.clone()),
            ("kubernetes-service-account", self.name.clone()),
            ("kubernetes-pod-name", HOLE.to_string()),
            ("kubernetes-pod-uid", HOLE.to_string()),
        ];
        let request = request(action, POD_IDENTITY);
        let request = match self.has_session_tags {
            Some(true) => request.with_values("aws:TagKeys", tags.iter().map(|(key, _)| *key)),
            Some(false) => return request,
            None => return request.with_unknown("aws:TagKeys").with_unknown_prefix("aws:RequestTag/"),
        };
        tags.into_iter()
            .fold(request, |request, (key, value)| request.with_value(format!("aws:RequestTag/{key}"), value))
    }
}

/// Where the call comes from, and when, are not known.
fn request(action: &str, caller: &str) -> Request {
    let kind = if caller == POD_IDENTITY { Caller::Service } else { Caller::Provider };
    let unknown = [
        "aws:SourceAccount",
        "aws:SourceArn",
        "aws:SourceIp",
        "aws:SourceOrgID",
        "aws:SourceVpc",
        "aws:SourceVpce",
        "aws:RequestedRegion",
        "aws:CurrentTime",
        "aws:EpochTime",
        "sts:RoleSessionName",
    ];
    let request = Request::new(action, "*").with_principal(Principal { kind, ..caller.into() });
    unknown.into_iter().fold(request, Request::with_unknown).with_value("aws:SecureTransport", "true")
}

/// Tries IRSA through each provider that may be the cluster's, and EKS Pod Identity.
pub fn check(trust: &Policy, account: &ServiceAccount) -> Assumption {
    let plain = attempt(trust, account);
    let may_deny = trust.statements().iter().any(|statement| statement.may(Effect::Deny));
    if plain.decision != Decision::Unknown || may_deny || account.issuer.is_some() {
        return plain;
    }
    // A provider and a key with one symbol are one cluster's. Whatever differs from a placeholder may still equal its
    // value, so this can show that the role is assumed, but not that it is refused.
    let mut filler = Filler::new(|blank| blank.shape != Shape::Any);
    let filled =
        trust.with_statements(trust.statements().iter().map(|statement| filler.statement(statement)).collect());
    let conditions = || filled.statements().iter().flat_map(|statement| &statement.conditions);
    // A test that passes because two texts differ could fail on the real values.
    let is_exact = conditions().all(|test| test.when_absent() == Truth::False);
    Some(attempt(&filled, account)).filter(|found| is_exact && found.decision == Decision::Allow).unwrap_or(plain)
}

fn attempt(trust: &Policy, account: &ServiceAccount) -> Assumption {
    let set = PolicySet { resource: Some(trust.clone()), ..PolicySet::default() };
    let providers = providers(trust, account);
    let irsa = providers.iter().map(|provider| Attempt::new(&set, Mechanism::Irsa, account.web_identity(provider)));
    let pod_identity = || {
        let [assume, tag] = ["sts:AssumeRole", "sts:TagSession"]
            .map(|action| Attempt::new(&set, Mechanism::PodIdentity, account.pod_identity(action)));
        if tag.outcome() < assume.outcome() { tag } else { assume }
    };
    let better = |best: Attempt, other: Attempt| if other.rank(trust) > best.rank(trust) { other } else { best };
    let best = match (account.mechanism, irsa.reduce(better)) {
        (Some(Mechanism::Irsa), Some(irsa)) => irsa,
        (None, Some(irsa)) => better(irsa, pod_identity()),
        _ => pod_identity(),
    };
    // With Pod Identity it is the association in EKS, not the trust policy, that picks the ServiceAccount.
    let anyone = ServiceAccount { namespace: HOLE.into(), name: HOLE.into(), ..account.clone() };
    let mut to_anyone = providers.iter().map(|provider| set.explain(&anyone.web_identity(provider)));
    let open = to_anyone.find(|explanation| explanation.decision == Decision::Allow);
    Assumption {
        decision: best.explanation.decision,
        mechanism: best.mechanism,
        action: best.request.action().to_owned(),
        refusal: best.explanation.decision.is_denied().then(|| best.refusal(trust, account)),
        doubts: best.explanation.doubts,
        open_to_all: open.and_then(|explanation| Some(explanation.statements.first()?.span.clone())),
    }
}

/// The ARNs that the cluster's provider may have. There is always one.
fn providers(trust: &Policy, account: &ServiceAccount) -> Vec<String> {
    let wanted = account.issuer.as_deref().map(|issuer| issuer.trim_start_matches("https://"));
    let may_be_ours = |issuer: &&str| match wanted {
        Some(wanted) => *issuer == wanted,
        None => !OTHER_ISSUERS.iter().any(|other| issuer.starts_with(other)),
    };
    let unnamed = |issuer: &str| format!("arn:{HOLE}:iam::{HOLE}{PROVIDER}{issuer}");
    let mut found = Vec::new();
    let mut is_vague = false;
    for statement in trust.statements().iter().filter(|statement| statement.may(Effect::Allow)) {
        for trustee in statement.principal.iter().flat_map(|element| element.values()) {
            if let Trustee::Named(named) = trustee {
                let issuer = named.name.text.split_once(PROVIDER).map(|(_, issuer)| issuer);
                found.extend(issuer.filter(may_be_ours).map(|_| named.name.text.clone()));
            } else if !matches!(trustee, Trustee::Account(_)) {
                is_vague = true;
                let issuers = statement.conditions.iter().filter_map(|test| test.key.name.rsplit_once(':'));
                let issuers = issuers.filter(|(_, claim)| matches!(*claim, "sub" | "aud")).map(|(issuer, _)| issuer);
                found.extend(issuers.filter(may_be_ours).map(unnamed));
            }
        }
    }
    if found.is_empty() {
        let unknown = if is_vague { HOLE.to_string() } else { "ISSUER".to_owned() };
        found.push(unnamed(wanted.unwrap_or(&unknown)));
    }
    found
}

struct Attempt {
    mechanism: Mechanism,
    request: Request,
    explanation: Explanation,
}

impl Attempt {
    fn new(set: &PolicySet, mechanism: Mechanism, request: Request) -> Self {
        Self { mechanism, explanation: set.explain(&request), request }
    }

    fn outcome(&self) -> u8 {
        match self.explanation.decision {
            Decision::ImplicitDeny => 0,
            Decision::ExplicitDeny => 1,
            Decision::Unknown => 2,
            Decision::Allow => 3,
        }
    }

    fn rank(&self, trust: &Policy) -> (u8, bool) {
        (self.outcome(), self.meant_for_caller(trust).next().is_some())
    }

    /// The Allow statements that name the provider, or EKS.
    fn meant_for_caller<'a>(&self, trust: &'a Policy) -> impl Iterator<Item = &'a Statement> {
        trust.statements().iter().filter(|statement| statement.may_allow_caller(&self.request))
    }

    fn refusal(&self, trust: &Policy, account: &ServiceAccount) -> Refusal {
        let refusal = |why: String, span: &Span, help: Option<String>| Refusal { why, span: span.clone(), help };
        let action = self.request.action();
        if let Some(deny) = self.explanation.statements.first() {
            return refusal(format!("{deny} of the trust policy denies `{action}`"), &deny.span, None);
        }
        let Some(first) = self.meant_for_caller(trust).next() else { return self.stranger(trust, account) };
        let with_action = self.meant_for_caller(trust).filter(|statement| statement.may_have_action(&self.request));
        let failed = with_action.map(|statement| failed_conditions(statement, &self.request).collect::<Vec<_>>());
        let Some(condition) = failed.min_by_key(Vec::len).and_then(|failed| failed.first().copied()) else {
            let why = format!("the trust policy does not allow `{action}`");
            return refusal(why, &first.action.span, Some(format!("add `{action}` to this statement")));
        };
        let (key, subject) = (&condition.key.name, account.subject());
        let admitted = quoted(&condition.values, "or");
        let is_claim = key.starts_with(['…', '<'])
            || self.request.context().any(|(known, _)| known.folded == condition.key.folded);
        if key.ends_with(":sub") && is_claim && !condition.operator.negated {
            let has_star = condition.values.iter().any(|listed| listed.text.contains('*'));
            let help = if has_star && condition.operator.test == Test::StringEquals {
                "a `*` is a wildcard only under `StringLike`".to_owned()
            } else {
                format!("list `{subject}` here")
            };
            let why = format!("the trust policy admits {admitted}, but the ServiceAccount is `{subject}`");
            return refusal(why, &condition.span, Some(help));
        }
        let is_misnamed = !is_claim && (key.ends_with(":sub") || key.ends_with(":aud"));
        let help = "the key starts with the provider's issuer, as its ARN has it, without `https://`";
        refusal(condition_miss(condition, &self.request), &condition.span, is_misnamed.then(|| help.to_owned()))
    }

    /// No statement is about the cluster at all.
    fn stranger(&self, trust: &Policy, account: &ServiceAccount) -> Refusal {
        let allows = trust.statements().iter().filter(|statement| statement.may(Effect::Allow));
        let named = allows.filter_map(|statement| statement.principal.as_ref()).collect::<Vec<_>>();
        let entries: Vec<_> = named.iter().flat_map(|element| element.entries.iter().cloned()).collect();
        let wanted = match (account.mechanism, &account.issuer) {
            (Some(Mechanism::PodIdentity), _) => format!("`{POD_IDENTITY}`"),
            (_, Some(issuer)) => format!("the OIDC provider of `{issuer}`"),
            (Some(_), None) => "a cluster's OIDC provider".to_owned(),
            (None, None) => format!("a cluster's OIDC provider or `{POD_IDENTITY}`"),
        };
        let help = match self.mechanism {
            Mechanism::Irsa => {
                format!("allow `{WEB_IDENTITY}` to the provider, with `ISSUER:sub` equal to `{}`", account.subject())
            }
            Mechanism::PodIdentity => {
                format!("allow `sts:AssumeRole` and `sts:TagSession` to the service `{POD_IDENTITY}`")
            }
        };
        Refusal {
            why: format!("the trust policy admits {}, and not {wanted}", quoted(&entries, "and")),
            span: named.first().map_or(trust.span(), |element| &element.span).clone(),
            help: Some(help),
        }
    }
}
