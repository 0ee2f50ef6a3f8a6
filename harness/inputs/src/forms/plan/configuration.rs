//! Which resource an attribute refers to, when its value is known only after apply.
//!
//! A plan's `configuration` lists what each expression mentions, not what it computes, and leaves out locals. So a
//! link is made only where one reading is left.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use seatrial_source::Node;

use super::instance::{Instance, in_module};
use crate::fields::{items, pairs, text};

/// References followed from one attribute, through variables and outputs.
const STEPS: usize = 200;

pub(super) struct Configuration<'a> {
    /// By the names of the module calls that lead to each, joined by dots.
    modules: HashMap<String, Module<'a>>,
    /// By address without the key.
    instances: HashMap<String, Vec<&'a Instance<'a>>>,
    /// How many instances of each type have no ARN yet.
    unmade: HashMap<&'a str, usize>,
    /// By resource and attribute: its instances for which that is unknown, in order.
    waiting: RefCell<HashMap<(String, String), Vec<&'a str>>>,
}

struct Module<'a> {
    node: &'a Node,
    call: Option<&'a Node>,
    resources: HashMap<&'a str, &'a Node>,
}

/// What an expression mentions, in the end.
#[derive(Default)]
struct Mentions<'a> {
    addresses: BTreeSet<&'a str>,
    /// Whether it also mentions something that cannot be followed.
    is_open: bool,
    followed: HashSet<(String, &'a str)>,
}

impl<'a> Configuration<'a> {
    pub(super) fn new(root: Option<&'a Node>, all: &'a [Instance<'a>]) -> Self {
        let mut modules = HashMap::new();
        let mut pending: Vec<_> = root.map(|root| (String::new(), root, None)).into_iter().collect();
        while let Some((path, node, call)) = pending.pop() {
            for (name, call) in pairs(node, "module_calls") {
                let module = call.entry("module").map(|module| &module.value);
                pending.extend(module.map(|module| (in_module(&path, name), module, Some(call))));
            }
            let resources = items(node, "resources").iter().filter_map(|block| Some((text(block, "address")?, block)));
            modules.insert(path, Module { node, call, resources: resources.collect() });
        }
        let (mut instances, mut unmade) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for instance in all {
            instances.entry(in_module(instance.module, &instance.resource())).or_default().push(instance);
            *unmade.entry(instance.kind).or_default() += usize::from(instance.is_unknown("arn"));
        }
        for siblings in instances.values_mut() {
            siblings.sort_by(|one, other| one.key.cmp(&other.key));
        }
        Self { modules, instances, unmade, waiting: RefCell::default() }
    }

    /// Whether the source sets an attribute, which the provider would otherwise compute.
    pub(super) fn sets(&self, instance: &Instance<'_>, attribute: &str) -> bool {
        self.expression(instance, attribute).is_some()
    }

    /// The same, or that the plan does not show its source.
    pub(super) fn may_set(&self, instance: &Instance<'_>, attribute: &str) -> bool {
        self.block(instance).is_none() || self.sets(instance, attribute)
    }

    /// The addresses of the `count` resources of a type that an attribute refers to, if just that many are in question.
    pub(super) fn targets(
        &self,
        from: &Instance<'_>,
        attribute: &str,
        kind: &str,
        count: usize,
    ) -> Option<Vec<&'a str>> {
        let mut mentions = Mentions::default();
        self.follow(from.module, self.expression(from, attribute)?, Some(from), kind, &mut mentions);
        let others_could_hide = mentions.is_open && self.unmade.get(kind) != Some(&mentions.addresses.len());
        (mentions.addresses.len() == count && !others_could_hide).then(|| mentions.addresses.into_iter().collect())
    }

    /// As [`Self::targets`] for one. The instances of a resource may also share out as many targets as they are, if
    /// they all have the same `holder`, since it is then no matter which gets which.
    pub(super) fn target(
        &self,
        from: &Instance<'_>,
        attribute: &str,
        kind: &str,
        holder: Option<&str>,
    ) -> Option<&'a str> {
        if let Some(only) = self.targets(from, attribute, kind, 1) {
            return only.first().copied();
        }
        let varies = |reference: &str| reference.starts_with("each.") || reference == "count.index";
        if references(self.expression(from, holder?)?).any(varies) {
            return None;
        }
        let resource = in_module(from.module, &from.resource());
        let siblings = self.instances.get(&resource)?;
        let mut waiting = self.waiting.borrow_mut();
        let waiting = waiting.entry((resource, attribute.to_owned())).or_insert_with(|| {
            siblings
                .iter()
                .filter(|sibling| sibling.is_unknown(attribute))
                .map(|sibling| sibling.key.as_str())
                .collect()
        });
        let position = waiting.binary_search(&from.key.as_str()).ok()?;
        self.targets(from, attribute, kind, waiting.len())?.get(position).copied()
    }

    fn module(&self, address: &str) -> Option<&Module<'a>> {
        let names: Vec<_> = steps(address).into_iter().skip(1).step_by(2).map(|step| split_key(step).0).collect();
        self.modules.get(&names.join("."))
    }

    fn block(&self, instance: &Instance<'_>) -> Option<&'a Node> {
        self.module(instance.module)?.resources.get(instance.resource().as_str()).copied()
    }

    fn expression(&self, instance: &Instance<'_>, attribute: &str) -> Option<&'a Node> {
        self.block(instance)?.at(&["expressions", attribute])
    }

    fn follow(
        &self,
        module: &str,
        expression: &'a Node,
        from: Option<&Instance<'_>>,
        kind: &str,
        found: &mut Mentions<'a>,
    ) {
        let all: Vec<_> = references(expression).take(STEPS + 1).collect();
        found.is_open |= all.len() > STEPS;
        let own_key =
            from.map(|from| from.key.as_str()).filter(|_| all.iter().any(|r| matches!(*r, "each.key" | "count.index")));
        for reference in all {
            if found.followed.len() >= STEPS {
                found.addresses.clear();
                return;
            }
            if found.followed.insert((module.to_owned(), reference)) {
                let is_closed = self.follow_one(module, reference, from, own_key, kind, found).is_some();
                found.is_open |= !is_closed;
            }
        }
    }

    /// `None` if the reference cannot be followed.
    fn follow_one(
        &self,
        module: &str,
        reference: &str,
        from: Option<&Instance<'_>>,
        own_key: Option<&str>,
        kind: &str,
        found: &mut Mentions<'a>,
    ) -> Option<()> {
        match *steps(reference).as_slice() {
            ["count" | "path" | "terraform", ..] | ["each", "key"] => {}
            ["each", ..] => {
                let from = from?;
                let collection = self.block(from)?.get("for_each_expression")?;
                let whole = references(collection).take(2).map(steps).collect::<Vec<_>>();
                match whole.as_slice() {
                    // Over another resource's instances, each has the key of the one it stands for.
                    [only] if matches!(**only, [own, name] if own == kind && split_key(name).1.is_empty()) => {
                        self.mention(module, &only.join("."), Some(&from.key), found);
                    }
                    _ => self.follow(module, collection, None, kind, found),
                }
            }
            // A root module's variables are known when it is planned.
            ["var", ..] if module.is_empty() => {}
            ["var", name, ..] => {
                let parent = steps(module).split_last_chunk::<2>()?.0.join(".");
                if let Some(argument) = self.module(module)?.call?.at(&["expressions", split_key(name).0]) {
                    self.follow(&parent, argument, None, kind, found);
                }
            }
            ["module", call, output, ..] => {
                let child = in_module(module, &format!("module.{call}"));
                let value = self.module(&child)?.node.at(&["outputs", split_key(output).0, "expression"])?;
                self.follow(&child, value, None, kind, found);
            }
            ["data", own, name, ..] if own == kind => {
                self.mention(module, &format!("data.{own}.{name}"), own_key, found)
            }
            [own, name, ..] if own == kind => self.mention(module, &format!("{own}.{name}"), own_key, found),
            _ => return None,
        }
        Some(())
    }

    fn mention(&self, module: &str, resource: &str, own_key: Option<&str>, found: &mut Mentions<'a>) {
        let (resource, written_key) = split_key(resource);
        let all = self.instances.get(&in_module(module, resource)).map_or(&[][..], Vec::as_slice);
        let with_key =
            |key: &str| all.binary_search_by(|instance| instance.key.as_str().cmp(key)).ok().map(|at| &all[at..=at]);
        let meant =
            if written_key.is_empty() { own_key.and_then(with_key).or(Some(all)) } else { with_key(written_key) };
        match meant.unwrap_or_default() {
            many if many.len() > STEPS => found.is_open = true,
            some => found.addresses.extend(some.iter().map(|instance| instance.address.as_str())),
        }
    }
}

/// Terraform lists each reference and then each shorter start of it. This gives the whole ones.
fn references(expression: &Node) -> impl Iterator<Item = &str> {
    let mut previous = "";
    items(expression, "references").iter().filter_map(Node::as_str).filter(move |&reference| {
        let is_start = previous.strip_prefix(reference).is_some_and(|rest| rest.starts_with(['.', '[']));
        previous = reference;
        !is_start
    })
}

/// The parts of an address between its dots. A dot in a quoted key does not count.
fn steps(address: &str) -> Vec<&str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let mut is_dot = |character| {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        character == '.' && !is_quoted
    };
    let (mut steps, mut start) = (Vec::new(), 0);
    for (at, character) in address.char_indices() {
        if is_dot(character) {
            steps.push(&address[start..at]);
            start = at + 1;
        }
    }
    steps.extend(Some(&address[start..]).filter(|last| !last.is_empty()));
    steps
}

/// `this[0]` as `this` and `[0]`.
fn split_key(step: &str) -> (&str, &str) {
    step.split_at(step.find('[').unwrap_or(step.len()))
}
