//! The patch that `kubectl apply` sends. A server-side apply differs: it turns an emptied block into an invalid null.

use serde_json::Value;

/// A JSON merge patch that sets what `new` has, and removes what only `last` had.
pub(super) fn patch(last: &Value, new: &Value) -> Value {
    let (Value::Object(last), Value::Object(new)) = (last, new) else { return new.clone() };
    let removed = last.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let set = new.iter().map(|(key, value)| (key.clone(), patch(last.get(key).unwrap_or(&Value::Null), value)));
    Value::Object(set.chain(removed).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn what_is_no_longer_applied_is_removed() {
        let last = json!({ "spec": { "kept": [1], "emptied": { "list": [1] }, "dropped": { "a": 1 } } });
        let new = json!({ "spec": { "kept": [2], "emptied": {}, "added": { "a": 1 } } });
        let patch =
            json!({ "spec": { "kept": [2], "emptied": { "list": null }, "added": { "a": 1 }, "dropped": null } });
        assert_eq!(super::patch(&last, &new), patch);
    }
}
