//! The data sources of the kubectl provider that read manifests.

use seatrial_source::Span;

use crate::eval::{Evaluator, Outcome, Stop, failed};
use crate::functions::{Manifest, call, manifests};
use crate::value::{Kind, Map, Value};

type Attributes = Vec<(&'static str, Value)>;

/// None are given where they do not follow from the files, so they stay unknown.
pub(super) fn attributes(evaluator: &mut Evaluator, kind: &str, body: &Map, span: &Span) -> Outcome<Attributes> {
    let outcome = match (kind, given(body, "content"), given(body, "pattern")) {
        ("kubectl_file_documents", Some(content), _) => documents(evaluator, std::slice::from_ref(content), span),
        ("kubectl_path_documents", _, Some(pattern)) => {
            rendered(evaluator, pattern, body, span).and_then(|streams| documents(evaluator, &streams, span))
        }
        ("kubectl_filename_list", _, Some(pattern)) => glob(evaluator, pattern, span).and_then(|paths| {
            let names = paths.iter().map(|path| call(evaluator, "basename", std::slice::from_ref(path), span));
            let names = names.collect::<Outcome<Vec<_>>>()?;
            Ok(vec![("matches", Value::list(paths, span)), ("basenames", Value::list(names, span))])
        }),
        _ => Ok(Vec::new()),
    };
    match outcome {
        Err(Stop::Failed(_) | Stop::Unknown(_)) => Ok(Vec::new()),
        other => other,
    }
}

fn given<'a>(body: &'a Map, name: &str) -> Option<&'a Value> {
    body.get(name).filter(|value| !value.is_null())
}

fn glob(evaluator: &mut Evaluator, pattern: &Value, span: &Span) -> Outcome<Vec<Value>> {
    let Some(written) = pattern.as_str().filter(|_| !pattern.bulk().is_private) else {
        return failed("the pattern is not known");
    };
    let (folder, name) = written.split_at(written.rfind('/').map_or(0, |slash| slash + 1));
    let is_plain = |text: &str| !text.contains(['*', '?', '[', '\\']);
    if is_plain(written) {
        let exists = call(evaluator, "fileexists", std::slice::from_ref(pattern), span)?;
        return Ok(Vec::from_iter((exists.as_bool() == Some(true)).then(|| pattern.clone())));
    }
    if !is_plain(folder) {
        return failed("the pattern is not evaluated");
    }
    let arguments = [if folder.is_empty() { "." } else { folder }, name].map(|it| Value::string(it, span));
    let names = call(evaluator, "fileset", &arguments, span)?;
    let names = names.flattened().into_iter().filter_map(Value::as_str);
    Ok(names.map(|name| Value::string(&format!("{folder}{name}"), span)).collect())
}

fn rendered(evaluator: &mut Evaluator, pattern: &Value, body: &Map, span: &Span) -> Outcome<Vec<Value>> {
    let Some(is_plain) = given(body, "disable_template").map_or(Some(false), Value::as_bool) else {
        return failed("it is not known whether the files are templates");
    };
    let maps = Vec::from_iter(["vars", "sensitive_vars"].into_iter().filter_map(|name| given(body, name)).cloned());
    let merged = call(evaluator, "merge", &maps, span)?;
    let Kind::Map(variables) = &merged.kind else { return merged.is_not("a map") };
    // The provider's schema makes a string of each.
    let variables = variables.mapped(|it| it.to_text().unwrap_or_else(|| it.clone())).finish(span);
    let variables = variables.private_if(merged.bulk().is_private);
    let paths = glob(evaluator, pattern, span)?;
    let read = |path| match is_plain {
        true => call(evaluator, "file", &[path], span),
        false => call(evaluator, "templatefile", &[path, variables.clone()], span),
    };
    paths.into_iter().map(read).collect()
}

fn documents(evaluator: &mut Evaluator, streams: &[Value], span: &Span) -> Outcome<Attributes> {
    let (mut texts, mut by_link) = (Vec::new(), Map::default());
    for stream in streams {
        for Manifest { text, object } in manifests(evaluator, stream)? {
            let link = self_link(&object, span)?.private_if(text.bulk().is_private);
            if link.as_str().is_some_and(|link| by_link.get(link).is_some()) {
                return failed("two manifests have one name");
            }
            by_link.insert(link, text.clone());
            texts.push(text);
        }
    }
    Ok(vec![("documents", Value::list(texts, span)), ("manifests", by_link.finish(span))])
}

/// The provider's own spelling, whose plurals are not the API's.
fn self_link(object: &Value, span: &Span) -> Outcome {
    let Some((version, kind)) =
        object.get("apiVersion").and_then(Value::as_str).zip(object.get("kind").and_then(Value::as_str))
    else {
        return failed("the kind of a manifest is not known");
    };
    let Some(metadata) = object.get("metadata").filter(|it| matches!(it.kind, Kind::Map(_))) else {
        return failed("the name of a manifest is not known");
    };
    let text = |text: &str| Value::string(text, span);
    let part = |before: &str, key: &str| {
        let value = metadata.get(key).filter(|it| !it.is_null() && it.as_str() != Some(""));
        Vec::from_iter(value.into_iter().flat_map(|it| [text(before), it.clone()]))
    };
    let parts = [
        vec![text(&format!("/{}/{version}", if version == "v1" { "api" } else { "apis" }))],
        part("/namespaces/", "namespace"),
        vec![text(&format!("/{}{}", kind.to_lowercase(), if kind.ends_with('s') { "es" } else { "s" }))],
        part("/", "name"),
    ];
    Ok(Value::joined(&Vec::from_iter(parts.iter().flatten()), span))
}
