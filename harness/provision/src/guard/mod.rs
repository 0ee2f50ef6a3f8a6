//! Turns each call into the IAM requests that AWS would check, judges them, records them, and refuses in AWS's words.
//!
//! No free emulator enforces IAM, so this one guard stands in front of every back end.

mod context;
mod judge;
mod listed;
mod lower;
pub mod query;
mod record;
mod refusal;
mod table;

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use seatrial_iam::Decision;

use crate::port::{Aws, Call, Interceptor, PortError, Result};
use context::Caller;
use judge::Judge;
pub use judge::Policies;
pub use listed::Site;
pub use record::{Check, Class, Recorded};
pub use refusal::web_identity_refusal;

/// What happens to a call that is not allowed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// It is refused, as by AWS. One that cannot be decided fails as unsupported.
    #[default]
    Stop,
    /// It is recorded and goes through, so that one run shows every gap.
    Note,
}

/// How a [`Guard`] judges. Start from the default, which allows everything.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GuardSettings {
    /// Without any, everything is allowed.
    pub policies: Option<Policies>,
    /// The caller's role. Without one, `aws:PrincipalArn` is unknown.
    pub role_arn: Option<String>,
    pub mode: Mode,
    /// The classes of check that can stop a call. The others are judged and recorded all the same.
    pub enforced: Vec<Class>,
    /// Why the role cannot be assumed. Every call fails with it, in either mode.
    pub unassumable: Option<PortError>,
    /// Ids and ARNs of what the controller did not create. In a real account they may have tags beyond those seen here.
    pub foreign: BTreeSet<String>,
    /// Whether the ids that the embedded account made up, and the names that hash a UID, count as unknown.
    pub opaque_names: bool,
}

impl Default for GuardSettings {
    fn default() -> Self {
        Self {
            policies: None,
            role_arn: None,
            mode: Mode::Stop,
            enforced: vec![Class::Own, Class::TagOnCreate],
            unassumable: None,
            foreign: BTreeSet::new(),
            opaque_names: false,
        }
    }
}

/// Enforces IAM on the calls that pass it.
pub struct Guard {
    lookup: Aws,
    caller: Caller,
    mode: Mode,
    enforced: Vec<Class>,
    foreign: BTreeSet<String>,
    unassumable: Option<PortError>,
    state: Mutex<State>,
}

struct State {
    judge: Option<Judge>,
    record: Vec<Recorded>,
}

impl Guard {
    /// `lookup` is where it reads the tags of resources. It must not itself be behind this guard.
    pub fn new(settings: GuardSettings, lookup: Aws) -> Arc<Self> {
        let GuardSettings { policies, role_arn, mode, enforced, unassumable, foreign, opaque_names } = settings;
        let caller = Caller { location: lookup.location.clone(), role_arn, opaque_names };
        let judge = policies.map(|policies| policies.judge(&caller));
        let state = Mutex::new(State { judge, record: Vec::new() });
        Arc::new(Self { lookup, caller, mode, enforced, foreign, unassumable, state })
    }

    /// The same services, behind this guard.
    pub fn protect(self: &Arc<Self>, aws: &Aws) -> Aws {
        let interceptor: Arc<dyn Interceptor> = self.clone();
        aws.behind(&interceptor)
    }

    /// Judges later calls by other policies, as when a role is edited under a running controller.
    pub fn set_policies(&self, policies: Option<Policies>) {
        self.state.lock().judge = policies.map(|policies| policies.judge(&self.caller));
    }

    /// The calls since the record was last taken, in order.
    pub fn take_record(&self) -> Vec<Recorded> {
        std::mem::take(&mut self.state.lock().record)
    }

    /// Judges one call, and gives its entry to the caller and not to the record. The result is what the call's maker
    /// is to get.
    pub async fn examine(&self, call: &Call<'_>) -> (Recorded, Result<()>) {
        let row = table::find(call.service, call.operation);
        let checks = match (&self.unassumable, row) {
            (Some(error), _) => Err(error.clone()),
            (None, None) => Err(refusal::unmapped(call, "seatrial does not know which permissions AWS checks for it")),
            (None, Some(row)) => self.checks(row, call).await,
        };
        let objection = checks.as_deref().ok().and_then(|checks| self.objection(checks)).cloned();
        let (checks, answer) = match (checks, &objection) {
            (Err(error), _) => (Vec::new(), Err(error)),
            (Ok(checks), Some(check)) if self.mode == Mode::Stop => {
                (checks, Err(refusal::of(call, check, &self.caller)))
            }
            (Ok(checks), _) => (checks, Ok(())),
        };
        let recorded = Recorded {
            service: call.service,
            operation: call.operation.to_owned(),
            action: row.map_or_else(|| refusal::action(call).into(), |row| row.action.into()),
            checks,
            refused: answer.is_err(),
            objection,
        };
        (recorded, answer)
    }

    async fn checks(&self, row: &'static table::Row, call: &Call<'_>) -> Result<Vec<Arc<Check>>> {
        let asked = lower::lower(row, call, &self.lookup).await?;
        let state = self.state.lock();
        let judged = asked.into_iter().map(|asked| {
            let check = asked.into_check(&self.foreign);
            match &state.judge {
                Some(judge) => judge.decide(check, &self.caller),
                None => Arc::new(Check { decision: Decision::Allow, ..check }),
            }
        });
        Ok(judged.collect())
    }

    fn objection<'a>(&self, checks: &'a [Arc<Check>]) -> Option<&'a Arc<Check>> {
        let enforced = || checks.iter().filter(|check| self.enforced.contains(&check.class));
        let denied = enforced().find(|check| check.decision.is_denied());
        denied.or_else(|| enforced().find(|check| check.decision != Decision::Allow))
    }
}

#[async_trait::async_trait]
impl Interceptor for Guard {
    async fn before(&self, call: &Call<'_>) -> Result<()> {
        let (recorded, answer) = self.examine(call).await;
        self.state.lock().record.push(recorded);
        answer
    }
}
