//! What a change does to each installation: what it loses, the order of a roll-out, and which gains its release needs.

use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_provision::controller::Release;
use seatrial_report::Finding;
use seatrial_source::Span;

use super::chart_versions::release_of_chart;
use super::check::simulate_all;
use super::installation::{Installation, NAME};
use super::signature::{reads_load_balancers, resembles};
use super::simulated::{Simulated, simulate};
use super::upstream::{upstream_policy, why_needed};
use super::{find, gateways, least, losses};
use crate::environment::Environment;
use crate::installed::change::{Needs, RollOut, owns};
use crate::judgement::Judgement;
use crate::options::{CheckOptions, LBC};
use crate::pair::Pair;
use crate::sides::{Both, join_renamed, matched};

/// The installations of both sides of one environment, each simulated on its own side.
pub(crate) struct Controllers<'a> {
    environments: Both<&'a Environment<'a>>,
    simulated: Both<Vec<Simulated<'a>>>,
}

/// A release that is named for one side stands for the other too, unless that has one of its own.
pub(crate) fn align(inputs: Both<&seatrial_inputs::Inputs>, options: Both<&mut CheckOptions>) {
    let [old, new] = options;
    let has_own = |side: usize, options: &CheckOptions| {
        find::installations(inputs[side], &options.controller)
            .is_ok_and(|all| all.iter().any(|it| it.release.is_some()))
    };
    match (has_own(0, old), has_own(1, new)) {
        (false, _) => old.controller.name_as(&new.controller, LBC),
        (true, false) => new.controller.name_as(&old.controller, LBC),
        (true, true) => {}
    }
}

impl<'a> Controllers<'a> {
    /// With each side's judgement. Without `is_deployed` there are none.
    pub(crate) fn new(environments: Both<&'a Environment<'a>>, is_deployed: bool) -> (Self, Both<Judgement>) {
        let mut judgements = Both::<Judgement>::default();
        let simulated = [0, 1].map(|side| {
            let mut all =
                if is_deployed { simulate_all(environments[side], &mut judgements[side]) } else { Vec::new() };
            all.iter_mut().for_each(|simulated| judgements[side].merge(std::mem::take(&mut simulated.judgement)));
            all
        });
        (Self { environments, simulated }, judgements)
    }

    fn pairs(&self) -> Vec<Both<Option<&Simulated<'a>>>> {
        let mut pairs = matched(self.simulated.each_ref(), |it| &it.installation.title, |_| "".as_ref());
        join_renamed(&mut pairs, |_, _| true);
        pairs
    }

    pub(crate) fn roll_outs(&self) -> Vec<RollOut> {
        let findings = |side: usize, own: &Simulated, other: &Simulated| {
            let Installation { release, args, args_span, findings, .. } = other.installation.clone();
            // A release comes with its arguments, which the other release may not know.
            let installation = Installation { release, args, args_span, findings, ..own.installation.clone() };
            let environment = self.environments[side];
            simulate(&environment.inputs, installation, environment.options_of(LBC))
                .judgement
                .all_findings()
                .cloned()
                .collect()
        };
        let roll_out = |[old, new]: Both<Option<&Simulated>>| {
            let (old, new) = old.zip(new)?;
            let (from, to) = old.installation.release.zip(new.installation.release).filter(|(from, to)| from != to)?;
            Some(RollOut {
                name: "the controller".into(),
                from: from.to_string(),
                to: to.to_string(),
                lagging: findings(1, new, old),
                leading: findings(0, old, new),
            })
        };
        self.pairs().into_iter().filter_map(roll_out).collect()
    }

    /// What an installation had, and `check` alone cannot miss: it may always have been elsewhere.
    pub(crate) fn losses(&self) -> Vec<Finding> {
        let pairs = Vec::from_iter(self.pairs().into_iter().filter_map(|[was, is]| Some([was?, is?])));
        losses::all(self.environments.map(|environment| &environment.inputs), &self.simulated, &pairs)
    }

    /// The installation whose own policies these are. `gained` is where the pair's gains are written.
    fn owner(&self, pair: &Pair, gained: &[&Span]) -> Option<&Simulated<'a>> {
        let is_own = |link| owns(link, pair, gained, &self.environments[1].inputs, &resembles);
        self.simulated[1].iter().find(|simulated| simulated.link.as_ref().is_some_and(is_own))
    }

    /// Upstream's policy for the release; and if that is not enough, the least policy for the workloads.
    pub(crate) fn needs(&self, pair: &Pair, gained: &[&Span]) -> Option<Needs> {
        let setup = self.owner(pair, gained)?.setup.as_ref()?;
        let release = setup.settings.release();
        let mut sets = vec![PolicySet::from(upstream_policy(release, Some(&setup.location.region)))];
        if !crate::access::beyond(&pair.new, &[&pair.old, &sets[0]]).gained.is_empty() {
            let least = least::under(setup, &self.environments[1].inputs).policy;
            // Workloads that need nothing give a policy with no statement, which does not parse and excuses nothing.
            sets.extend(
                Policy::from_json("the least policy", least.to_string(), PolicyKind::Identity).map(PolicySet::from),
            );
        }
        let otherwise = format!("upstream's policy for {release} does not grant this, and no workload needs it");
        Some(Needs { sets, otherwise, why: Box::new(move |action| why_needed(action, release)) })
    }

    /// Whether a controller may feel what a pair loses: they are its policies, or nothing says which those are.
    pub(crate) fn may_feel(&self, pair: &Pair) -> bool {
        let is_its = |simulated: &Simulated| match simulated.link.as_ref().and_then(|link| link.role) {
            Some(role) => {
                pair.role.as_ref() == Some(&role.name)
                    || pair.role.is_none() && pair.written[0].iter().any(|it| it.kind == PolicyKind::Scp)
            }
            None => reads_load_balancers(&pair.old),
        };
        if self.simulated[1].is_empty() {
            reads_load_balancers(&pair.old)
        } else {
            self.simulated[1].iter().any(is_its)
        }
    }

    /// A Gateway that no installation serves as far as its flags are known, and that may yet need what is lost.
    pub(crate) fn idle_gateway(&self) -> Option<Finding> {
        let idle = |simulated: &Simulated| gateways::idle(simulated.setup.as_ref()?, &self.environments[1].inputs);
        self.simulated[1].iter().map(idle).collect::<Option<Vec<_>>>()?.pop()
    }

    /// Whether the release that a chart holds was named with an option, and simulated.
    pub(crate) fn was_named(&self, chart: &str, version: &str) -> bool {
        let named = find::named_release(&self.environments[1].options.controller).ok().flatten();
        let series = |release: Release| release.to_string().rsplit_once('.').map(|(series, _)| series.to_owned());
        chart == NAME && named.zip(release_of_chart(version)).is_some_and(|(named, held)| series(named) == series(held))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.simulated[1].iter().all(|simulated| simulated.setup.is_none())
    }
}
