//! The controllers of both sides of a change, the simulated one and those of profiles alike.

use seatrial_inputs::Inputs;
use seatrial_report::Finding;
use seatrial_source::Span;

use crate::environment::Environment;
use crate::installed::change::{Needs, RollOut};
use crate::judgement::Judgement;
use crate::judges::{lbc, profiled};
use crate::options::{CheckOptions, LBC};
use crate::pair::Pair;
use crate::sides::Both;

pub(super) struct Controllers<'a>(lbc::Controllers<'a>, profiled::Controllers<'a>);

/// Makes what is named for one side hold for the other, unless that says otherwise.
pub(super) fn align(inputs: Both<&Inputs>, [old, new]: Both<&mut CheckOptions>) {
    let described = new.controller.named().chain(old.controller.named()).next().map(str::to_owned);
    old.controller.described.clone_from(&described);
    new.controller.described = described;
    lbc::align(inputs, [old, new]);
    profiled::align(inputs, [old, new]);
}

impl<'a> Controllers<'a> {
    /// With each side's judgement. Without `is_deployed` there are none.
    pub(super) fn new(environments: Both<&'a Environment<'a>>, is_deployed: bool) -> (Self, Both<Judgement>) {
        let (simulated, mut judgements) = lbc::Controllers::new(environments, is_deployed);
        let others = profiled::Controllers::new(environments, is_deployed, &mut judgements);
        (Self(simulated, others), judgements)
    }

    pub(super) fn roll_outs(&self) -> Vec<RollOut> {
        self.0.roll_outs().into_iter().chain(self.1.roll_outs()).collect()
    }

    pub(super) fn losses(&self) -> Vec<Finding> {
        [self.0.losses(), self.1.losses()].concat()
    }

    /// Of each controller whose own policies these are.
    pub(super) fn needs(&self, pair: &Pair, gained: &[&Span]) -> Vec<Needs> {
        self.0.needs(pair, gained).into_iter().chain(self.1.needs(pair, gained)).collect()
    }

    pub(super) fn may_feel(&self, name: &str, pair: &Pair) -> bool {
        if name == LBC { self.0.may_feel(pair) } else { self.1.may_feel(name, pair) }
    }

    /// A doubt about a Gateway that was not simulated, if its controller may feel what a pair loses.
    pub(super) fn idle_gateway(&self, pair: &Pair) -> Option<Finding> {
        self.0.idle_gateway().filter(|_| self.0.may_feel(pair))
    }

    pub(super) fn was_named(&self, chart: &str, version: &str) -> bool {
        self.0.was_named(chart, version) || self.1.was_named(chart, version)
    }

    /// Whether `--policy` could have been simulated.
    pub(super) fn takes_options(&self) -> bool {
        !self.0.is_empty() || self.1.is_any_named()
    }
}
