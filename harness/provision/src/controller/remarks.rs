//! What the controller passes over in silence, and what the model cannot follow.

use serde_json::Value;

use super::Settings;
use super::annotations::parse_bool;
use super::object::Fields;
use super::vocabulary::{SERVICE_GENERIC, Vocabulary};

/// Something about one field of one object.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    pub kind: RemarkKind,
    pub object_kind: String,
    pub namespace: String,
    pub name: String,
    /// The keys that lead to the field; empty for the whole object.
    pub path: Vec<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemarkKind {
    /// The real controller acts on it, and the model does not.
    Unmodelled,
    /// The controller does not act on it.
    IgnoredSetting,
    /// The controller does not act on it, and it was meant to keep clients out.
    IgnoredAllowList,
    /// A listener, a route or a backend is left out of its Gateway, and only a status says so.
    NotServed,
    /// A pass failed, and no event says so.
    LoggedFailure,
}

impl Remark {
    pub(super) fn new(kind: RemarkKind, object: &Value, path: &[&str], message: impl Into<String>) -> Self {
        Self {
            kind,
            object_kind: object["kind"].text().into(),
            namespace: object.namespace().into(),
            name: object.name().into(),
            path: path.iter().map(|key| (*key).into()).collect(),
            message: message.into(),
        }
    }

    pub(super) fn on_annotation(kind: RemarkKind, object: &Value, key: &str, message: impl Into<String>) -> Self {
        Self::new(kind, object, &["metadata", "annotations", key], message)
    }
}

/// Reviews the fields of the map at `path`, which has a dot between keys and indices.
pub(super) fn review_fields(settings: &Settings, object: &Value, path: &str, vocabulary: &Vocabulary) -> Vec<Remark> {
    let path = Vec::from_iter(path.split('.'));
    let fields = object.pointer(&format!("/{}", path.join("/"))).and_then(Value::as_object);
    let remark = |(key, value): (&String, &Value)| {
        let (kind, message) = judge(settings, &[vocabulary], key, value)?;
        Some(Remark::new(kind, object, &[&path[..], &[key]].concat(), message))
    };
    fields.into_iter().flatten().filter_map(remark).collect()
}

pub(super) fn judge(
    settings: &Settings,
    vocabularies: &[&Vocabulary],
    key: &str,
    value: &Value,
) -> Option<(RemarkKind, String)> {
    let release = settings.release;
    if let Some(word) = vocabularies.iter().find_map(|vocabulary| vocabulary.find(key.strip_prefix(vocabulary.prefix)?))
    {
        let switched_off =
            matches!(word.name, "enable-frontend-nlb" | "create-acm-cert") && parse_bool(value.text()) == Some(false);
        return if release < word.since {
            Some((ignored(key), format!("release {release} ignores `{key}`, which came with {}", word.since)))
        } else if word.modelled || switched_off {
            None
        } else {
            Some((RemarkKind::Unmodelled, format!("`{key}` is not modelled")))
        };
    }
    if let Some(meant) = near_miss(vocabularies, key) {
        return Some((ignored(&meant), format!("the controller ignores `{key}`; did you mean `{meant}`?")));
    }
    // Other clouds share the generic prefix.
    let ours = vocabularies
        .iter()
        .any(|vocabulary| vocabulary.prefix != SERVICE_GENERIC.prefix && key.starts_with(vocabulary.prefix));
    ours.then(|| match release.is_known() {
        true => (ignored(key), format!("release {release} ignores `{key}`, as every modelled release does")),
        false => (RemarkKind::Unmodelled, format!("`{key}` is not modelled, and release {release} may act on it")),
    })
}

pub(super) fn ignored(key: &str) -> RemarkKind {
    let key = key.to_lowercase().replace('-', "");
    let lists = ["cidrs", "sourceranges", "prefixlists", "groupprefix", "securitygroups", "allowlist", "whitelist"];
    // The in-tree controller's extra groups only ever let more clients in.
    if lists.iter().any(|list| key.contains(list)) && !key.contains("extra") {
        RemarkKind::IgnoredAllowList
    } else {
        RemarkKind::IgnoredSetting
    }
}

/// A known key within two edits, or three under the right prefix, where only the name is compared.
fn near_miss(vocabularies: &[&Vocabulary], key: &str) -> Option<String> {
    let lower = key.to_lowercase();
    // Most annotations are other tools', and need no comparison with every word.
    let close = |vocabulary: &&&Vocabulary| {
        let start: String = lower.chars().take(vocabulary.prefix.len()).collect();
        strsim::damerau_levenshtein(&start, vocabulary.prefix) <= 4
    };
    let candidates = vocabularies.iter().filter(close).flat_map(|vocabulary| {
        vocabulary.words().map(|word| {
            let tail = lower.rsplit_once('.').filter(|_| word.name.ends_with('.')).map_or("", |(_, tail)| tail);
            let known = format!("{}{}{tail}", vocabulary.prefix, word.name);
            let budget = if word.name.len() > 12 && lower.starts_with(vocabulary.prefix) { 3 } else { 2 };
            (strsim::damerau_levenshtein(&lower, &known.to_lowercase()), budget, known)
        })
    });
    candidates.filter(|(edits, budget, _)| edits <= budget).min().map(|(.., known)| known)
}
