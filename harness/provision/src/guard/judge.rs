//! Policies, and the decisions of theirs that are worth keeping.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxBuildHasher, FxHashMap};
use seatrial_iam::{Decision, PolicySet};

use super::Check;
use super::context::{self, Caller};

/// The policies that bind the caller. Clones share their decisions, so make it once for many guards.
#[derive(Clone)]
pub struct Policies(Arc<Shared>);

struct Shared {
    set: PolicySet,
    /// The context keys that they read. No other key can change a decision, so no other is put in a request.
    /// Absent if some are not known.
    keys: Option<Vec<String>>,
    caches: Mutex<Vec<(Caller, Arc<Cache>)>>,
}

/// Decided checks, by the hash of their question. Most come again in every simulation.
type Cache = RwLock<FxHashMap<u64, Arc<Check>>>;

/// Checks on a workload's own resources do not come again in another's simulation, and would fill the memory.
const CACHED: usize = 1024;

impl Policies {
    pub fn new(set: PolicySet) -> Self {
        Self(Arc::new(Shared { keys: set.keys().map(Vec::from_iter), set, caches: Mutex::default() }))
    }

    pub(super) fn decide(&self, check: &Check, caller: &Caller) -> Decision {
        self.0.set.decide(&context::request(check, caller, self.0.keys.as_deref()))
    }

    pub(super) fn judge(self, caller: &Caller) -> Judge {
        let cache = {
            let mut caches = self.0.caches.lock();
            let known = caches.iter().find(|(known, _)| known == caller).map(|(_, cache)| cache.clone());
            known.unwrap_or_else(|| {
                let cache = Arc::<Cache>::default();
                caches.push((caller.clone(), cache.clone()));
                cache
            })
        };
        Judge { policies: self, cache }
    }
}

impl fmt::Debug for Policies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.set.fmt(f)
    }
}

/// Policies, for one caller.
pub(super) struct Judge {
    policies: Policies,
    cache: Arc<Cache>,
}

impl Judge {
    pub(super) fn decide(&self, mut check: Check, caller: &Caller) -> Arc<Check> {
        let key = FxBuildHasher.hash_one(check.question());
        let cache = self.cache.read();
        if let Some(known) = cache.get(&key).filter(|known| known.question() == check.question()) {
            return known.clone();
        }
        let has_room = cache.len() < CACHED;
        drop(cache);
        let Shared { set, keys, .. } = &*self.policies.0;
        let request = context::request(&check, caller, keys.as_deref());
        check.decision = set.decide(&request);
        check.explanation = (check.decision != Decision::Allow).then(|| set.explain(&request));
        let check = Arc::new(check);
        if has_room {
            self.cache.write().insert(key, check.clone());
        }
        check
    }
}
