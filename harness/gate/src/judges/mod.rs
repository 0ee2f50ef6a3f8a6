//! The judges. Each returns what it makes of one environment, and knows no other.

pub(crate) mod applier;
mod covers;
mod eks;
pub(crate) mod lbc;
pub(crate) mod network;
pub(crate) mod policy;
pub(crate) mod profiled;
pub(crate) mod rbac;

use crate::environment::Environment;
use crate::judgement::Judgement;
use crate::told::Told;

pub(crate) fn check(environment: &Environment) -> Judgement {
    let controllers = || rayon::join(|| lbc::check(environment), || profiled::check(environment));
    let ((mut judgement, profiled), others) = rayon::join(controllers, || Others::of(environment));
    judgement.merge(profiled);
    others.beside(environment, judgement)
}

/// Adds what the other judges say to what was said of the controllers.
pub(crate) fn beside(environment: &Environment, judgement: Judgement) -> Judgement {
    Others::of(environment).beside(environment, judgement)
}

/// What can be judged while the controllers are.
struct Others {
    policies: policy::Linted,
    rest: [Judgement; 4],
}

impl Others {
    fn of(environment: &Environment) -> Self {
        let network = |environment: &Environment| network::check(environment, lbc::webhooks(environment));
        let rest = || [rbac::check, eks::check, applier::check, network].map(|judge| judge(environment));
        let (policies, rest) = rayon::join(|| policy::lint(environment), rest);
        Self { policies, rest }
    }

    fn beside(self, environment: &Environment, mut judgement: Judgement) -> Judgement {
        judgement.merge(covers::check(environment));
        let has_user = !judgement.controllers.is_empty() || !judgement.judged.is_empty();
        let mut policies = self.policies.judgement(has_user);
        policies.findings = Told::of(judgement.all_findings()).rest(policies.findings);
        [policies].into_iter().chain(self.rest).for_each(|other| judgement.merge(other));
        judgement
    }
}
