//! Simulates a workload through its routine life.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::executor::block_on;
use seatrial_provision::controller::{Controller, Event, Fields, Remark, RemarkKind};
use seatrial_provision::guard::{Guard, Mode, Recorded};
use seatrial_provision::port::cluster::GATEWAY_SETTINGS;
use seatrial_provision::port::{Aws, Call, Interceptor, PortError};
use serde_json::{Value, json};

use super::named::Named;
use super::setup::Setup;
use super::stage::Stage;
use super::workloads::Workload;

const ALB: &str = "alb.ingress.kubernetes.io/";
const CONFIGURATION: &str = "LoadBalancerConfiguration";

/// One change to a workload.
#[derive(Clone)]
pub(super) enum Step {
    Create,
    Restart,
    InsertPath,
    EditPath,
    RemovePath,
    NarrowRanges,
    ReplacePods,
    Annotate(Vec<(String, String)>),
    Delete,
}

pub(super) const LIFECYCLE: [Step; 8] = [
    Step::Create,
    Step::Restart,
    Step::InsertPath,
    Step::EditPath,
    Step::RemovePath,
    Step::NarrowRanges,
    Step::ReplacePods,
    Step::Delete,
];

impl Step {
    pub(super) fn when(&self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Restart => "restart",
            Self::Delete => "delete",
            _ => "update",
        }
    }

    /// A clause: "when a path is edited".
    pub(super) fn occasion(&self) -> &'static str {
        match self {
            Self::Create => "on creation",
            Self::Restart => "when the controller restarts",
            Self::InsertPath => "when a path is inserted",
            Self::EditPath => "when a path is edited",
            Self::RemovePath => "when a path is removed",
            Self::NarrowRanges => "when the source ranges are narrowed",
            Self::ReplacePods => "when the pods are replaced",
            Self::Annotate(_) => "when the annotation changes",
            Self::Delete => "on deletion",
        }
    }
}

/// What to simulate.
#[derive(Clone, Copy)]
pub(super) struct Simulation<'a> {
    pub(super) setup: &'a Setup,
    pub(super) workload: &'a Workload<'a>,
    pub(super) steps: &'a [Step],
    pub(super) tagged_subnets: bool,
}

/// How a simulation ended before its last step.
pub(super) enum Halt {
    Event(Box<Event>),
    Logged(Box<Remark>),
    /// The API server or a webhook would not take this object, by its title.
    Rejected(Option<String>, String),
}

#[derive(Default)]
pub(super) struct Simulated<'a> {
    pub(super) calls: Vec<(&'a Step, Recorded)>,
    /// Those of the first step. Later ones would be about the simulation's own edits.
    pub(super) remarks: Vec<Remark>,
    pub(super) halt: Option<(&'a Step, Halt)>,
    /// Whether no manifest mentions Shield.
    pub(super) shield_unasked: bool,
}

/// Lets every call through but one, which the guard answers.
struct Tripwire {
    calls: AtomicUsize,
    at: usize,
    guard: Arc<Guard>,
}

#[async_trait::async_trait]
impl Interceptor for Tripwire {
    async fn before(&self, call: &Call<'_>) -> Result<(), PortError> {
        if self.calls.fetch_add(1, Ordering::Relaxed) == self.at { self.guard.before(call).await } else { Ok(()) }
    }
}

impl<'a> Simulation<'a> {
    /// Every call goes through, whatever the policies say of it.
    pub(super) fn run(self) -> Simulated<'a> {
        block_on(self.simulate(None))
    }

    /// What would be seen if that call of [`Simulated::calls`] were refused.
    pub(super) fn refusing(self, call: usize) -> Option<Halt> {
        block_on(self.simulate(Some(call))).halt.map(|(_, halt)| halt)
    }

    async fn simulate(self, refuse: Option<usize>) -> Simulated<'a> {
        let mut simulated = Simulated::default();
        let mut edits = Vec::new();
        for step in self.steps {
            if let Step::Annotate(pairs) = step {
                edits.push(json!({"metadata": {"annotations": pairs.iter().cloned().collect::<Value>()}}));
            }
        }
        let mut named = Named::read(self.workload.all().map(|manifest| &*manifest.json).chain(&edits));
        // The account may be subscribed whether or not a manifest asks for Shield.
        simulated.shield_unasked = !std::mem::replace(&mut named.shield, true);
        let stage = match Stage::new(self.setup, self.tagged_subnets, &named, named.discoverable(true)).await {
            Ok(stage) => stage,
            Err(error) => {
                return Simulated { halt: Some((&Step::Create, Halt::Rejected(None, error.to_string()))), ..simulated };
            }
        };
        let guard = stage.guard(if refuse.is_some() { Mode::Stop } else { Mode::Note });
        let interceptor: Arc<dyn Interceptor> = match refuse {
            Some(at) => Arc::new(Tripwire { calls: AtomicUsize::new(0), at, guard: guard.clone() }),
            None => guard.clone(),
        };
        let aws = stage.aws().behind(&interceptor);
        let configurations = self.workload.supports.iter().filter(|it| it.kind() == CONFIGURATION);
        let members = self.workload.members.iter().chain(configurations).map(|it| (*it.json).clone()).collect();
        let mut cast = Cast { controller: stage.start(&aws), stage, aws, members };
        for step in self.steps {
            let outcome = cast.take(step, self.workload).await;
            simulated.calls.extend(guard.take_record().into_iter().map(|call| (step, call)));
            let (logged, remarks): (Vec<_>, _) =
                cast.controller.take_remarks().into_iter().partition(|remark| remark.kind == RemarkKind::LoggedFailure);
            if matches!(step, Step::Create) {
                simulated.remarks = remarks;
            }
            if let Some(halt) = outcome.err().or(logged.into_iter().next().map(Box::new).map(Halt::Logged)) {
                simulated.halt = Some((step, halt));
                break;
            }
        }
        simulated
    }
}

/// A simulation in progress.
struct Cast<'a> {
    stage: Stage<'a>,
    aws: Aws,
    controller: Controller,
    /// What the steps edit: the members, and a Gateway's configurations.
    members: Vec<Value>,
}

impl From<PortError> for Halt {
    fn from(error: PortError) -> Self {
        Self::Rejected(None, error.to_string())
    }
}

impl Cast<'_> {
    async fn take(&mut self, step: &Step, workload: &Workload<'_>) -> Result<(), Halt> {
        match step {
            Step::Create => self.create(workload).await?,
            Step::Restart => self.controller = self.stage.start(&self.aws),
            Step::ReplacePods => self.stage.replace_pods().await?,
            Step::Delete => {
                // Whoever deletes it turns its protection off first, since the controller would refuse.
                self.edit(unprotect).await?;
                self.settle().await?;
                for member in &self.members {
                    self.stage.delete(member).await?;
                }
            }
            Step::InsertPath | Step::EditPath | Step::RemovePath => {
                let has_paths = |it: &&mut Value| matches!(it["kind"].text(), "Ingress" | "HTTPRoute" | "GRPCRoute");
                let Some(member) = self.members.iter_mut().find(has_paths) else { return Ok(()) };
                let edited =
                    if member["kind"] == "Ingress" { edit_paths(member, step) } else { edit_route(member, step) };
                if edited.is_none() {
                    return Ok(());
                }
                self.stage.apply(member.clone()).await?;
            }
            Step::NarrowRanges => {
                self.configure_gateway().await?;
                self.edit(narrow).await?;
            }
            Step::Annotate(pairs) => {
                self.edit(|member| pairs.iter().all(|(key, value)| annotate(member, key, value))).await?
            }
        }
        self.settle().await
    }

    async fn create(&mut self, workload: &Workload<'_>) -> Result<(), Halt> {
        for manifest in workload.supports.iter().chain(&workload.members) {
            let rejected = |why| Halt::Rejected(Some(manifest.title()), why);
            if let Some(why) = self.controller.objection(&manifest.json).await? {
                return Err(rejected(why));
            }
            self.stage.apply((*manifest.json).clone()).await.map_err(|error| rejected(error.to_string()))?;
        }
        Ok(())
    }

    /// A Gateway needs a configuration to hold its source ranges.
    async fn configure_gateway(&mut self) -> Result<(), PortError> {
        let has_one = self.members.iter().any(|member| member["kind"] == CONFIGURATION);
        let Some(gateway) = self.members.first_mut().filter(|it| it["kind"] == "Gateway" && !has_one) else {
            return Ok(());
        };
        let reference = json!({"group": GATEWAY_SETTINGS, "kind": CONFIGURATION, "name": "seatrial"});
        gateway["spec"]["infrastructure"] = json!({"parametersRef": reference});
        self.stage.apply(gateway.clone()).await?;
        let (version, metadata) =
            (format!("{GATEWAY_SETTINGS}/v1"), json!({"namespace": gateway.namespace(), "name": "seatrial"}));
        self.members.push(json!({"apiVersion": version, "kind": CONFIGURATION, "metadata": metadata, "spec": {}}));
        Ok(())
    }

    /// Applies each member that the change says it changed.
    async fn edit(&mut self, change: impl Fn(&mut Value) -> bool) -> Result<(), PortError> {
        for member in &mut self.members {
            if change(member) {
                self.stage.apply(member.clone()).await?;
            }
        }
        Ok(())
    }

    async fn settle(&mut self) -> Result<(), Halt> {
        self.controller
            .settle()
            .await?
            .into_iter()
            .find(Event::is_warning)
            .map_or(Ok(()), |event| Err(Halt::Event(Box::new(event))))
    }
}

fn annotate(object: &mut Value, key: &str, value: &str) -> bool {
    object["metadata"]["annotations"][key] = value.into();
    true
}

/// The simulation's own rule comes first, so that inserting and removing it moves every other.
fn edit_paths(ingress: &mut Value, step: &Step) -> Option<()> {
    let spec = &mut ingress["spec"];
    if !matches!(step, Step::InsertPath) {
        let rules = spec.get_mut("rules")?.as_array_mut()?;
        let path = rules
            .first_mut()?
            .pointer_mut("/http/paths/0/path")
            .filter(|path| path.text().starts_with("/seatrial-"))?;
        *path = "/seatrial-edited".into();
        if matches!(step, Step::RemovePath) {
            rules.remove(0);
        }
        return Some(());
    }
    let paths = spec["rules"].items().iter().flat_map(|rule| rule["http"]["paths"].items());
    let backends = paths.map(|path| &path["backend"]).chain(spec.get("defaultBackend"));
    // A redirect may be dropped, or shadow the rest.
    let backend = backends.min_by_key(|backend| backend["service"]["port"]["name"] == "use-annotation")?;
    let rule = json!({"http": {"paths": [{"path": "/seatrial-inserted", "pathType": "Exact", "backend": backend}]}});
    spec["rules"] = std::iter::once(rule).chain(spec["rules"].items().iter().cloned()).collect();
    Some(())
}

/// The simulation's own rule is the route's first with another match, so specific that it moves the others.
fn edit_route(route: &mut Value, step: &Step) -> Option<()> {
    let is_grpc = route["kind"] == "GRPCRoute";
    let matches = |name: &str| match is_grpc {
        true => json!([{"method": {"service": format!("seatrial.{name:_<64}"), "method": "Call"}}]),
        false => json!([{"path": {"type": "Exact", "value": format!("/seatrial-{name:_<64}")}}]),
    };
    let rules = route["spec"].get_mut("rules")?.as_array_mut()?;
    let mut own = rules.first().filter(|rule| rule.is_object())?.clone();
    own["matches"] = matches(if matches!(step, Step::InsertPath) { "inserted" } else { "edited" });
    if !matches!(step, Step::InsertPath) {
        rules.pop();
    }
    rules.extend((!matches!(step, Step::RemovePath)).then_some(own));
    Some(())
}

fn narrow(object: &mut Value) -> bool {
    // A range for documentation, and of an odd size, so that it differs from whatever was there.
    const RANGE: &str = "192.0.2.8/31";
    match (object["kind"].text(), object["spec"]["type"].text()) {
        ("Ingress", _) => annotate(object, &format!("{ALB}inbound-cidrs"), RANGE),
        ("Service", "LoadBalancer") => {
            object["spec"]["loadBalancerSourceRanges"] = json!([RANGE]);
            true
        }
        (CONFIGURATION, _) => {
            object["spec"]["sourceRanges"] = json!([RANGE]);
            true
        }
        _ => false,
    }
}

fn unprotect(object: &mut Value) -> bool {
    const KEY: &str = "deletion_protection.enabled";
    if let Some(attributes) = object["spec"].get_mut("loadBalancerAttributes").and_then(Value::as_array_mut) {
        return attributes.iter_mut().filter(|it| it["key"] == KEY).map(|it| it["value"] = "false".into()).count() > 0;
    }
    let annotations = object["metadata"].get_mut("annotations").and_then(Value::as_object_mut).into_iter().flatten();
    let protecting = annotations.filter(|(key, value)| key.ends_with("attributes") && value.text().contains(KEY));
    // Of a repeated key, the last counts.
    protecting.map(|(_, value)| *value = format!("{},{KEY}=false", value.text()).into()).count() > 0
}
