//! Who is newly let in or shut out by the load balancers of Ingresses, Services and Gateways.

use std::collections::{HashMap, HashSet};

use seatrial_inputs::{Aspect, Inputs, ItemId, Object, digest_of_all};
use seatrial_network::balancer;
use seatrial_network::routes::{Balancer, Effect, Opened, beyond};
use seatrial_report::{Change, Comparison, Finding, Severity};

use super::clusters::finding;
use super::guards::{self, Modelled};
use super::shifts;
use crate::balancers::{Built, site};
use crate::sides::{Both, Twins, is_changed, matched};

/// A load balancer with its members.
type Served<'a> = (Balancer, Vec<&'a Object>);

pub(super) fn compare<'a>(sides: Both<&'a Inputs>, mut built: Both<Built<'a>>) -> Comparison {
    let twins = twins(sides);
    let mut all = Comparison::default();
    all.unknown.extend(built[1].unbuilt.iter().filter_map(|it| unbuilt(it, &built[0], &twins)));
    let unbuilt =
        HashSet::<_>::from_iter(built.iter().flat_map(|it| &it.unbuilt).flat_map(|it| &it.0).map(|it| it.id()));
    let taken = built.each_mut().map(|it| std::mem::take(&mut it.taken));
    let mut served = built.map(|it| it.balancers);
    for pair in &twins {
        let is_taken = [0, 1].map(|side| pair[side].is_some_and(|it| taken[side].contains(&it.id())));
        let is_unbuilt = pair.iter().flatten().any(|it| unbuilt.contains(&it.id()));
        let is_ingress =
            pair.iter().flatten().all(|it| it.kind() == "Ingress" || it.group() == "gateway.networking.k8s.io");
        // What was built on one side only cannot be set against the other side's annotations.
        let is_lopsided = pair.iter().all(Option::is_some)
            && is_taken[0] != is_taken[1]
            && (is_unbuilt || is_ingress || !is_changed(pair));
        for side in [0, 1] {
            let Some(object) = pair[side] else { continue };
            if is_lopsided {
                let had_routes = leave_out(&mut served[side], object);
                all.unknown.extend((had_routes && side == 1 && is_ingress && !is_unbuilt).then(|| taken_over(object)));
            }
            let is_plain = is_lopsided || !is_taken[side] && (!is_unbuilt || pair[1 - side].is_some());
            if is_plain && is_changed(pair) && object.is("", "Service") {
                let plain = balancer::of_service(object.to_string(), site(object), &object.node);
                served[side].extend(plain.map(|it| (it, vec![object])));
            }
        }
    }
    all.merge(routes(served));
    let gaining = HashSet::<_>::from_iter(all.gained.iter().filter_map(|change| change.object.clone()));
    for pair in with_forebears(&twins) {
        let is_built = [0, 1].iter().all(|side| taken[*side].contains(&pair[*side].id()));
        all.merge(written(pair, is_built, gaining.contains(&pair[1].to_string())));
    }
    all
}

fn twins(sides: Both<&Inputs>) -> Vec<Twins<'_>> {
    let all = sides.map(|side| {
        let ids = side.items.iter().filter(|item| item.has(Aspect::Workload)).map(|item| item.id());
        let ids = HashSet::<ItemId>::from_iter(ids);
        side.objects.iter().filter(move |object| ids.contains(&object.id()))
    });
    matched(all, |object| (object.to_string(), &object.provider), |object| &object.place)
}

/// Each changed workload with its other state. A new one may be one that is removed, renamed.
fn with_forebears<'a>(twins: &[Twins<'a>]) -> Vec<Both<&'a Object>> {
    let removed = Vec::from_iter(twins.iter().filter_map(|[was, is]| was.filter(|_| is.is_none())));
    let forebear = |new: &Object| {
        let alike = || removed.iter().copied().filter(|old| old.kind() == new.kind());
        let near = alike().find(|old| old.place == new.place).or_else(|| alike().find(|old| old.name() == new.name()));
        near.or_else(|| alike().find(|old| balancer::is_filtered(&old.node)))
    };
    let kept = twins.iter().filter_map(|&[was, is]| Some([was.or_else(|| forebear(is?))?, is?]));
    kept.filter(|pair| is_changed(&pair.map(Some))).collect()
}

/// Whether it had any route.
fn leave_out(served: &mut [Served], object: &Object) -> bool {
    let (name, mut had_routes) = (object.to_string(), false);
    for (balancer, members) in served.iter_mut().filter(|(_, members)| members.iter().any(|it| it.id() == object.id()))
    {
        let is_alone = members.len() == 1;
        balancer.routes.retain(|route| if route.effect == Effect::Listen { !is_alone } else { route.owner != name });
        had_routes = true;
    }
    had_routes
}

fn doubt(object: &Object, why: &str) -> Finding {
    Finding::new("unknown-exposure", Severity::Unknown, format!("cannot tell who comes to reach it: {why}"))
        .at(object.node.at(&["metadata", "name"]).map_or(object.span(), |name| &name.span), "")
        .object(object.to_string())
}

fn taken_over(ingress: &Object) -> Finding {
    doubt(ingress, "the controller takes it, and who reached it before is not known").about(ingress.node.digest())
}

/// An object that has a load balancer to itself on both sides is left to [`written`].
fn unbuilt((members, why): &(Vec<&Object>, String), old: &Built, twins: &[Twins]) -> Option<Finding> {
    let first = members.first()?;
    let was = twins.iter().find(|pair| pair[1].is_some_and(|it| it.id() == first.id())).and_then(|pair| pair[0]);
    let mut groups = old.unbuilt.iter().map(|it| &it.0).chain(old.balancers.iter().map(|it| &it.1));
    let was_alone = was.is_some_and(|was| !groups.any(|all| all.len() > 1 && all.iter().any(|it| it.id() == was.id())));
    (members.len() > 1 || !was_alone)
        .then(|| doubt(first, why).about(digest_of_all(members.iter().map(|it| it.node.digest()))))
}

fn routes(served: Both<Vec<Served>>) -> Comparison {
    let bases = served[1].iter().flat_map(|(balancer, members)| {
        let basis = digest_of_all(members.iter().map(|member| member.node.digest()));
        balancer.members.iter().map(move |name| (name.clone(), basis))
    });
    let bases = HashMap::<_, _>::from_iter(bases);
    let [old, new] = served.map(|side| Vec::from_iter(side.into_iter().map(|(balancer, _)| balancer)));
    let (gained, lost) = (beyond(&new, &old), beyond(&old, &new));
    let mut all = Comparison::new(gained.opened.iter().map(change).collect(), lost.opened.iter().map(change).collect());
    for (route, fault) in &gained.doubts {
        all.unknown.push(finding(fault, &route.owner).about(bases.get(&route.owner).copied().flatten()));
    }
    all
}

fn change(Opened { route, shift, .. }: &Opened) -> Change {
    let place = if route.host.is_empty() && route.protocol == "tcp" { route.port.to_string() } else { route.place() };
    let host = if route.host.is_empty() { "*" } else { &route.host };
    let mut change =
        shifts::change(shift, &place, &route.owner).scope("host", [host]).scope("port", [route.port.to_string()]);
    change.witness["host"] = host.into();
    change
}

/// What the routes do not show: the list of an Ingress that was not built, and the guards that are not modelled.
fn written(pair: Both<&Object>, is_built: bool, mut gains: bool) -> Comparison {
    let mut comparison = Comparison::default();
    if !is_built && pair.iter().any(|object| object.kind() == "Ingress" && balancer::is_filtered(&object.node)) {
        let [old, new] = pair.map(|object| balancer::exposure(object.to_string(), &object.node));
        comparison = shifts::exposures([Some(&old), Some(&new)], pair[1].node.digest());
        gains |= !comparison.gained.is_empty();
    }
    let modelled = match (gains, is_built) {
        (true, _) => Modelled::Gains,
        (false, true) => Modelled::Built,
        (false, false) => Modelled::Lists,
    };
    comparison.unknown.extend(guards::loosened(pair, modelled).map(|why| {
        let mut finding = doubt(pair[1], &why).about(pair[1].node.digest());
        finding.rule = "not-judged";
        finding
    }));
    comparison
}
