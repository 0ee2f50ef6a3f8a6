//! What was written to a cluster, and how it was before.

use parking_lot::Mutex;
use seatrial_provision::port::Result;
use serde_json::{Value, json};

use super::api::{Api, if_found};
use crate::wait::until;

const NAMESPACES: &str = "/api/v1/namespaces";

/// Paths of objects in the order of their first write, each with what stood there.
#[derive(Default)]
pub(super) struct Ledger(Mutex<Vec<(String, Option<Value>)>>);

impl Ledger {
    pub(super) fn has(&self, path: &str) -> bool {
        self.0.lock().iter().any(|(known, _)| known == path)
    }

    /// Called before the write, so that an interrupted one is undone too.
    pub(super) fn note(&self, path: &str, before: Option<Value>) {
        if !self.has(path) {
            self.0.lock().push((path.to_owned(), before));
        }
    }

    pub(super) fn forget(&self, path: &str) {
        self.0.lock().retain(|(known, _)| known != path);
    }

    /// Puts everything back, last first. Namespaces take seconds to go, so they are handed to `leaving` instead of
    /// being waited for. It can be interrupted and called again.
    pub(super) async fn undo(&self, api: &Api, leaving: &Mutex<Vec<String>>) -> Result<()> {
        loop {
            let Some((path, before)) = self.0.lock().last().cloned() else { return Ok(()) };
            match before {
                Some(before) => restore(api, &path, before).await?,
                None if collection(&path) == NAMESPACES => {
                    api.delete(&path).await?;
                    leaving.lock().push(path);
                }
                None => remove(api, &path).await?,
            }
            self.0.lock().pop();
        }
    }
}

fn collection(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(collection, _)| collection)
}

async fn remove(api: &Api, path: &str) -> Result<()> {
    api.delete(path).await?;
    until(&format!("`{path}` to be deleted"), || async move {
        let Some(object) = api.get(path).await? else { return Ok(true) };
        // The server itself clears a definition's finalizer, once its objects are gone.
        if object["kind"] != "CustomResourceDefinition" {
            if_found(api.merge(path, &json!({ "metadata": { "finalizers": null } })).await)?;
            return Ok(api.get(path).await?.is_none());
        }
        api.forget_discovery();
        Ok(false)
    })
    .await
}

async fn restore(api: &Api, path: &str, mut before: Value) -> Result<()> {
    if let Some(Value::Object(metadata)) = before.get_mut("metadata") {
        metadata.retain(|key, _| !matches!(key.as_str(), "resourceVersion" | "uid" | "creationTimestamp"));
        // One empty entry is how the record of field owners is cleared.
        metadata.insert("managedFields".into(), json!([{}]));
    }
    if let Some(now) = api.get(path).await? {
        if now["metadata"]["deletionTimestamp"].is_null() {
            match api.put(path, &before).await {
                // A field that cannot be changed back, such as a binding's role.
                Err(error) if error.code() == Some("Invalid") => {}
                answer => return answer.map(drop),
            }
        }
        remove(api, path).await?;
    }
    match api.post(collection(path), &before).await {
        // A controller was quicker.
        Err(error) if error.code() == Some("AlreadyExists") => Ok(()),
        answer => answer.map(drop),
    }
}
