//! What the files say of who gets into one cluster, and what each of them then is.

use seatrial_source::{Digest, Meaning, Node, Span, Symbol, Unknown, Value};

use super::arn;
use crate::user::{AUTHENTICATED, MASTERS};
use crate::{Gets, Holder, Mapping};

/// The groups in which the Node authorizer, and bindings of EKS's own, decide.
pub const NODE_GROUPS: [&str; 4] =
    ["system:nodes", "system:bootstrappers", "system:node-proxier", "eks:kube-proxy-windows"];

/// A cluster moves down this list one step at a time, and never back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    ConfigMap,
    Both,
    Api,
}

/// Where something is declared.
#[derive(Debug, Clone)]
pub struct Written {
    pub title: String,
    pub span: Span,
    /// Why it may not be there.
    pub doubt: Option<Unknown>,
}

/// Who created the cluster, where that makes an administrator.
#[derive(Debug, Clone)]
pub struct Creator {
    pub at: Written,
    pub principal: Node,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub at: Written,
    pub principal: Node,
    /// `STANDARD` if absent.
    pub kind: Option<Node>,
    pub user: Option<Node>,
    pub groups: Vec<Node>,
}

/// An access policy that is given to the entry of a principal.
#[derive(Debug, Clone)]
pub struct Association {
    pub at: Written,
    pub principal: Node,
    pub policy: Node,
    /// `cluster` or `namespace`.
    pub scope: Option<Node>,
    pub namespaces: Vec<Node>,
}

/// One of `mapRoles` or `mapUsers`, in the order written.
#[derive(Debug, Clone)]
pub struct Row {
    pub at: Written,
    pub arn: Node,
    pub user: Option<Node>,
    pub groups: Vec<Node>,
}

#[derive(Debug, Clone, Default)]
pub struct Cluster {
    /// Absent if the cluster is not among the files. Entries and `aws-auth` are then both taken to count.
    pub mode: Option<Node>,
    pub creator: Option<Creator>,
    pub entries: Vec<Entry>,
    pub associations: Vec<Association>,
    pub rows: Vec<Row>,
    pub accounts: Vec<(Written, Node)>,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ConfigMap => "CONFIG_MAP",
            Self::Both => "API_AND_CONFIG_MAP",
            Self::Api => "API",
        }
    }

    pub(crate) fn of(name: &Node) -> Option<Self> {
        [Self::ConfigMap, Self::Both, Self::Api].into_iter().find(|mode| name.as_str() == Some(mode.as_str()))
    }
}

impl Written {
    /// The same with one more reason why it may not count, which is the same wherever `id` is.
    #[must_use]
    pub fn unless(&self, reason: &str, id: Option<Digest>) -> Self {
        let ids = self.doubt.iter().map(Unknown::id).chain([id]).collect::<Option<Vec<_>>>();
        let symbol = ids.map(|ids| Symbol::new(Digest::of(ids), Meaning::Other));
        Self { doubt: Some(Unknown { symbol, ..Unknown::new(reason) }), ..self.clone() }
    }

    fn gives(&self, through: &str, principal: &Node, gets: Gets) -> Mapping {
        let holder = Holder::Principal(arn::without_path(principal));
        Mapping { holder, gets, through: through.to_owned(), span: self.span.clone(), doubt: self.doubt.clone() }
    }

    fn signs_in(&self, through: &str, principal: &Node, user: Option<&Node>, groups: &[Node]) -> Vec<Mapping> {
        let named = groups.iter().map(arn::expanded).chain([self.text(AUTHENTICATED)]).map(Gets::Group);
        named.chain(user.map(arn::expanded).map(Gets::User)).map(|gets| self.gives(through, principal, gets)).collect()
    }

    fn text(&self, text: &str) -> Node {
        Node::new(Value::String(text.to_owned()), self.span.clone())
    }
}

impl Entry {
    /// Its type, if that is one for nodes.
    pub(super) fn node_kind(&self) -> Option<&str> {
        self.kind.as_ref()?.as_str().filter(|kind| !kind.eq_ignore_ascii_case("STANDARD"))
    }
}

impl Row {
    /// Why no caller's ARN can be this one.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let text = arn::skeleton(&self.arn);
        // Some other tool fills these in.
        let is_template = ["${", "{{", "<", "$("].iter().any(|mark| text.contains(mark));
        Some(match () {
            () if arn::has_path(&self.arn) => "a caller's role is known without its path",
            () if text.contains(":assumed-role/") => "a caller is known by its role's ARN, and not by its session's",
            () if text.contains('*') => "an ARN is matched whole, without wildcards",
            () if text.contains(":group/") || text.contains(":instance-profile/") => "only a role or a user can call",
            () if text.is_empty() => "it has no `rolearn` or `userarn`",
            () if self.arn.as_str().is_some() && !is_template && text.contains([' ', '\n']) => "it holds white space",
            () => return None,
        })
    }
}

impl Cluster {
    pub fn known_mode(&self) -> Option<Mode> {
        Mode::of(self.mode.as_ref()?)
    }

    /// Whether a principal surely has an entry, and so is not looked for in `aws-auth`.
    pub(super) fn has_entry(&self, principal: &Node) -> bool {
        let is_its = |entry: &Entry| entry.at.doubt.is_none() && arn::is_same(&entry.principal, principal);
        self.known_mode() != Some(Mode::ConfigMap) && self.entries.iter().any(is_its)
    }

    /// Whether a later row is for the same principal.
    pub(super) fn is_replaced(&self, at: usize) -> bool {
        let is_its =
            |row: &Row| row.flaw().is_none() && row.at.doubt.is_none() && arn::is_same(&row.arn, &self.rows[at].arn);
        self.rows[at + 1..].iter().any(is_its)
    }

    /// What each principal is given. What EKS refuses is kept, in doubt, so that no change to it goes unseen.
    pub fn mappings(&self) -> Vec<Mapping> {
        let mut all = Vec::new();
        if let Some(Creator { at, principal }) = &self.creator {
            let through = format!("being the creator of {}", at.title);
            all.extend(at.signs_in(&through, principal, None, &[at.text(MASTERS)]));
        }
        let unless_refused = |at: &Written, is_refused| match is_refused {
            true => at.unless(&format!("EKS refuses {}", at.title), Some(Digest::of(["refused"]))),
            false => at.clone(),
        };
        for entry in &self.entries {
            let at = unless_refused(&entry.at, self.refusal(entry).is_some());
            let (user, groups) = match (entry.node_kind(), entry.kind.as_ref().filter(|it| it.as_unknown().is_some())) {
                (Some(kind), _) => {
                    let [nodes, _, fargate, windows] = NODE_GROUPS;
                    let own =
                        [("FARGATE_LINUX", fargate), ("EC2_WINDOWS", windows)].into_iter().filter(|it| it.0 == kind);
                    let groups = own.map(|(_, group)| group).chain([nodes]).map(|group| at.text(group));
                    (at.text("system:node:{{SessionName}}"), Vec::from_iter(groups))
                }
                (None, open) => {
                    let user = entry.user.clone().unwrap_or_else(|| arn::default_user(&entry.principal));
                    (user, entry.groups.iter().chain(open).cloned().collect())
                }
            };
            all.extend(at.signs_in(&format!("the access entry {}", at.title), &entry.principal, Some(&user), &groups));
        }
        for association in &self.associations {
            let mut own = self.entries.iter().filter(|entry| arn::is_same(&entry.principal, &association.principal));
            let is_refused = self.known_mode() == Some(Mode::ConfigMap) || own.any(|it| self.refusal(it).is_some());
            all.extend(association.mappings(unless_refused(&association.at, is_refused)));
        }
        if self.known_mode() != Some(Mode::Api) {
            all.extend(self.of_config_map());
        }
        all
    }

    fn of_config_map(&self) -> Vec<Mapping> {
        let under_mode = |at: &Written| match self.mode.as_ref().filter(|_| self.known_mode().is_none()) {
            Some(mode) => at.unless("the cluster's authentication mode is not known", mode.digest()),
            None => at.clone(),
        };
        let mut all = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            if row.flaw().is_some() || self.is_replaced(index) || self.has_entry(&row.arn) {
                continue;
            }
            let may_be_its = |entry: &&Entry| {
                arn::is_same(&entry.principal, &row.arn) || arn::may_be_same(&entry.principal, &row.arn)
            };
            let conflicting =
                self.entries.iter().filter(may_be_its).filter(|_| self.known_mode() != Some(Mode::ConfigMap));
            let at = conflicting.fold(under_mode(&row.at), |at, entry| {
                at.unless("it may have an access entry, which then counts instead", entry.principal.digest())
            });
            all.extend(at.signs_in(&format!("a row of {}", at.title), &row.arn, row.user.as_ref(), &row.groups));
        }
        for (at, account) in &self.accounts {
            let (anyone, user) = arn::anyone_of(account);
            all.extend(under_mode(at).signs_in(&format!("`mapAccounts` of {}", at.title), &anyone, Some(&user), &[]));
        }
        all
    }
}

impl Association {
    fn mappings(&self, mut at: Written) -> Vec<Mapping> {
        let namespaces = match self.scope.as_ref().map(|scope| (scope.as_str(), scope)) {
            Some((Some(kind), _)) if kind.eq_ignore_ascii_case("namespace") => {
                self.namespaces.iter().cloned().map(Some).collect()
            }
            Some((None, open)) => {
                let ids = [open].into_iter().chain(&self.namespaces).map(Node::digest).collect::<Option<Vec<_>>>();
                at = at.unless("the scope of its access policy is not known", ids.map(Digest::of));
                vec![None]
            }
            _ => vec![None],
        };
        let policy = arn::skeleton(&self.policy);
        let through = format!("the access policy {} of {}", policy.rsplit('/').next().unwrap_or_default(), at.title);
        let gets = namespaces.into_iter().map(|namespace| Gets::Policy { arn: self.policy.clone(), namespace });
        // An association needs an entry, which may be made elsewhere.
        let signs_in = Gets::Group(at.text(AUTHENTICATED));
        gets.chain([signs_in]).map(|gets| at.gives(&through, &self.principal, gets)).collect()
    }
}
