//! RBAC in the embedded cluster. Until someone acts as a user, not even the bootstrap roles are read.

use std::sync::Arc;

use parking_lot::Mutex;
use seatrial_rbac::{self as rbac, Authorizer, Decision, Rejection, Request, Version, Write};
use serde_json::{Value, json};

use crate::port::cluster::{Cluster, Kind, Object, User};
use crate::port::{PortError, Result};

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const SELF_REVIEW: Kind<'static> = Kind::new("authorization.k8s.io/v1", "SelfSubjectAccessReview");

/// The administrator's cluster, as this user may see and change it. The groups are those of impersonation.
pub(super) fn acting_as(admin: Arc<dyn Cluster>, user: &User) -> Result<Arc<dyn Cluster>> {
    let user = rbac::User::authenticated(&user.name, &user.groups);
    Ok(Arc::new(ActingAs { admin, user, last: Mutex::default() }))
}

/// What the server demands of a role or a binding, whoever writes it.
pub(super) fn validate(object: &Value, stored: Option<&Value>) -> Result<()> {
    let Some(object) = parse(object)? else { return Ok(()) };
    let stored = stored.map(parse).transpose()?.flatten();
    object.validate(stored.as_ref()).map_err(|refusal| refused(refusal.into()))
}

struct ActingAs {
    admin: Arc<dyn Cluster>,
    user: rbac::User,
    /// The roles and bindings as they were last listed, and the authorizer that holds them.
    last: Mutex<Option<(Vec<Object>, Arc<Authorizer>)>>,
}

impl ActingAs {
    async fn authorizer(&self) -> Result<Arc<Authorizer>> {
        let mut objects = Vec::new();
        for kind in ["ClusterRole", "Role", "ClusterRoleBinding", "RoleBinding"] {
            objects.extend(self.admin.list(Kind::new(RBAC, kind), None).await?);
        }
        let mut last = self.last.lock();
        let unchanged = |seen: &[Object]| seen.iter().map(Arc::as_ptr).eq(objects.iter().map(Arc::as_ptr));
        if let Some((_, authorizer)) = last.as_ref().filter(|(seen, _)| unchanged(seen)) {
            return Ok(Arc::clone(authorizer));
        }
        let mut authorizer = Authorizer::new(Version::default());
        for object in &objects {
            parse(object)?
                .map(|object| authorizer.insert(object))
                .transpose()
                .map_err(|refusal| refused(refusal.into()))?;
        }
        Ok(Arc::clone(&last.insert((objects, Arc::new(authorizer))).1))
    }

    async fn authorize(&self, request: Request) -> Result<()> {
        self.authorizer().await?.authorize(&self.user, &request).map_err(refused)
    }

    /// `old` is what the object replaces.
    async fn admit(&self, object: &Value, old: Option<&Value>, how: Write) -> Result<()> {
        let (authorizer, kind) = (self.authorizer().await?, Kind::of(object));
        for request in how.requests(kind.api_version, kind.kind, namespace(object), name(object)) {
            authorizer.authorize(&self.user, &request).map_err(refused)?;
        }
        let Some(parsed) = parse(object)? else { return Ok(()) };
        // The server lets anyone who may write an object leave it as it is.
        let annotations = |object: &Value| object["metadata"]["annotations"].clone();
        if let Some(old) = old.filter(|old| annotations(old) == annotations(object))
            && parse(old)?.is_some_and(|old| old == parsed)
        {
            return Ok(());
        }
        authorizer.admit(&self.user, &parsed, how).map_err(refused)
    }

    /// What `kubectl auth can-i` asks.
    async fn review(&self, mut review: Value) -> Result<Object> {
        let mut spec = review["spec"].as_object().cloned().unwrap_or_default();
        spec.insert("user".into(), self.user.name.as_str().into());
        let invalid = |error: seatrial_source::InputError| PortError::kubernetes(422, "Invalid", error.message);
        let (_, request) = Request::from_review(&spec.into()).map_err(invalid)?;
        review["status"] = json!({"allowed": self.authorizer().await?.decide(&self.user, &request) == Decision::Allow});
        Ok(Arc::new(review))
    }
}

#[async_trait::async_trait]
impl Cluster for ActingAs {
    async fn get(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Result<Option<Object>> {
        self.authorize(request("get", kind, namespace).named(name)).await?;
        self.admin.get(kind, namespace, name).await
    }

    async fn list(&self, kind: Kind<'_>, namespace: Option<&str>) -> Result<Vec<Object>> {
        self.authorize(request("list", kind, namespace.unwrap_or_default())).await?;
        self.admin.list(kind, namespace).await
    }

    async fn create(&self, object: Value) -> Result<Object> {
        self.admit(&object, None, Write::Create).await?;
        if Kind::of(&object) == SELF_REVIEW { self.review(object).await } else { self.admin.create(object).await }
    }

    async fn apply(&self, object: Value) -> Result<Object> {
        let old = self.admin.get(Kind::of(&object), namespace(&object), name(&object)).await?;
        self.admit(&object, old.as_deref(), if old.is_some() { Write::Patch } else { Write::Create }).await?;
        self.admin.apply(object).await
    }

    async fn patch(&self, kind: Kind<'_>, namespace: &str, name: &str, patch: Value) -> Result<()> {
        self.authorize(request("patch", kind, namespace).named(name)).await?;
        if let Some(old) = self.admin.get(kind, namespace, name).await?.filter(|_| kind.api_version == RBAC) {
            // A dry run, to see what the patch makes of it.
            let scratch = super::cluster();
            scratch.create(Value::clone(&old)).await?;
            scratch.patch(kind, namespace, name, patch.clone()).await?;
            if let Some(new) = scratch.get(kind, namespace, name).await? {
                self.admit(&new, Some(&old), Write::Patch).await?;
            }
        }
        self.admin.patch(kind, namespace, name, patch).await
    }

    async fn patch_status(&self, kind: Kind<'_>, namespace: &str, name: &str, patch: Value) -> Result<()> {
        self.authorize(request("patch", kind, namespace).named(name).subresource("status")).await?;
        self.admin.patch_status(kind, namespace, name, patch).await
    }

    async fn delete(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Result<()> {
        self.authorize(request("delete", kind, namespace).named(name)).await?;
        self.admin.delete(kind, namespace, name).await
    }

    async fn token(&self, namespace: &str, service_account: &str, audience: &str) -> Result<String> {
        let token = Request::resource("create", "", "serviceaccounts/token");
        self.authorize(token.in_namespace(namespace).named(service_account)).await?;
        self.admin.token(namespace, service_account, audience).await
    }

    fn acting_as(&self, user: &User) -> Result<Arc<dyn Cluster>> {
        self.admin.acting_as(user)
    }
}

fn request(verb: &str, kind: Kind<'_>, namespace: &str) -> Request {
    Request::kind(verb, kind.api_version, kind.kind, namespace)
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

fn namespace(object: &Value) -> &str {
    object["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty()).unwrap_or("default")
}

fn parse(object: &Value) -> Result<Option<rbac::Object>> {
    if !Kind::of(object).api_version.starts_with(rbac::GROUP) {
        return Ok(None);
    }
    rbac::Object::from_json(object, "default").map_err(|errors| {
        let causes: Vec<_> = errors.into_iter().map(|error| error.message).collect();
        PortError::kubernetes(400, "BadRequest", causes.join("; "))
    })
}

fn refused(rejection: Rejection) -> PortError {
    match rejection {
        Rejection::Refused(refusal) => PortError::kubernetes(refusal.status, refusal.reason, refusal.message),
        Rejection::Unknown(_) => PortError::Unsupported(rejection.to_string()),
    }
}
