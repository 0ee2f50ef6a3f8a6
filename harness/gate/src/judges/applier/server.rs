//! The cluster's API server: Kubernetes RBAC, with what AKS adds to it.

use seatrial_rbac::aks::{AZURE_REFUSAL, Cluster, Directory};
use seatrial_rbac::{Authorizer, Decision, Object, Rejection, Request, User, Version, Wording, Write};
use seatrial_source::{Node, Span, Value as Tree};
use serde_json::json;

use super::assignments::{self, Answer, Assignment};
use super::cluster::{Declared, Reading};

pub(super) struct Server<'a> {
    pub authorizer: Authorizer,
    has_rbac: bool,
    wording: Wording,
    /// With Azure RBAC.
    assignments: Option<Vec<Assignment<'a>>>,
}

/// Why a request is not known to succeed.
pub(super) enum Trouble {
    /// The server's words, and the request if it is that which no rule allows.
    Refused(String, Option<Box<Request>>),
    Unknown(String, Span),
}

impl<'a> Server<'a> {
    /// `assignments` are Azure's, if it has a say.
    pub(super) fn start(
        version: Version,
        cluster: Option<&Declared>,
        reading: Option<&Reading>,
        existing: &[&Node],
        assignments: Option<Vec<Assignment<'a>>>,
    ) -> Self {
        let wording = if reading.is_some_and(|reading| reading.is_early) { Wording::Old } else { Wording::Present };
        let mut authorizer = Authorizer::new(version).with_wording(wording);
        let is_managed = reading.is_some_and(|reading| matches!(reading.cluster.directory, Directory::Managed { .. }));
        let admins = cluster.filter(|_| is_managed).and_then(admin_binding);
        for node in existing.iter().copied().chain(&admins) {
            // An object that the server would not store grants nothing. The check of RBAC reports it.
            if let Ok(Some(object)) = Object::parse(node, "default") {
                authorizer.insert(object).ok();
            }
        }
        Self { authorizer, has_rbac: reading.is_none_or(|reading| reading.cluster.rbac), wording, assignments }
    }

    pub(super) fn request(&self, user: &User, request: &Request) -> Result<(), Trouble> {
        match self.before_rbac(user, Some(request)) {
            Answer::Allows => Ok(()),
            azure => {
                self.authorizer.authorize(user, request).map_err(|it| self.trouble(it, azure, user, Some(request)))
            }
        }
    }

    /// Writes an object. One that is wholly unknown takes the right to do anything.
    pub(super) fn write(&mut self, user: &User, object: &Node, how: Write) -> Result<(), Trouble> {
        let requests = requests(object, how);
        let refused = requests.iter().flatten().find(|request| self.authorizer.decide(user, request) == Decision::Deny);
        let azure = match self.before_rbac(user, requests.as_ref().and_then(|all| all.last())) {
            Answer::Refuses if self.assignments.is_some() && !is_known(object, &["metadata", "namespace"]) => {
                Answer::May("its namespace is not known".into(), object.span.clone())
            }
            answer => answer,
        };
        let writer = if matches!(azure, Answer::Allows) { &Cluster::administrator() } else { user };
        match self.authorizer.write(writer, object, "default", how) {
            // What is wrong with the object itself is the same for every user. The check of RBAC reports it.
            Err(Rejection::Refused(refusal)) if !matches!(refusal.status, 403 | 404) => Ok(()),
            Err(Rejection::Unknown(_)) if writer.is_master() => Ok(()),
            outcome => outcome.map_err(|rejection| self.trouble(rejection, azure, user, refused)),
        }
    }

    /// Reads an object back.
    pub(super) fn read(&self, user: &User, object: &Node) -> Result<(), Trouble> {
        let text = |path: &[&str]| object.at(path).and_then(Node::as_str);
        let Some((version, kind)) = text(&["apiVersion"]).zip(text(&["kind"])) else {
            return self.anything(user, object);
        };
        let unknown = [["metadata", "namespace"], ["metadata", "name"]].into_iter().find_map(|path| {
            object
                .at(&path)
                .and_then(|node| Some(Trouble::Unknown(node.as_unknown()?.reason.clone(), node.span.clone())))
        });
        let request = Request::kind("get", version, kind, namespace(object))
            .named(text(&["metadata", "name"]).unwrap_or_default());
        self.request(user, &request).map_err(|trouble| unknown.unwrap_or(trouble))
    }

    /// Whether the user may do whatever an unknown object asks for.
    pub(super) fn anything(&self, user: &User, unknown: &Node) -> Result<(), Trouble> {
        let everything = Request::resource("*", "*", "*");
        if matches!(self.before_rbac(user, None), Answer::Allows)
            || self.authorizer.decide(user, &everything) == Decision::Allow
        {
            return Ok(());
        }
        let reason = unknown.get("kind").and_then(Node::as_unknown).map_or("it has no kind", |unknown| &unknown.reason);
        Err(Trouble::Unknown(reason.to_owned(), unknown.span.clone()))
    }

    fn before_rbac(&self, user: &User, request: Option<&Request>) -> Answer {
        match &self.assignments {
            _ if !self.has_rbac || user.is_master() => Answer::Allows,
            Some(assignments) if !is_system(user) => assignments::decide(assignments, user, request),
            _ => Answer::Refuses,
        }
    }

    fn trouble(&self, rejection: Rejection, azure: Answer, user: &User, request: Option<&Request>) -> Trouble {
        match (rejection, azure) {
            (_, Answer::May(reason, span)) => Trouble::Unknown(reason, span),
            (Rejection::Unknown(doubt), _) => Trouble::Unknown(doubt.reason, doubt.span),
            (Rejection::Refused(refusal), _) => {
                let by_azure = request.filter(|_| self.has_azure_rbac() && !is_system(user));
                let refusal =
                    by_azure.map_or(refusal, |request| self.wording.forbidden(user, request, Some(AZURE_REFUSAL)));
                Trouble::Refused(refusal.message, request.cloned().map(Box::new))
            }
        }
    }

    pub(super) fn has_azure_rbac(&self) -> bool {
        self.assignments.is_some()
    }
}

/// Azure has no opinion on these.
fn is_system(user: &User) -> bool {
    user.name.starts_with("system:")
}

fn is_known(object: &Node, path: &[&str]) -> bool {
    object.at(path).is_none_or(|node| node.as_unknown().is_none())
}

/// An unknown namespace is asked about as every namespace.
fn namespace(object: &Node) -> &str {
    object.at(&["metadata", "namespace"]).map_or("default", |node| node.as_str().unwrap_or_default())
}

fn requests(object: &Node, how: Write) -> Option<Vec<Request>> {
    let text = |path: &[&str]| object.at(path).and_then(Node::as_str);
    let name = text(&["metadata", "name"]).unwrap_or_default();
    Some(how.requests(text(&["apiVersion"])?, text(&["kind"])?, namespace(object), name))
}

/// AKS binds the admin groups to `cluster-admin`.
fn admin_binding(declared: &Declared) -> Option<Node> {
    let template = |json: serde_json::Value, field: &str, value: Node| {
        let mut node = Node::from_json(&json, &value.span);
        if let Tree::Map(entries) = &mut node.value {
            entries.push(seatrial_source::Entry { key: Node::from_json(&json!(field), &value.span), value });
        }
        node
    };
    let span = &declared.resource.span;
    let subjects = if declared.resource.is_data {
        Node::unknown("the cluster's admin groups are not among the inputs", span.clone())
    } else {
        let block = declared.directory_block()?;
        let groups = block.optional().unwrap_or(block).all("admin_group_object_ids");
        let subject = |group: &seatrial_terraform::Value| template(json!({"kind": "Group"}), "name", group.to_node());
        Node::new(Tree::List(groups.into_iter().map(subject).collect()), span.clone())
    };
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "aks-cluster-admin-binding-aad"},
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
    });
    Some(template(binding, "subjects", subjects))
}
