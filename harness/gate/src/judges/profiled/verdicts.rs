//! What each request comes to, under every role and set of policies that the controller may have.

use std::collections::HashMap;

use seatrial_iam::{Decision, Explanation};
use seatrial_inputs::{Inputs, NamedPolicy, Role};
use seatrial_source::{InputError, Span};

use super::asks::{ASSUME_ROLE, Ask};
use super::context::Caller;
use super::decide::Decider;
use super::installation::Installation;
use super::place::Place;
use super::text::Text;
use crate::installed::bound::{self, declared_scps, level};
use crate::installed::link::Link;
use crate::installed::pod::Pod;
use crate::options::ControllerOptions;
use crate::roles::Written;

/// Why a request is not surely allowed.
pub(super) enum Refusal {
    By {
        explanation: Box<Explanation>,
        is_unread: bool,
        only_if: Option<Premise>,
    },
    /// A role that is not among the inputs makes it.
    Elsewhere,
}

/// Something that may or may not be so.
#[derive(Clone)]
pub(super) struct Premise {
    /// A clause that starts with "if".
    pub(super) clause: String,
    pub(super) span: Span,
    pub(super) help: &'static str,
}

pub(super) struct Verdicts {
    /// One for each request.
    pub(super) refusals: Vec<Option<Refusal>>,
    /// Every policy that had a say.
    pub(super) policies: Vec<NamedPolicy>,
    pub(super) sets: Vec<seatrial_iam::PolicySet>,
}

pub(super) struct Bench<'a> {
    pub(super) inputs: &'a Inputs,
    pub(super) installation: &'a Installation,
    pub(super) pod: &'a Pod,
    pub(super) place: &'a Place,
    pub(super) options: &'a ControllerOptions,
    pub(super) asks: &'a [Ask<'a>],
}

type Outcome<T> = Result<T, Vec<InputError>>;

impl<'a> Bench<'a> {
    fn written(&self, link: &Link, options: &ControllerOptions) -> Outcome<Written> {
        bound::written(self.inputs, link, self.place.account.known(), options)
    }

    fn caller(&self, link: &Link) -> Caller<'a> {
        let own = |role: &Role| {
            role.arn.as_deref().map(Text::from).or(role.partial_arn.clone().map(|it| Text::new(it.parts)))
        };
        let mut session_tags = Vec::new();
        if let Some(account) = self.pod.account.as_ref().filter(|_| link.pod_identity().is_some()) {
            session_tags.push(("eks-cluster-name", self.place.cluster.clone()));
            session_tags.extend(account.namespace.as_ref().and_then(Text::of).map(|it| ("kubernetes-namespace", it)));
            session_tags.extend(Text::of(&account.name).map(|it| ("kubernetes-service-account", it)));
        }
        let arn = link.role.and_then(own).filter(|it| it.known() != Some("")).map(|it| self.place.text(&it));
        Caller { profile: self.installation.profile.model(), place: self.place, arn, session_tags }
    }

    fn decider(&self, written: &Written, link: &Link) -> Outcome<Decider<'a>> {
        Decider::new(written, None, self.caller(link), self.asks)
    }

    /// The same policies with those that may not be its own left out, and with those that may bind it added.
    fn alternatives(&self, written: &Written, link: &Link) -> Outcome<Vec<(Premise, Decider<'a>)>> {
        let mut all = Vec::new();
        let own = Vec::from_iter(written.identity.iter().filter(|it| self.pod.resembles(it)).cloned());
        let are_unattached = link.role.is_none() && !link.is_given && written.identity.len() > 1;
        for policy in own.iter().filter(|_| are_unattached) {
            let clause = "if this is the only one of its policies among the inputs".into();
            let premise = Premise { clause, span: policy.span().clone(), help: "name its policies with `--policy`" };
            all.push((premise, self.decider(&Written { identity: vec![policy.clone()], ..written.clone() }, link)?));
        }
        let is_known = |policy: &NamedPolicy| written.scps.iter().flatten().any(|own| own.span() == policy.span());
        let open = Vec::from_iter(declared_scps(self.inputs).filter(|policy| !is_known(policy)));
        if let Some(span) = open.first().map(|first| first.span().clone()) {
            let mut bound = written.clone();
            bound.scps.extend(open.into_iter().map(level));
            let clause = "if the service control policies among the inputs bind its account".into();
            let help = "give those that do with `--scp`, and leave the others out of the inputs";
            all.extend(self.decider(&bound, link).map(|it| (Premise { clause, span, help }, it)));
        }
        Ok(all)
    }

    /// The role that another assumes, if it is among the inputs.
    fn target(&self, ask: &Ask) -> Option<&'a Role> {
        let arn = &ask.role.as_ref()?.node;
        self.inputs.roles.iter().find(|role| !role.is_only_named && role.has_arn(arn))
    }

    pub(super) fn verdicts(&self, link: &Link) -> Outcome<Verdicts> {
        let links = match &link.nodes[..] {
            [] => vec![link.clone()],
            nodes => nodes.iter().map(|role| Link { role: Some(role), ..link.clone() }).collect(),
        };
        let (mut own, mut alternatives, mut policies) = (Vec::new(), Vec::new(), Vec::new());
        let mut first = Written::default();
        for link in links.iter().rev() {
            first = self.written(link, self.options)?;
            own.insert(0, (link.role, self.decider(&first, link)?));
            alternatives.extend(self.alternatives(&first, link)?);
            policies.extend(first.all().cloned());
        }
        // For each role that it goes on to: its own policies, and the controller's beside its trust policy.
        let mut targets = HashMap::new();
        for (ask, role) in self.asks.iter().filter_map(|ask| Some((ask, self.target(ask)?))) {
            let arn = ask.role.as_ref().and_then(|it| it.text()).map(|it| self.place.text(&it).marked("*"));
            if let std::collections::hash_map::Entry::Vacant(slot) = targets.entry(arn) {
                let other = Link { role: Some(role), ..Link::default() };
                let written =
                    self.written(&other, &ControllerOptions { scps: self.options.scps.clone(), ..Default::default() })?;
                let unknown =
                    || NamedPolicy::generated("trust".into(), "its trust policy is not known".into(), &role.span);
                let trust = role.trust.clone().unwrap_or_else(unknown);
                let trust =
                    trust.with_document(crate::symbols::with_outputs(trust.document(), &role.place, self.inputs));
                slot.insert((
                    self.decider(&written, &other)?,
                    Decider::new(&first, Some(&trust), self.caller(link), self.asks)?,
                ));
                policies.extend(written.all().cloned());
            }
        }
        let by = |decider: &Decider, ask: &Ask, only_if: Option<&Premise>| {
            let explanation = Box::new(decider.refusal(ask)?);
            Some(Refusal::By {
                is_unread: decider.turns_on_unread(&explanation),
                explanation,
                only_if: only_if.cloned(),
            })
        };
        let refusal = |ask: &Ask| {
            let target = |arn: Option<Text>| targets.get(&arn.map(|it| self.place.text(&it).marked("*")));
            if let Some(role) = &ask.role {
                let found = target(role.text()).filter(|_| self.target(ask).is_some());
                return found.map_or(Some(Refusal::Elsewhere), |(decider, _)| by(decider, ask, None));
            }
            if let Some((_, decider)) = target(Some(ask.resource.clone())).filter(|_| ask.action == ASSUME_ROLE) {
                return by(decider, ask, None);
            }
            let mut each = Vec::from_iter(own.iter().filter_map(|(role, it)| Some((role, by(it, ask, None)?))));
            each.sort_by_key(|(_, refusal)| !refusal.is_denial());
            let is_everywhere = each.iter().filter(|(_, refusal)| refusal.is_denial()).count() == own.len();
            match each.into_iter().next() {
                Some((Some(role), Refusal::By { explanation, is_unread, .. })) if own.len() > 1 => {
                    let clause = format!("if it runs on a node with the role `{}`", role.name);
                    let premise = Premise { clause, span: role.span.clone(), help: "give it a role of its own" };
                    let is_definite = is_everywhere || self.installation.profile.marks().runs_on_every_node;
                    Some(Refusal::By { explanation, is_unread, only_if: (!is_definite).then_some(premise) })
                }
                Some((_, refusal)) => Some(refusal),
                None => alternatives.iter().find_map(|(premise, decider)| by(decider, ask, Some(premise))),
            }
        };
        let refusals = self.asks.iter().map(refusal).collect();
        Ok(Verdicts { refusals, policies, sets: own.into_iter().map(|(_, it)| it.open.set).collect() })
    }
}

impl Refusal {
    pub(super) fn is_denial(&self) -> bool {
        matches!(self, Self::By { explanation, .. } if explanation.decision != Decision::Unknown)
    }
}
