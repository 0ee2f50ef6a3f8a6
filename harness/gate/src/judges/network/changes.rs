//! Who is newly let in or shut out.

use std::collections::HashSet;
use std::path::Path;

use seatrial_inputs::{Aspect, Inputs, Object};
use seatrial_network::service::ApiServer;
use seatrial_network::{Exposure, Shift, balancer, hypershift};
use seatrial_report::{Change, Comparison};
use seatrial_source::{Digest, InputError};
use serde_json::json;

use super::clusters::{Clusters, digest, finding, item_of};
use super::{definitions, guards};
use crate::environment::Environment;
use crate::sides::{Both, join_renamed, matched};
use crate::stages;

/// How many ranges a summary names. The witness is always whole.
const NAMED_RANGES: usize = 3;

/// The faults of malformed clusters go to `errors`.
pub(crate) fn compare(environments: Both<&Environment>, errors: &mut Vec<InputError>) -> Comparison {
    let sides = environments.map(|environment| &environment.inputs);
    let both = sides.map(|side| Clusters::read(side, ApiServer::default(), errors));
    let mut all = definitions::compare(sides);
    let placed = [0, 1].map(|side| {
        let place = |exposure| item_of(exposure, sides[side]).map_or(Path::new(""), |item| &item.place);
        Vec::from_iter(both[side].exposures().map(|exposure| (exposure, place(exposure))))
    });
    // A lone one on each side is a pair whatever they are called.
    let are_alone = placed.iter().all(|side| side.len() == 1);
    let mut pairs = matched(placed, |(exposure, _)| &exposure.object, |(_, place)| place);
    join_renamed(&mut pairs, |(_, old), (_, new)| are_alone && stages::of(old) == stages::of(new));
    for pair in pairs.into_iter().map(|pair| pair.map(|side| Some(side?.0))) {
        let [was, is] = [0, 1].map(|side| digest(pair[side]?, sides[side]));
        if was.is_none() || was != is {
            all.merge(exposures(pair, is));
        }
        let hosted = [0, 1].map(|side| {
            both[side].hosted.iter().find(|it| pair[side].is_some_and(|own| std::ptr::eq(own, &it.exposure)))
        });
        if let [Some(old), Some(new)] = hosted {
            all.unknown.extend(
                hypershift::update_fault(old, new).map(|fault| finding(&fault, &new.exposure.object).about(is)),
            );
        }
    }
    workloads(sides).into_iter().for_each(|pair| all.merge(load_balancer(pair)));
    all
}

/// Each workload with its other state. A new one may be one that is removed, renamed.
fn workloads(sides: Both<&Inputs>) -> Vec<Both<&Object>> {
    let all = sides.map(|side| {
        let ids =
            HashSet::<_>::from_iter(side.items.iter().filter(|item| item.has(Aspect::Workload)).map(|item| item.id()));
        side.objects.iter().filter(move |object| ids.contains(&object.id()))
    });
    let pairs = matched(all, ToString::to_string, |object| &object.place);
    let removed = Vec::from_iter(pairs.iter().filter_map(|[was, is]| was.filter(|_| is.is_none())));
    let forebear = |new: &Object| {
        let alike = || removed.iter().copied().filter(|old| old.kind() == new.kind());
        let near = alike().find(|old| old.place == new.place).or_else(|| alike().find(|old| old.name() == new.name()));
        near.or_else(|| alike().find(|old| balancer::is_filtered(&old.node)))
    };
    let kept = pairs.iter().filter_map(|&[was, is]| Some([was.or_else(|| forebear(is?))?, is?]));
    kept.filter(|[was, is]| was.node.digest().is_none_or(|digest| Some(digest) != is.node.digest())).collect()
}

fn load_balancer(pair: Both<&Object>) -> Comparison {
    let has_list =
        |object: &&Object| ["Ingress", "Service"].contains(&object.kind()) && balancer::is_filtered(&object.node);
    let mut comparison = Comparison::default();
    if pair.iter().any(has_list) {
        let [old, new] = pair.map(|object| balancer::exposure(object.to_string(), &object.node));
        comparison = exposures([Some(&old), Some(&new)], pair[1].node.digest());
    }
    comparison.unknown.extend(guards::loosened(pair).filter(|_| comparison.gained.is_empty()));
    comparison
}

fn exposures([old, new]: Both<Option<&Exposure>>, basis: Option<Digest>) -> Comparison {
    let difference = seatrial_network::compare(old, new);
    let object = new.or(old).map_or("", |exposure| &exposure.object);
    let gained = difference.gained.iter().map(|shift| change(shift, object));
    let lost = difference.lost.iter().map(|shift| {
        let mut change = change(shift, object);
        change.notes.extend(shift.opening.lingers.map(|why| format!("it may stay open: {why}")));
        change
    });
    let mut comparison = Comparison::new(gained.collect(), lost.collect());
    comparison.unknown.extend(difference.doubts.iter().map(|doubt| finding(doubt, object).about(basis)));
    comparison
}

fn change(shift: &Shift, object: &str) -> Change {
    let ranges = Vec::from_iter(shift.addresses.ranges().iter().map(ToString::to_string));
    let (named, rest) = ranges.split_at(ranges.len().min(NAMED_RANGES));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    let (way, (address, port)) = (&shift.opening, shift.witness);
    let target = way.target.as_str();
    let summary = format!("{target} ({}) from {}{more}", shift.ports, named.join(", "));
    let witness = json!({"address": address.to_string(), "target": target, "port": port, "rule": way.rule});
    let mut change = Change::new(summary, witness)
        .example(format!("{address} reaches port {port} of the {}, by `{}`", way.at, way.rule))
        .at(&way.span)
        .object(object)
        .scope("source", ranges)
        .scope("target", [target]);
    let unless = |name| format!("unless `{name}`, which is on both sides, lets these addresses in anyway");
    change.notes.extend(shift.unless_in.iter().map(unless));
    change
}
