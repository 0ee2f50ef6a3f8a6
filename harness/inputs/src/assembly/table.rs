//! Declarations, by the keys that find them.

use std::collections::HashMap;

pub(super) struct Table<T> {
    pub(super) items: Vec<T>,
    /// Positions in `items`, ascending.
    by_key: HashMap<String, Vec<usize>>,
}

impl<T> Table<T> {
    pub(super) fn new(declared: Vec<(Vec<String>, T)>) -> Self {
        let mut table = Self { items: Vec::new(), by_key: HashMap::new() };
        for (keys, item) in declared {
            table.push(keys, item);
        }
        table
    }

    pub(super) fn push(&mut self, keys: Vec<String>, item: T) -> usize {
        let at = self.items.len();
        for key in keys {
            let positions = self.by_key.entry(key).or_default();
            if positions.last() != Some(&at) {
                positions.push(at);
            }
        }
        self.items.push(item);
        at
    }

    pub(super) fn with(&self, key: &str) -> &[usize] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }

    /// The only item that has all the keys.
    pub(super) fn only(&self, keys: &[impl AsRef<str>]) -> Option<usize> {
        let lists: Vec<_> = keys.iter().map(|key| self.with(key.as_ref())).collect();
        let shortest = lists.iter().min_by_key(|list| list.len())?;
        let mut found = shortest.iter().filter(|at| lists.iter().all(|list| list.binary_search(at).is_ok()));
        found.next().copied().filter(|_| found.next().is_none())
    }
}
