//! Puts values in place of symbols: another root module's outputs, and stand-ins for a simulation.

use std::path::Path;

use seatrial_inputs::{Inputs, Item, RootModule, first};
use seatrial_source::{Entry, Meaning, Node, Part, Symbol, Unknown, Value, fold};

/// The tree with each symbol replaced that `value_of` has a value for.
pub(crate) fn fill(node: &Node, value_of: &dyn Fn(&Symbol) -> Option<Value>) -> Node {
    let value = match &node.value {
        Value::List(items) => Value::List(items.iter().map(|item| fill(item, value_of)).collect()),
        Value::Map(entries) => {
            let entry = |entry: &Entry| Entry { key: fill(&entry.key, value_of), value: fill(&entry.value, value_of) };
            Value::Map(entries.iter().map(entry).collect())
        }
        Value::Unknown(unknown) if unknown.parts.is_empty() => {
            unknown.symbol.as_ref().and_then(value_of).unwrap_or_else(|| node.value.clone())
        }
        Value::Unknown(unknown) => string(unknown, value_of),
        known => known.clone(),
    };
    Node::new(value, node.span.clone())
}

fn string(unknown: &Unknown, value_of: &dyn Fn(&Symbol) -> Option<Value>) -> Value {
    let (mut parts, mut reason) = (Vec::new(), None);
    for part in &unknown.parts {
        let filled = match if let Part::Symbol(symbol) = part { value_of(symbol) } else { None } {
            Some(Value::String(text) | Value::Number(text)) => vec![Part::Text(text)],
            Some(Value::Unknown(other)) => {
                reason = reason.or(Some(other.reason.clone()));
                if other.parts.is_empty() { vec![other.symbol.map_or(Part::Hole, Part::Symbol)] } else { other.parts }
            }
            _ => vec![part.clone()],
        };
        for part in filled {
            match (parts.last_mut(), part) {
                (Some(Part::Text(last)), Part::Text(text)) => last.push_str(&text),
                (_, part) => parts.push(part),
            }
        }
    }
    match &mut parts[..] {
        [] => Value::String(String::new()),
        [Part::Text(text)] => Value::String(std::mem::take(text)),
        _ => Value::Unknown(Unknown::string(reason.unwrap_or_else(|| unknown.reason.clone()), parts)),
    }
}

/// Every symbol in a tree.
pub(crate) fn within(node: &Node) -> Vec<&Symbol> {
    match &node.value {
        Value::List(items) => items.iter().flat_map(within).collect(),
        Value::Map(entries) => entries.iter().flat_map(|entry| [&entry.key, &entry.value]).flat_map(within).collect(),
        Value::Unknown(unknown) => unknown.symbols().collect(),
        _ => Vec::new(),
    }
}

/// The unread module that a value comes from.
pub(crate) fn module_behind<'a>(value: &Node, inputs: &'a Inputs) -> Option<&'a Item> {
    let mut modules = inputs.items_of(Item::MODULE).filter(|module| module.unread.is_some());
    let symbols = within(value);
    modules.find(|module| {
        symbols.iter().any(|it| matches!(it.meaning(), Meaning::Attribute { address, .. } if *address == module.name))
    })
}

/// The tree with the outputs that it reads from the state of another root module among the inputs. `place` is that of
/// the root module which the tree is part of.
pub(crate) fn with_outputs(node: &Node, place: &Path, inputs: &Inputs) -> Node {
    let output = |symbol: &Symbol| {
        let Meaning::Attribute { address, path } = symbol.meaning() else { return None };
        let (first, path) = path.split_first()?;
        let reader = inputs.items.iter().find(|item| item.name == *address && *item.place == *place)?;
        let mut roots = inputs.roots.iter().filter(|root| *root.place != *place && is_read_by(root, reader));
        let root = roots.next().filter(|_| roots.next().is_none())?;
        let (name, rest) =
            path.split_first().filter(|_| ["nonsensitive_values", "outputs", "values"].contains(&first.as_str()))?;
        Some(rest.iter().try_fold(root.outputs.get(name)?, |node, key| Some(&node.entry(key)?.value))?.value.clone())
    };
    if inputs.roots.len() > 1 { fill(node, &output) } else { node.clone() }
}

/// Whether a data source names the state of this root module.
pub(crate) fn is_read_by(root: &RootModule, reader: &Item) -> bool {
    let folder = root.place.parent().unwrap_or(&root.place);
    let own = |path: &[&str]| path.iter().try_fold(root.backend.as_ref()?, |node, key| first(node).get(key));
    let config = |path: &[&str]| path.iter().try_fold(reader.body.get("config")?, |node, key| first(node).get(key));
    let agrees = |key| own(&[key]).zip(config(&[key])).map(|(own, asked)| own.digest() == asked.digest());
    let workspace =
        reader.body.get("workspace").filter(|_| reader.kind == "data.tfe_outputs").or(config(&["workspaces", "name"]));
    if let Some(workspace) = workspace.and_then(Node::as_str) {
        // Workspaces that are picked by tags are named after what they are tagged with, and their stage.
        let tags = own(&["workspaces", "tags"]).and_then(Node::as_list).unwrap_or_default();
        let prefixes = tags.iter().chain(own(&["workspaces", "prefix"])).filter_map(Node::as_str);
        let is_own = |prefix: &str| folder.ends_with(prefix.trim_end_matches('-')) && workspace.starts_with(prefix);
        return own(&["workspaces", "name"]).and_then(Node::as_str) == Some(workspace)
            || prefixes.into_iter().any(is_own);
    }
    match config(&["path"]).and_then(Node::as_str).filter(|_| reader.text(&["backend"]) == Some("local")) {
        Some(state) => fold(&reader.place.with_file_name(state)).parent() == Some(folder),
        None => agrees("key").or(agrees("prefix")) == Some(true) && agrees("bucket") != Some(false),
    }
}

/// Whether any key or text of a tree has this in it.
pub(crate) fn mentions(tree: &Node, word: &str) -> bool {
    match &tree.value {
        Value::List(items) => items.iter().any(|item| mentions(item, word)),
        Value::Map(entries) => entries.iter().any(|entry| mentions(&entry.key, word) || mentions(&entry.value, word)),
        Value::String(text) => text.contains(word),
        Value::Unknown(unknown) => {
            unknown.parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains(word)))
        }
        _ => false,
    }
}
