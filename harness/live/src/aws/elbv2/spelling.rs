//! moto spells a network load balancer's ARN with `app`, and so those of its listeners. A policy that names
//! `loadbalancer/net/*` would then be judged wrongly, so the ARNs are respelled between the client and the server.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

/// `NAME/ID` of each load balancer that the server has misspelled.
#[derive(Debug, Clone, Default)]
pub(in crate::aws) struct Spelling(Arc<Mutex<Vec<String>>>);

impl Spelling {
    /// Gives a new network load balancer's ARN as AWS spells it.
    pub(super) fn learn(&self, arn: &str) -> String {
        let Some((start, name)) = arn.split_once(":loadbalancer/app/") else { return arn.to_owned() };
        self.0.lock().push(name.to_owned());
        format!("{start}:loadbalancer/net/{name}")
    }

    /// For a request's form.
    pub(in crate::aws) fn outward(&self, body: Bytes) -> Bytes {
        self.replace(body, |name| ["net", "app"].map(|kind| format!("/{kind}/{name}").replace('/', "%2F")))
    }

    /// For an answer's XML.
    pub(in crate::aws) fn inward(&self, body: Bytes) -> Bytes {
        self.replace(body, |name| ["app", "net"].map(|kind| format!("/{kind}/{name}")))
    }

    fn replace(&self, body: Bytes, change: impl Fn(&str) -> [String; 2]) -> Bytes {
        let Ok(text) = std::str::from_utf8(&body) else { return body };
        let names = self.0.lock();
        names.iter().map(|name| change(name)).fold(text.to_owned(), |text, [from, to]| text.replace(&from, &to)).into()
    }
}
