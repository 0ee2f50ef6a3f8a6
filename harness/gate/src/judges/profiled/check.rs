//! `check` for the controllers that profiles describe.

use seatrial_inputs::Chart;

use super::find;
use super::simulated::Staged;
use crate::environment::Environment;
use crate::judgement::Judgement;

pub(crate) fn check(environment: &Environment) -> Judgement {
    let mut judgement = Judgement::default();
    let all = staged(environment, &mut judgement);
    all.iter().for_each(|staged| judgement.merge(staged.judge()));
    judgement
}

/// Adds bad input to `judgement`.
pub(super) fn staged<'a>(environment: &'a Environment, judgement: &mut Judgement) -> Vec<Staged<'a>> {
    let (inputs, mut all) = (&environment.inputs, Vec::new());
    let charts = Vec::from_iter(Chart::all(inputs));
    for profile in environment.options.controller.all_profiles() {
        let options = &environment.options_of(profile.name()).controller;
        let found = judgement.ok(find::among(profile, inputs, &charts, options)).into_iter().flatten();
        all.extend(Vec::from_iter(found.filter_map(|it| judgement.ok(Staged::new(it, inputs, options)))));
    }
    all
}
