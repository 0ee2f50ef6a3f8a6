//! One installation of a controller that a profile describes, however the files declare it.

use seatrial_iam::{HOLE, PolicySet, Request};
use seatrial_inputs::{ItemId, Values};
use seatrial_report::Finding;
use seatrial_source::{Digest, Node, Span};

use super::settings::Given;
use crate::installed::account::Account;
use crate::installed::pod::Pod;
use crate::profile::Profile;
use crate::profile::version::Version;

#[derive(Clone)]
pub(super) struct Installation {
    pub(super) profile: Profile,
    /// What declares it. Empty for one that only an option names.
    pub(super) title: String,
    /// Where its release is said, and why that names none.
    pub(super) place: Option<(Span, String)>,
    pub(super) release: Option<Version>,
    /// Whether `--controller` names it.
    pub(super) is_named: bool,
    pub(super) is_add_on: bool,
    /// Present if a chart installs it.
    pub(super) chart_version: Option<Option<Version>>,
    pub(super) release_name: Option<Node>,
    /// Its chart's, or its add-on's configuration.
    pub(super) values: Values,
    pub(super) given: Given,
    /// What could change anything about it, and was not read.
    pub(super) vague: Option<Finding>,
    pub(super) cluster: Option<Node>,
    pub(super) region: Option<Node>,
    pub(super) account: Option<Account>,
    pub(super) addon_association: Option<Node>,
    /// The name of the role that eksctl would make for it.
    pub(super) own_role: Option<String>,
    pub(super) keys: Option<Span>,
    pub(super) is_on_host_network: bool,
    pub(super) rests_on: Vec<ItemId>,
    pub(super) digest: Option<Digest>,
}

impl Installation {
    pub(super) fn new(profile: &Profile, title: &str) -> Self {
        Self {
            profile: profile.clone(),
            title: title.to_owned(),
            place: None,
            release: None,
            is_named: false,
            is_add_on: false,
            chart_version: None,
            release_name: None,
            values: Values::default(),
            given: Given::default(),
            vague: None,
            cluster: None,
            region: None,
            account: None,
            addon_association: None,
            own_role: None,
            keys: None,
            is_on_host_network: profile.marks().runs_on_every_node,
            rests_on: Vec::new(),
            digest: Some(Digest::of([profile.name()])),
        }
    }

    pub(super) fn name(&self) -> &str {
        self.profile.name()
    }

    pub(super) fn span(&self) -> Option<&Span> {
        self.place.as_ref().map(|(span, _)| span)
    }

    /// Its release; or for one that the profile lacks, the nearest below; or the newest.
    pub(super) fn simulated_as(&self) -> Version {
        let all = &self.profile.model().releases;
        let nearest = all.iter().rfind(|known| self.release.is_none_or(|own| **known <= own));
        nearest.or(all.first()).copied().unwrap_or_default()
    }

    pub(super) fn usual_account(&self) -> Account {
        let (namespace, name) = &self.profile.model().service_account;
        Account::usual(Some(namespace), name)
    }

    /// With `takes_any_policy`, there is just one and it can be nobody else's.
    pub(super) fn pod(&self, takes_any_policy: bool) -> Pod {
        let (profile, model) = (self.profile.clone(), self.profile.model());
        let able = model.releases.iter().find(|it| Some(**it) > self.release && model.pod_identity.contains(**it));
        let old = self.release.filter(|release| !model.pod_identity.contains(*release));
        Pod {
            span: self.span().cloned(),
            account: self.account.clone(),
            usual: self.usual_account(),
            is_namespace_open: true,
            keys: self.keys.clone(),
            cluster: self.cluster.clone(),
            region: self.region.clone(),
            recognises: Box::new(move |set| takes_any_policy || is_written_for(&profile, set)),
            words: vec![model.name.clone(), model.name.replace('-', "_")],
            owns_named_files: self.is_named,
            may_use_nodes_role: true,
            old_sdk: old.map(|it| (it.to_string(), able.map_or("a newer release".into(), ToString::to_string))),
            addon_association: self.addon_association.clone(),
        }
    }
}

/// Whether some known policies may allow an action of its signature, on any resource and under any condition.
pub(super) fn is_written_for(profile: &Profile, set: &PolicySet) -> bool {
    let known = PolicySet::from(Vec::from_iter(set.identity.iter().filter(|it| it.size() > 0).cloned()));
    let anything = format!("arn:{HOLE}:{HOLE}:{HOLE}:{HOLE}:{HOLE}");
    let may_allow = |action| !known.decide(&Request::new(action, &anything).with_unknown_prefix("")).is_denied();
    profile.model().signature.iter().any(may_allow)
}
