//! What a change does to each installation: the order of a roll-out, what it loses, and which gains its release needs.

use std::collections::{BTreeSet, HashMap};

use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_inputs::{Chart, EntryPoint, Inputs, digest_of_all};
use seatrial_report::{Finding, Severity};
use seatrial_source::Span;

use super::asks::Ask;
use super::chart::release_of;
use super::check::staged;
use super::evaluate::declared;
use super::find;
use super::installation::{Installation, is_written_for};
use super::simulated::Staged;
use super::statements::{Statements, only_lists};
use super::text::Text;
use crate::environment::Environment;
use crate::installed::change::{Needs, RollOut, owns};
use crate::installed::link::Link;
use crate::judgement::Judgement;
use crate::options::CheckOptions;
use crate::pair::Pair;
use crate::partition::Group;
use crate::profile::version::Version;
use crate::sides::{Both, join_renamed, matched};

/// The installations of both sides of one environment.
pub(crate) struct Controllers<'a>(Both<Vec<Staged<'a>>>);

/// A release that is named for one side stands for the other too, unless that has one of its own.
pub(crate) fn align(inputs: Both<&Inputs>, options: Both<&mut CheckOptions>) {
    let [old, new] = options.map(|options| &mut options.controller);
    for profile in Vec::from_iter(new.all_profiles().cloned()) {
        let has_own = |side: usize, options| {
            find::installations(&profile, inputs[side], options)
                .is_ok_and(|all| all.iter().any(|it| it.release.is_some()))
        };
        if old.release_of(profile.name()).or(new.release_of(profile.name())).is_none() {
            continue;
        }
        match (has_own(0, old), has_own(1, new)) {
            (false, _) => old.name_as(new, profile.name()),
            (true, false) => new.name_as(old, profile.name()),
            (true, true) => {}
        }
    }
}

/// Whether a change touches objects that a profile reads. Most are inert to every other judge, and so in no other digest.
pub(crate) fn objects_differ(group: &Group, options: &CheckOptions) -> bool {
    let profiles = Vec::from_iter(options.controller.all_profiles());
    let mut kinds = BTreeSet::from_iter(profiles.iter().flat_map(|it| &it.model().kinds).map(String::as_str));
    kinds.insert("DaemonSet.apps");
    let [old, new] = [0, 1].map(|side| {
        let of_entry = |inputs| kinds.iter().flat_map(move |kind| declared(kind, inputs)).map(|(_, it)| it.0.digest());
        digest_of_all(group.side(side).flat_map(|entry| of_entry(entry.inputs())))
    });
    let has_controller = || {
        let inputs = EntryPoint::link(group.side(1));
        let charts = Vec::from_iter(Chart::all(&inputs));
        profiles
            .iter()
            .any(|it| find::among(it, &inputs, &charts, &options.controller).is_ok_and(|all| !all.is_empty()))
    };
    (old.is_none() || old != new) && has_controller()
}

/// A change must not excuse a gain by naming a resource itself, nor by leaving one unknown, which a star would stand for.
fn is_excusable(ask: &Ask, was_made: bool) -> bool {
    let name = (0..5).try_fold(ask.resource.clone(), |rest, _| Some(rest.split_once(":")?.1));
    let mut scope = ask.request_tags.0.iter().chain(&ask.tags.0).filter(|tag| tag.is_scope).peekable();
    let is_named =
        |name: Text| name.known().is_some() || name.symbols().next().is_none() && !name.start().starts_with("role/");
    ask.role.is_none()
        && ask.doubt.is_none()
        && match (ask.resource.known(), scope.peek()) {
            (Some("*"), _) => true,
            _ if ask.assumed.is_some() => false,
            _ if only_lists(ask.action) => true,
            (_, Some(_)) => scope.all(|tag| tag.is_sure && tag.key.known().is_some() && tag.value.known().is_some()),
            (_, None) => was_made && (ask.grant.is_some() || name.is_some_and(is_named)),
        }
}

impl<'a> Controllers<'a> {
    /// Adds what is found to each side's judgement. Without `is_deployed` there are none.
    pub(crate) fn new(
        environments: Both<&'a Environment<'a>>,
        is_deployed: bool,
        judgements: &mut Both<Judgement>,
    ) -> Self {
        Self([0, 1].map(|side| {
            let all = if is_deployed { staged(environments[side], &mut judgements[side]) } else { Vec::new() };
            all.iter().for_each(|staged| judgements[side].merge(staged.judge()));
            all
        }))
    }

    fn pairs(&self) -> impl Iterator<Item = Both<&Staged<'a>>> {
        let key = |it: &Staged<'a>| (it.installation.name().to_owned(), it.installation.title.clone());
        let mut pairs = matched(self.0.each_ref(), key, |_| "".as_ref());
        join_renamed(&mut pairs, |old, new| old.installation.name() == new.installation.name());
        pairs.into_iter().filter_map(|[old, new]| Some([old?, new?]))
    }

    pub(crate) fn roll_outs(&self) -> Vec<RollOut> {
        let findings = |own: &Staged, other: &Staged| {
            // A release comes with its settings, which the other release may not know.
            let Installation { release, given, values, .. } = other.installation.clone();
            let staged = Staged::new(
                Installation { release, given, values, ..own.installation.clone() },
                own.inputs,
                own.options,
            );
            staged.iter().flat_map(|it| Vec::from_iter(it.judge().all_findings().cloned())).collect()
        };
        let roll_out = |[old, new]: Both<&Staged>| {
            let (from, to) = old.installation.release.zip(new.installation.release).filter(|(from, to)| from != to)?;
            let (name, from, to) = (new.installation.name().to_owned(), from.to_string(), to.to_string());
            Some(RollOut { name, from, to, lagging: findings(new, old), leading: findings(old, new) })
        };
        self.pairs().filter_map(roll_out).collect()
    }

    /// A role that is gone. `check` cannot miss it, since it may always have been elsewhere.
    pub(crate) fn losses(&self) -> Vec<Finding> {
        let loss = |[was, is]: Both<&Staged>| {
            let role = was.link.as_ref().ok().filter(|link| !link.is_given)?.role?;
            let is_needed = is.asks().iter().any(|ask| ask.is_needed());
            let message = format!("{}: the controller loses its role", is.installation.name());
            let finding = Finding::new("controller-broken", Severity::Error, message)
                .at(&role.span, "it had this before the change");
            (matches!(is.link, Err(None)) && is_needed && is.inputs.unread().is_empty())
                .then(|| finding.help("put it back, or remove the controller in the same change"))
        };
        self.pairs().filter_map(loss).collect()
    }

    /// The requests of each release whose own policies these are, and whatever else such a release may list. A profile
    /// of the user's own excuses nothing, since the change may have written it.
    pub(crate) fn needs(&self, pair: &Pair, gained: &[&Span]) -> Option<Needs> {
        let is_own = |it: &&Staged| {
            let is_built_in = it.options.profiles.iter().all(|own| own.name() != it.installation.name());
            // Every pod on a node has the node's role, which only the node's own agent may need wider.
            let is_its = |link: &Link| {
                (link.nodes.is_empty() || it.installation.profile.marks().runs_on_every_node)
                    && owns(link, pair, gained, it.inputs, &|policy| it.pod.resembles(policy))
            };
            is_built_in
                && it.installation.release == Some(it.installation.simulated_as())
                && it.link.as_ref().is_ok_and(is_its)
        };
        let (mut statements, mut reasons, mut names) = (Statements::default(), HashMap::new(), Vec::new());
        for staged in self.0[1].iter().filter(is_own) {
            let (profile, release) = (staged.installation.profile.model(), staged.installation.simulated_as());
            names.push(format!("{} {release}", profile.name));
            // The new release, with the objects and settings that were there before.
            let was = self.pairs().find(|[_, new]| std::ptr::eq(*new, staged)).and_then(|[old, _]| {
                let installation = Installation { release: Some(release), ..old.installation.clone() };
                Staged::new(installation, old.inputs, old.options).ok()
            });
            let before = BTreeSet::from_iter(was.iter().flat_map(|it| it.asks()).map(|ask| ask.digest()));
            for ask in staged.asks() {
                if is_excusable(&ask, before.contains(&ask.digest())) {
                    statements.allow_loosely(&ask);
                }
            }
            for call in profile.calls.iter().filter(|call| call.releases.contains(release)) {
                for action in &call.actions {
                    let why = format!("{} {release} calls it; without it, {}", profile.name, call.effect);
                    reasons.entry(action.to_lowercase()).or_insert(why);
                    if call.resources.is_empty() && only_lists(action) {
                        statements.add(BTreeSet::new(), action, "*".into());
                    }
                }
            }
        }
        let policy =
            Policy::from_json("what the release needs", statements.document().to_string(), PolicyKind::Identity);
        (!names.is_empty()).then(|| Needs {
            sets: policy.into_iter().map(PolicySet::from).collect(),
            otherwise: format!(
                "{} does not need all of this; `seatrial iam least` prints what it does",
                names.join(" or ")
            ),
            why: Box::new(move |action| reasons.get(&action.to_lowercase()).cloned()),
        })
    }

    /// Whether a controller may feel what a pair loses: they are its policies, or nothing says which those are.
    pub(crate) fn may_feel(&self, name: &str, pair: &Pair) -> bool {
        let is_its = |it: &Staged| match it.link.as_ref().ok().filter(|link| link.role.is_some()) {
            Some(link) => {
                link.role.iter().chain(&link.nodes).any(|role| pair.role.as_ref() == Some(&role.name))
                    || pair.role.is_none() && pair.written[0].iter().any(|it| it.kind == PolicyKind::Scp)
            }
            None => is_written_for(&it.installation.profile, &pair.old),
        };
        self.0[1].iter().any(|it| it.installation.name() == name && is_its(it))
    }

    /// Whether the release that a chart holds was named with an option, and simulated.
    pub(crate) fn was_named(&self, chart: &str, version: &str) -> bool {
        self.0[1].iter().map(|it| &it.installation).filter(|it| it.is_named).any(|it| {
            let own = it.profile.model().chart.as_ref().filter(|own| own.name == chart);
            own.zip(Version::of_tag(version)).is_some_and(|(own, version)| release_of(own, version) == it.release)
        })
    }

    pub(crate) fn is_any_named(&self) -> bool {
        self.0[1].iter().any(|it| it.installation.is_named)
    }
}
