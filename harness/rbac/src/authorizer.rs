//! The roles and bindings of one cluster, indexed by subject.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use seatrial_source::{File, InputError, Node};

use crate::aggregation::{self, Sources};
use crate::object::Principal;
use crate::text::{Text, Truth};
use crate::{Binding, Doubt, Object, Refusal, Role, Rule, Subject, User, Version, Wording, bootstrap};

/// A cluster's RBAC. It starts with the bootstrap roles and bindings of its version.
#[derive(Debug, Clone)]
pub struct Authorizer {
    version: Version,
    pub(crate) wording: Wording,
    /// By namespace, which is empty for the cluster-scoped kind, and then by name.
    roles: HashMap<String, HashMap<String, Arc<Role>>>,
    bindings: BTreeMap<(String, String), Arc<Binding>>,
    users: HashMap<String, ByNamespace>,
    groups: HashMap<String, ByNamespace>,
    /// What has no place in the maps above, because part of its key is unknown.
    unplaced_roles: Vec<Arc<Role>>,
    unplaced_bindings: Vec<Arc<Binding>>,
    unplaced_subjects: Vec<Seat>,
    aggregated: OnceLock<Arc<Sources>>,
    /// Whether IAM principals are mapped into it.
    pub(crate) has_principals: bool,
}

type ByNamespace = HashMap<String, Vec<Seat>>;

/// A binding, and the position of one of its subjects.
type Seat = (Arc<Binding>, usize);

/// A cluster to which files were applied.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Loaded {
    pub authorizer: Authorizer,
    /// Every role and binding of the files, in their order.
    pub objects: Vec<Object>,
    /// Those that the server would not store. The authorizer does not hold them.
    pub refused: Vec<(Object, Refusal)>,
    /// Where the objects that name no namespace were put.
    pub namespace: String,
}

/// A rule that a binding hands out.
#[derive(Clone, Copy)]
pub(crate) struct Held<'a> {
    /// The role in which the rule is written: the bound one, or one that is aggregated into it.
    pub(crate) source: &'a Arc<Role>,
    pub(crate) rule: &'a Rule,
    pub(crate) truth: Truth<'a>,
}

impl Authorizer {
    /// A fresh cluster.
    pub fn new(version: Version) -> Self {
        fresh(version).clone()
    }

    pub(crate) fn empty(version: Version) -> Self {
        Self {
            version,
            wording: Wording::default(),
            roles: HashMap::new(),
            bindings: BTreeMap::new(),
            users: HashMap::new(),
            groups: HashMap::new(),
            unplaced_roles: Vec::new(),
            unplaced_bindings: Vec::new(),
            unplaced_subjects: Vec::new(),
            aggregated: OnceLock::new(),
            has_principals: false,
        }
    }

    /// A fresh cluster to which an administrator applied the roles and bindings among these objects, in order.
    ///
    /// Those that name no namespace go to `namespace`. Without one, they go where the bindings expect the
    /// ServiceAccounts that name none, or else to `default`.
    ///
    /// # Errors
    /// For each field of the wrong type.
    pub fn load<'a>(
        version: Version,
        nodes: impl IntoIterator<Item = &'a Node>,
        namespace: Option<&str>,
    ) -> Result<Loaded, Vec<InputError>> {
        let (loaded, errors) = Self::load_what_parses(version, nodes, namespace);
        if errors.is_empty() { Ok(loaded) } else { Err(errors) }
    }

    /// As [`Self::load`], with the faults of the objects that were left out.
    pub fn load_what_parses<'a>(
        version: Version,
        nodes: impl IntoIterator<Item = &'a Node>,
        namespace: Option<&str>,
    ) -> (Loaded, Vec<InputError>) {
        let nodes: Vec<&Node> = nodes.into_iter().collect();
        let namespace = namespace.or_else(|| expected_namespace(&nodes)).unwrap_or("default").to_owned();
        let (mut objects, mut errors) = (Vec::new(), Vec::new());
        for node in nodes {
            match Object::parse(node, &namespace) {
                Ok(object) => objects.extend(object),
                Err(found) => errors.extend(found),
            }
        }
        let mut authorizer = Self::new(version);
        let refuse = |object: &Object| Some((object.clone(), authorizer.insert(object.clone()).err()?));
        let refused = objects.iter().filter_map(refuse).collect();
        (Loaded { authorizer, objects, refused, namespace }, errors)
    }

    /// Chooses the era of its Forbidden texts.
    #[must_use]
    pub fn with_wording(self, wording: Wording) -> Self {
        Self { wording, ..self }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// Creates or replaces an object, as an administrator.
    ///
    /// # Errors
    /// When the server would find it invalid.
    pub fn insert(&mut self, object: Object) -> Result<(), Refusal> {
        object.validate(self.stored(&object).as_ref())?;
        self.store(object);
        Ok(())
    }

    /// What it holds under the same kind, namespace and name.
    pub(crate) fn stored(&self, object: &Object) -> Option<Object> {
        let (namespace, name) = object.meta().key()?;
        match object {
            Object::Role(_) => self.role(namespace, name).cloned().map(Object::Role),
            Object::Binding(_) => self.bindings.get(&(namespace.into(), name.into())).cloned().map(Object::Binding),
        }
    }

    pub(crate) fn store(&mut self, object: Object) {
        let key = object.meta().key().map(|(namespace, name)| (namespace.to_owned(), name.to_owned()));
        match object {
            Object::Role(role) => {
                if !role.meta.is_namespaced() {
                    self.aggregated.take();
                }
                match key {
                    Some((namespace, name)) => drop(self.roles.entry(namespace).or_default().insert(name, role)),
                    None => {
                        let is_same = |own: &Text, other: &Text| own.equals_text(other).is_yes();
                        let (meta, roles) = (&role.meta, &mut self.unplaced_roles);
                        roles.retain(|it| {
                            !(is_same(&it.meta.namespace, &meta.namespace) && is_same(&it.meta.name, &meta.name))
                        });
                        roles.push(role);
                    }
                }
            }
            Object::Binding(binding) => {
                match key.map(|key| self.bindings.insert(key, Arc::clone(&binding))) {
                    Some(Some(replaced)) => {
                        for subject in &replaced.subjects {
                            self.seats(&replaced, subject).retain(|(seated, _)| !Arc::ptr_eq(seated, &replaced));
                        }
                    }
                    Some(None) => {}
                    None => self.unplaced_bindings.push(Arc::clone(&binding)),
                }
                for (position, subject) in binding.subjects.iter().enumerate() {
                    self.seats(&binding, subject).push((Arc::clone(&binding), position));
                }
            }
        }
    }

    fn seats(&mut self, binding: &Binding, subject: &Subject) -> &mut Vec<Seat> {
        let namespace = binding.meta.namespace.known().filter(|_| binding.pattern().is_none());
        let (index, name, namespace) = match (subject.principal(), namespace) {
            (Some(Principal::User(name)), Some(namespace)) => (&mut self.users, name, namespace),
            (Some(Principal::Group(name)), Some(namespace)) => (&mut self.groups, name, namespace),
            _ => return &mut self.unplaced_subjects,
        };
        index.entry(name).or_default().entry(namespace.to_owned()).or_default()
    }

    /// In no order.
    pub(crate) fn roles(&self) -> impl Iterator<Item = &Arc<Role>> {
        self.roles.values().flat_map(HashMap::values).chain(&self.unplaced_roles)
    }

    /// ClusterRoleBindings first, then by namespace and name.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Arc<Binding>> {
        self.bindings.values().chain(&self.unplaced_bindings)
    }

    pub(crate) fn role(&self, namespace: &str, name: &str) -> Option<&Arc<Role>> {
        self.roles.get(namespace)?.get(name)
    }

    /// The bindings that may apply to a user in a namespace: the cluster's, then the namespace's.
    pub(crate) fn bindings_of<'a, 'b>(
        &'a self,
        user: &'b User,
        namespace: &'b str,
    ) -> impl Iterator<Item = (&'a Arc<Binding>, &'a Subject, Truth<'a>)> + use<'a, 'b> {
        let scopes = std::iter::once("").chain(Some(namespace).filter(|namespace| !namespace.is_empty()));
        let placed = scopes.flat_map(move |scope| {
            let groups = user.groups.iter().filter_map(|group| self.groups.get(group));
            self.users.get(&user.name).into_iter().chain(groups).filter_map(move |seats| seats.get(scope)).flatten()
        });
        let unplaced = self.unplaced_subjects.iter().map(move |(binding, position)| {
            let subject = &binding.subjects[*position];
            (binding, subject, binding.reaches(namespace).and(|| subject.includes(user)))
        });
        placed
            .map(|(binding, position)| (binding, &binding.subjects[*position], Truth::Yes))
            .chain(unplaced.filter(|(_, _, truth)| !truth.is_no()))
    }

    /// The roles that a binding may refer to: one or none, unless a name is unknown.
    pub(crate) fn roles_of<'a>(&'a self, binding: &'a Binding) -> impl Iterator<Item = (&'a Arc<Role>, Truth<'a>)> {
        let namespace = if binding.role.kind.is("ClusterRole") { Some("") } else { binding.meta.namespace.known() };
        let key = namespace.zip(binding.role.name.known()).filter(|_| binding.role.doubt().is_none());
        let exact = key.and_then(|(namespace, name)| self.role(namespace, name));
        // A ClusterRoleBinding finds no Role, even one with a ClusterRole's name.
        let exact = exact.filter(|role| binding.role.kind.is(role.meta.kind));
        let mut candidates: Vec<&Arc<Role>> = match (key, exact) {
            (_, Some(_)) => Vec::new(),
            (Some(_), None) => self.unplaced_roles.iter().collect(),
            (None, None) => self.sorted_roles(),
        };
        // A role with the very same unknown name is the one, whatever else that name may equal.
        if candidates.iter().any(|role| binding.refers_to(role)) {
            candidates.retain(|role| binding.refers_to(role));
        }
        let possible = candidates.into_iter().map(|role| (role, binding.may_refer_to(role)));
        exact.map(|role| (role, Truth::Yes)).into_iter().chain(possible.filter(|(_, truth)| !truth.is_no()))
    }

    pub(crate) fn sorted_roles(&self) -> Vec<&Arc<Role>> {
        let mut roles: Vec<_> = self.roles().collect();
        roles.sort_by(|a, b| a.meta.key().cmp(&b.meta.key()));
        roles
    }

    /// The rules that a binding hands out.
    pub(crate) fn rules_of<'a>(&'a self, binding: &'a Binding) -> impl Iterator<Item = Held<'a>> {
        self.roles_of(binding).flat_map(move |(role, bound)| {
            self.effective_rules(role).map(move |held| Held { truth: bound.and(|| held.truth), ..held })
        })
    }

    /// The rules of a stored role, after aggregation.
    pub(crate) fn effective_rules<'a>(&'a self, role: &'a Arc<Role>) -> impl Iterator<Item = Held<'a>> {
        let aggregated = role.aggregation.as_ref().and_then(|_| self.aggregated().get(&role.meta.name.to_string()));
        let sources =
            aggregated.into_iter().flatten().map(|source| (&source.role, Truth::unless(source.doubt.as_ref())));
        let own = aggregated.is_none().then_some((role, Truth::Yes));
        own.into_iter()
            .chain(sources)
            .flat_map(|(source, truth)| source.rules.iter().map(move |rule| Held { source, rule, truth }))
    }

    pub(crate) fn aggregated(&self) -> &Sources {
        self.aggregated.get_or_init(|| {
            let mut roles = self.sorted_roles();
            roles.retain(|role| !role.meta.is_namespaced());
            Arc::new(aggregation::aggregate(&roles))
        })
    }

    /// Why it is not known which role a binding refers to.
    pub(crate) fn role_doubt<'a>(&'a self, binding: &'a Binding) -> Option<&'a Doubt> {
        let is_found = |(role, truth): (&Arc<Role>, Truth<'_>)| truth.is_yes() && role.aggregation.is_none();
        binding.role.doubt().filter(|_| !self.roles_of(binding).any(is_found))
    }

    /// Whether a binding's role is known not to be here.
    pub(crate) fn lacks_role_of(&self, binding: &Binding) -> bool {
        binding.role.doubt().is_none() && self.roles_of(binding).next().is_none()
    }
}

/// The one namespace in which bindings expect the ServiceAccounts that name none. Manifests that are meant for
/// `kubectl apply -n` give themselves away like this.
fn expected_namespace<'a>(nodes: &[&'a Node]) -> Option<&'a str> {
    let text = |node: &'a Node, path: &[&str]| node.at(path).and_then(Node::as_str).filter(|text| !text.is_empty());
    let is_account = |node: &&'a Node| text(node, &["kind"]) == Some("ServiceAccount");
    let homeless =
        nodes.iter().copied().filter(is_account).filter(|node| text(node, &["metadata", "namespace"]).is_none());
    let homeless: std::collections::HashSet<_> =
        homeless.filter_map(|node| text(node, &["metadata", "name"])).collect();
    let subjects = nodes.iter().filter_map(|node| node.get("subjects")?.as_list()).flatten().filter(is_account);
    let mut namespaces = subjects
        .filter(|subject| text(subject, &["name"]).is_some_and(|name| homeless.contains(name)))
        .filter_map(|subject| text(subject, &["namespace"]));
    let first = namespaces.next()?;
    namespaces.all(|other| other == first).then_some(first)
}

/// A fresh cluster. Each version is read once, when it is first asked for.
pub(crate) fn fresh(version: Version) -> &'static Authorizer {
    static CLUSTERS: [OnceLock<Authorizer>; Version::COUNT] = [const { OnceLock::new() }; Version::COUNT];
    CLUSTERS[version.index()].get_or_init(|| part_of_fresh(version, |_| true))
}

pub(crate) fn part_of_fresh(version: Version, is_wanted: fn(&str) -> bool) -> Authorizer {
    let span = File::new(format!("Kubernetes {version}"), "").span(0..0);
    let mut cluster = Authorizer::empty(version);
    for json in bootstrap::objects(version, is_wanted) {
        crate::read::built_in(&Node::from_json(&json, &span)).into_iter().for_each(|object| cluster.store(object));
    }
    cluster
}
