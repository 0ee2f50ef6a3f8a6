//! The two sides of a change, and which things on them are the same thing.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::path::Path;

use seatrial_inputs::Object;

use crate::stages;

/// Something of each side, old then new.
pub(crate) type Both<T> = [T; 2];

/// An object with its other state.
pub(crate) type Twins<'a> = Both<Option<&'a Object>>;

pub(crate) fn is_changed(twins: &Twins) -> bool {
    let [old, new] = twins.map(|object| object?.node.digest());
    old.is_none() || old != new
}

/// By name. Namesakes go first to the one in the same place, then in the same folder. Nothing moves from one stage to
/// another, or out of a test's fixtures: there it is removed, and here it is added.
pub(crate) fn matched<'p, T: Copy, K: Eq + Hash>(
    sides: Both<impl IntoIterator<Item = T>>,
    name: impl Fn(T) -> K,
    place: impl Fn(T) -> &'p Path,
) -> Vec<Both<Option<T>>> {
    let [old, new] = sides.map(Vec::from_iter);
    let mut left: Vec<_> = old.iter().copied().map(Some).collect();
    let mut pairs: Vec<_> = new.iter().map(|item| [None, Some(*item)]).collect();
    let narrowings: [fn(&Path) -> Option<&Path>; 3] = [|place| Some(place), Path::parent, |_| None];
    for (round, part) in narrowings.into_iter().enumerate() {
        let key = |item: T| (name(item), part(place(item)), (round > 0).then(|| stages::of(place(item))));
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (at, item) in left.iter().enumerate().filter_map(|(at, item)| Some((at, (*item)?))) {
            waiting.entry(key(item)).or_default().push_back(at);
        }
        for ([was, _], item) in pairs.iter_mut().zip(&new).filter(|([was, _], _)| was.is_none()) {
            let at = waiting.get_mut(&key(*item)).and_then(VecDeque::pop_front);
            *was = at.and_then(|at| left[at].take());
        }
    }
    pairs.extend(left.into_iter().flatten().map(|item| [Some(item), None]));
    pairs
}

/// Matches what is still without its other state again, by another name. What has no such name stays alone.
pub(crate) fn rematch<'p, T: Copy, K: Eq + Hash>(
    pairs: &mut Vec<Both<Option<T>>>,
    name: impl Fn(usize, T) -> Option<K>,
    place: impl Fn(T) -> &'p Path,
) {
    let mut alone = [Vec::new(), Vec::new()];
    pairs.retain(|pair| match *pair {
        [Some(item), None] if name(0, item).is_some() => (alone[0].push((0, item)), false).1,
        [None, Some(item)] if name(1, item).is_some() => (alone[1].push((1, item)), false).1,
        _ => true,
    });
    let again = matched(alone, |(side, item)| name(side, item), |(_, item)| place(item));
    pairs.extend(again.into_iter().map(|pair| pair.map(|item| item.map(|(_, item)| item))));
}

/// If matching left just one on each side, joins the two where they may be one thing under a new name.
pub(crate) fn join_renamed<T: Copy>(pairs: &mut Vec<Both<Option<T>>>, may_be_one: impl Fn(T, T) -> bool) {
    let lacking = |side: usize| Vec::from_iter((0..pairs.len()).filter(|at| pairs[*at][side].is_none()));
    if let (&[added], &[removed]) = (&lacking(0)[..], &lacking(1)[..])
        && pairs[removed][0].zip(pairs[added][1]).is_some_and(|(old, new)| may_be_one(old, new))
    {
        pairs[added][0] = pairs[removed][0];
        pairs.remove(removed);
    }
}
