//! Merge keys: `<<: *defaults`.

use std::collections::HashMap;

use crate::{Entry, InputError, Node, Span, Value, limits};

/// Replaces the entries at the positions `merges` by those they bring in.
pub(super) fn merge(entries: Vec<Entry>, merges: &[usize], span: &Span) -> Result<Vec<Entry>, InputError> {
    let keys = |node: &Node| node.as_map().map_or(1, <[_]>::len);
    let brought =
        merges.iter().filter_map(|&position| entries.get(position)).map(|entry| match entry.value.as_list() {
            Some(items) => items.iter().map(keys).sum(),
            None => keys(&entry.value),
        });
    if entries.len() + brought.sum::<usize>() > limits::MERGED_KEYS {
        return Err(limits::too_many_keys(span));
    }

    let mut own = Vec::new();
    let mut sources = Vec::new();
    for (position, entry) in entries.into_iter().enumerate() {
        if merges.binary_search(&position).is_err() {
            own.push((position, entry));
            continue;
        }
        match entry.value.value {
            Value::List(items) => sources.extend(items.into_iter().map(|item| (position, item))),
            _ => sources.push((position, entry.value)),
        }
    }

    let name = |entry: &Entry| entry.key.as_str().unwrap_or_default().to_owned();
    let mut seen: HashMap<_, _> = own.iter().enumerate().map(|(index, (_, entry))| (name(entry), index)).collect();
    for (position, source) in sources {
        let Value::Map(brought) = source.value else {
            return Err(InputError::at(&source.span, format!("`<<` merges objects, and this is {}", source.kind())));
        };
        let first_of_source = own.len();
        for entry in brought {
            match seen.get(&name(&entry)).filter(|&&index| index < first_of_source).map(|&index| &own[index]) {
                Some((earlier, kept)) if *earlier < position && differ(&kept.value, &entry.value) => {
                    return Err(ambiguous(kept));
                }
                Some(_) => {}
                None => {
                    seen.insert(name(&entry), own.len());
                    own.push((position, entry));
                }
            }
        }
    }
    own.sort_by_key(|(position, _)| *position);
    Ok(own.into_iter().map(|(_, entry)| entry).collect())
}

fn differ(one: &Node, other: &Node) -> bool {
    one.to_json() != other.to_json()
}

/// kubectl lets a later `<<` overwrite the key; the YAML specification and most other readers do not.
fn ambiguous(entry: &Entry) -> InputError {
    let key = entry.key.as_str().unwrap_or_default();
    InputError::at(&entry.key.span, format!("`{key}` is set again by a later `<<`, and tools disagree on which wins"))
        .with_help("write one `<<`, before the other keys")
}
