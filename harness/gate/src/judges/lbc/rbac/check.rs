//! What the load balancer controller's own roles lack, when they are among the inputs.

use std::collections::HashSet;

use seatrial_inputs::Inputs;
use seatrial_provision::controller::Release;
use seatrial_rbac::{Authorizer, Binding, Decision, GROUP, Loaded, Object, Request, Role, Subject, User, Version};
use seatrial_report::{Finding, Severity};
use seatrial_source::Span;
use serde_json::json;

use super::needs::{ELBV2, Installation, Need, Purpose};
use crate::authorization::{self as denial, in_doubt, load};

const RULE: &str = "controller-rbac";

/// The controller, and the cluster as it finds it.
struct Actor<'a> {
    cluster: Authorizer,
    user: User,
    namespace: String,
    name: &'a str,
    /// The roles that are taken to be bound to it, since the files do not say.
    assumed: Vec<&'a Role>,
    /// The place of its main role, or else of a binding.
    place: Option<&'a Span>,
    /// Whether the files may hold only some of its roles.
    lacks_lock_role: bool,
    release_is_known: bool,
}

/// The controller's ServiceAccount in words, and the findings. `None` if its roles are not among the inputs.
pub(in crate::judges::lbc) fn check(
    inputs: &Inputs,
    account: Option<(&str, &str)>,
    release: Option<Release>,
    args: &[String],
    version: Version,
) -> Option<(String, Vec<Finding>)> {
    let mut deployed = account.map(|(namespace, name)| (namespace.to_owned(), name.to_owned()));
    let loaded = &load(inputs.objects.iter(), version, None).0;
    // A controller that names no namespace is applied together with the roles that name none.
    let reloaded;
    let loaded = match &mut deployed {
        Some((namespace, name)) if names_no_namespace(inputs, name) => {
            if loaded.namespace != "default" {
                namespace.clone_from(&loaded.namespace);
            } else if let Some(expected) = expected_namespace(loaded, name) {
                expected.clone_into(namespace);
            }
            reloaded = load(inputs.objects.iter(), version, Some(namespace)).0;
            &reloaded
        }
        _ => loaded,
    };
    let deployed = deployed.as_ref().map(|(namespace, name)| (namespace.as_str(), name.as_str()));
    let mut actor = Actor::find(loaded, deployed)?;
    actor.release_is_known = release.is_some();
    let installation = Installation { release: release.unwrap_or(Release::NEWEST), args, namespace: &actor.namespace };
    let mut findings = Vec::new();
    if let Some(role) = actor.assumed.first() {
        let names: Vec<_> = actor.assumed.iter().map(ToString::to_string).collect();
        let message =
            format!("no binding among the files gives the controller {}, so one is assumed", names.join(" or "));
        findings.push(placed(Finding::new(RULE, Severity::Note, message), role.span(), "").key("assumed"));
    }
    let mut reported = HashSet::new();
    for need in installation.needs(inputs) {
        // A write that is denied everywhere is one finding, whichever workload makes it.
        if let Some(finding) =
            actor.judge(&need).filter(|finding| reported.insert((finding.object.clone(), finding.key.clone())))
        {
            findings.push(finding);
        }
    }
    Some((format!("the controller's {}", actor.account()), findings))
}

/// Whether neither the ServiceAccount of this name nor a Deployment that runs as it names a namespace.
fn names_no_namespace(inputs: &Inputs, account: &str) -> bool {
    let is_its =
        |object: &&seatrial_inputs::Object| match object.node.at(&["spec", "template", "spec", "serviceAccountName"]) {
            Some(name) => name.as_str() == Some(account),
            None => object.is("", "ServiceAccount") && object.name() == account,
        };
    let mut own = inputs.objects.iter().filter(is_its).peekable();
    own.peek().is_some() && own.all(|object| object.namespace().is_none())
}

/// Where a ClusterRoleBinding expects the ServiceAccount of this name.
fn expected_namespace<'a>(loaded: &'a Loaded, account: &str) -> Option<&'a str> {
    let mut accounts = bindings(loaded).filter(|binding| binding.namespace().is_empty()).flat_map(accounts);
    accounts.find(|(namespace, name)| *name == account && !namespace.is_empty()).map(|(namespace, _)| namespace)
}

fn bindings(loaded: &Loaded) -> impl Iterator<Item = &Binding> {
    loaded
        .objects
        .iter()
        .filter_map(|object| if let Object::Binding(binding) = object { Some(&**binding) } else { None })
}

fn accounts(binding: &Binding) -> impl Iterator<Item = (&str, &str)> {
    binding.subjects().iter().filter_map(Subject::as_service_account)
}

impl<'a> Actor<'a> {
    /// `None` unless its ClusterRole, or a ClusterRoleBinding of its ServiceAccount, is among the files.
    fn find(loaded: &'a Loaded, deployed: Option<(&'a str, &'a str)>) -> Option<Self> {
        let roles = loaded
            .objects
            .iter()
            .filter_map(|object| if let Object::Role(role) = object { Some(&**role) } else { None });
        let bindings = || bindings(loaded);
        // People are given TargetGroupBindings too, but not the status of an Ingress with them.
        let main = roles.clone().find(|role| {
            role.mentions(ELBV2, "targetgroupbindings") && role.mentions("networking.k8s.io", "ingresses/status")
        });
        let holder =
            bindings().filter(|binding| main.is_some_and(|main| binding.refers_to(main))).flat_map(accounts).next();
        let (namespace, name) = deployed.or(holder).unwrap_or(("kube-system", "aws-load-balancer-controller"));
        let namespace = if namespace.is_empty() { &loaded.namespace } else { namespace };
        let wide = bindings().find(|binding| {
            binding.namespace().is_empty() && accounts(binding).any(|account| account == (namespace, name))
        });
        if main.is_none() && (deployed.is_none() || wide.is_none()) {
            return None;
        }
        let refused: HashSet<String> = loaded.refused.iter().map(|(object, _)| object.to_string()).collect();
        let is_unbound = |role: &&Role| {
            !bindings().any(|binding| binding.refers_to(role) && !refused.contains(&binding.to_string()))
        };
        let is_lock = |role: &&Role| {
            !role.namespace().is_empty()
                && (role.mentions("coordination.k8s.io", "leases") || role.mentions("", "configmaps"))
        };
        let mut assumed: Vec<&Role> = main.filter(is_unbound).into_iter().collect();
        let mut namespace = namespace.to_owned();
        let lacks_lock_role = !assumed.is_empty() && !roles.clone().any(|role| is_lock(&role));
        if !assumed.is_empty() {
            assumed.extend(roles.filter(is_lock).filter(is_unbound));
            // With nothing else to go by, the controller runs where its lock is.
            if let Some(lock) = assumed.get(1).filter(|_| deployed.or(holder).is_none()) {
                namespace = lock.namespace();
            }
        }
        let user = User::service_account(&namespace, name);
        let mut cluster = loaded.authorizer.clone();
        assumed.retain(|role| binding_of(role, &user).is_some_and(|binding| cluster.insert(binding).is_ok()));
        let place = main.and_then(Role::span).or(wide.and_then(Binding::span));
        Some(Self { cluster, user, namespace, name, assumed, place, lacks_lock_role, release_is_known: false })
    }

    fn account(&self) -> String {
        format!("ServiceAccount {}/{}", self.namespace, self.name)
    }

    fn judge(&self, need: &Need) -> Option<Finding> {
        let ask = |verb: &str| {
            let mut request = need.request.clone();
            request.verb = verb.to_owned();
            request
        };
        let missing: Vec<&str> = need
            .verbs
            .iter()
            .copied()
            .filter(|verb| self.cluster.decide(&self.user, &ask(verb)) != Decision::Allow)
            .collect();
        let request = ask(missing.first()?);
        // One finding for a Secret that cannot be read at all.
        if need.purpose == Purpose::OidcRotation && self.cluster.decide(&self.user, &ask("get")) != Decision::Allow {
            return None;
        }
        let explanation = self.cluster.explain(&self.user, &request);
        let is_write = need.cause.is_none() && !matches!(need.purpose, Purpose::Lock | Purpose::Watch);
        let shown = if is_write { request.clone().in_namespace("") } else { request.clone() };
        let object = need.cause.as_ref().map_or_else(|| self.account(), |(workload, _)| workload.clone());
        let key = format!("{} {} {}", missing.join(","), request.target(), request.name);
        if let Some(doubt) = explanation.doubt {
            return Some(in_doubt(&format!("whether the controller may {shown}"), doubt).object(object).key(key));
        }
        let open_question = match explanation.dangling.first() {
            Some(binding) => Some(format!("add {}, to which {binding} refers, to the files", binding.role_name())),
            None if need.purpose == Purpose::Lock && self.lacks_lock_role => {
                Some("add its leader election Role to the files".to_owned())
            }
            None => {
                need.since.filter(|_| !self.release_is_known).map(|_| "name its release with --controller".to_owned())
            }
        };
        let severity = match &open_question {
            _ if need.purpose.is_optional() => Severity::Warning,
            Some(_) => Severity::Unknown,
            None => Severity::Error,
        };
        let verbs = missing.join("`, `");
        let what = shown.to_string().split_once(' ').map(|(_, rest)| rest.to_owned()).unwrap_or_default();
        let mut finding = Finding::new(RULE, severity, format!("no rule gives the controller `{verbs}` on {what}"))
            .note(format!("without it, {}", need.purpose.without_it()))
            .object(object)
            .key(key);
        finding = match &need.cause {
            Some((_, span)) => finding.at(span, "names the Secret"),
            None => placed(finding, self.place, "the controller's role"),
        };
        if let Some((span, why)) = denial::nearest(&explanation) {
            finding = finding.related(span, why);
        }
        finding.notes.extend(need.since.map(|since| format!("it is needed from {since} on")));
        finding.notes.extend(
            self.cluster.authorize(&self.user, &request).err().map(|refusal| format!("the server says: {refusal}")),
        );
        finding.help.extend(open_question);
        Some(self.with_fix(finding, need, &shown, &missing))
    }

    fn with_fix(&self, finding: Finding, need: &Need, request: &Request, missing: &[&str]) -> Finding {
        if need.purpose != Purpose::OidcSecret {
            let role = match request.namespace.as_str() {
                "" => "its ClusterRole".to_owned(),
                namespace => format!("its Role in namespace `{namespace}`"),
            };
            return finding.help(format!("add this rule to {role}")).fix(denial::rule(request, missing));
        }
        let head = |kind: &str| {
            let (name, namespace) =
                (json!(format!("load-balancer-controller-reads-{}", request.name)), json!(request.namespace));
            (
                format!("apiVersion: {GROUP}/v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: {namespace}}}\n"),
                name,
            )
        };
        let ((role, name), (binding, _)) = (head("Role"), head("RoleBinding"));
        let subject =
            format!("{{kind: ServiceAccount, name: {}, namespace: {}}}", json!(self.name), json!(self.namespace));
        let rule = denial::rule(request, &["get", "list", "watch"]);
        finding.help("add a Role beside the Ingress, and bind it").fix(format!(
            "{role}rules:\n{rule}---\n{binding}roleRef: {{apiGroup: {GROUP}, kind: Role, name: {name}}}\nsubjects: [{subject}]\n"
        ))
    }
}

fn binding_of(role: &Role, user: &User) -> Option<Object> {
    let kind = if role.namespace().is_empty() { "ClusterRole" } else { "Role" };
    let binding = json!({
        "apiVersion": format!("{GROUP}/v1"),
        "kind": format!("{kind}Binding"),
        "metadata": {"name": format!("assumed:{}", role.name())},
        "roleRef": {"kind": kind, "name": role.name()},
        "subjects": [{"kind": "User", "name": user.name}],
    });
    Object::from_json(&binding, &role.namespace()).ok().flatten()
}

fn placed(finding: Finding, span: Option<&Span>, label: &str) -> Finding {
    match span {
        Some(span) => finding.at(span, label),
        None => finding,
    }
}
