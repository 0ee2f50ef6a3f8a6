//! Whether whoever applies the files may: Terraform's Kubernetes providers on AKS and EKS, and the user of `--as`.

mod arguments;
mod assignments;
mod cluster;
mod credential;
mod eks;
mod helm;
mod identity;
mod manifests;
mod providers;
mod server;
mod simulation;
mod subjects;

use seatrial_inputs::{Aspect, digest_of_all};

use crate::environment::Environment;
use crate::judgement::Judgement;

pub(crate) fn check(environment: &Environment) -> Judgement {
    let Environment { inputs, options, .. } = environment;
    let mut judgement = Judgement::default();
    for check in [manifests::check, providers::check] {
        let outcome = check(inputs, options, &mut judgement);
        judgement.ok(outcome);
    }
    let subjects = std::collections::HashSet::<_>::from_iter(judgement.judged.iter().map(String::as_str));
    let simulated = Vec::from_iter(inputs.items.iter().filter(|item| subjects.contains(item.name.as_str())));
    judgement
        .claims
        .extend(simulated.iter().filter(|item| item.kind == cluster::KIND).map(|item| (item.id(), Aspect::Other)));
    let rights = inputs
        .items
        .iter()
        .filter(|item| item.has(Aspect::Rbac) || ["azure", "provider"].iter().any(|it| item.kind.starts_with(it)));
    judgement.depends_on(digest_of_all(rights.chain(simulated).map(|item| item.digest)));
    judgement
}
