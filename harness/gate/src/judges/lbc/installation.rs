//! One installation of the controller: its release, its flags and its ServiceAccount, however the files declare it.

use seatrial_inputs::{Inputs, ItemId, Object, ROLE_ANNOTATION};
use seatrial_provision::controller::Release;
use seatrial_report::Finding;
use seatrial_source::{Digest, File, Node, Span, Value};

use crate::symbols::with_outputs;

pub(super) const NAME: &str = "aws-load-balancer-controller";
pub(super) const AUDIENCE_ANNOTATION: &str = "eks.amazonaws.com/audience";
/// The flags that only say where the controller runs.
pub(super) const WHEREABOUTS: [&str; 3] = ["--cluster-name", "--aws-region", "--aws-vpc-id"];

#[derive(Clone, Default)]
pub(super) struct Installation {
    /// What declares it. Empty for one that only an option names.
    pub(super) title: String,
    /// Where its release is said, and why that names none.
    pub(super) place: Option<(Span, String)>,
    pub(super) release: Option<Release>,
    /// Those whose value is known.
    pub(super) args: Vec<String>,
    pub(super) args_span: Option<Span>,
    /// The names of the others.
    pub(super) open_args: Vec<String>,
    /// What is wrong with its arguments, or not known of them.
    pub(super) findings: Vec<Finding>,
    /// Whether values that were not read could change anything about it.
    pub(super) is_vague: bool,
    pub(super) cluster: Option<Node>,
    pub(super) region: Option<Node>,
    pub(super) account: Option<Account>,
    /// The IngressClass and the parameters that its chart makes.
    pub(super) classes: Vec<Object>,
    pub(super) lacks_service_webhook: bool,
    /// Whether its chart gives it its Kubernetes rights.
    pub(super) makes_rbac: bool,
    /// Where it may be given access keys, and so need no role.
    pub(super) keys: Option<Span>,
    pub(super) rests_on: Vec<ItemId>,
    pub(super) digest: Option<Digest>,
}

/// The ServiceAccount that it runs as.
#[derive(Clone)]
pub(super) struct Account {
    /// Absent where the files leave it to whoever applies them.
    pub(super) namespace: Option<Node>,
    pub(super) name: Node,
    /// Absent if the ServiceAccount is not among the inputs.
    pub(super) annotations: Option<Annotations>,
}

#[derive(Clone)]
pub(super) struct Annotations {
    pub(super) role: Option<Node>,
    pub(super) audience: Option<Node>,
    pub(super) span: Span,
    /// Another copy of the ServiceAccount that names another role.
    pub(super) rival: Option<Span>,
}

impl Account {
    /// The one that the chart makes by default.
    pub(super) fn usual() -> Self {
        Self {
            namespace: None,
            name: Node::new(Value::String(NAME.into()), File::new("", "").span(0..0)),
            annotations: None,
        }
    }

    /// With the annotations of its object, if that is among the inputs.
    pub(super) fn find(namespace: Option<Node>, name: Node, inputs: &Inputs, rests_on: &mut Vec<ItemId>) -> Self {
        let field = |object: &Object, path: &[&str]| Some(with_outputs(object.node.at(path)?, &object.place, inputs));
        let is_it = |object: &&Object| {
            let own_namespace = field(object, &["metadata", "namespace"]);
            object.is("", "ServiceAccount")
                && field(object, &["metadata", "name"]).is_some_and(|own| is_same(&own, &name))
                && own_namespace.zip(namespace.as_ref()).is_none_or(|(own, wanted)| is_same(&own, wanted))
        };
        let copies = Vec::from_iter(inputs.objects.iter().filter(is_it));
        rests_on.extend(copies.iter().map(|object| object.id()));
        let annotation = |object: &Object, key| field(object, &["metadata", "annotations", key]);
        let annotations = copies.first().map(|first| {
            let role = annotation(first, ROLE_ANNOTATION);
            let mut others = copies.iter().filter_map(|copy| annotation(copy, ROLE_ANNOTATION));
            let rival = others.find(|other| role.as_ref().is_none_or(|role| role.digest() != other.digest()));
            let span = first.node.at(&["metadata", "name"]).map_or(first.span(), |name| &name.span).clone();
            Annotations { audience: annotation(first, AUDIENCE_ANNOTATION), rival: rival.map(|it| it.span), role, span }
        });
        let namespace = namespace.or_else(|| field(copies.first()?, &["metadata", "namespace"]));
        Self { namespace, name, annotations }
    }

    pub(super) fn role(&self) -> Option<&Node> {
        self.annotations.as_ref()?.role.as_ref()
    }

    /// Its namespace and name, if they are known.
    pub(super) fn known(&self) -> Option<(&str, &str)> {
        self.namespace.as_ref().map_or(Some("kube-system"), Node::as_str).zip(self.name.as_str())
    }
}

/// Whether two values are surely equal.
pub(super) fn is_same(one: &Node, other: &Node) -> bool {
    one.digest().is_some_and(|digest| Some(digest) == other.digest())
}

impl Installation {
    pub(super) fn span(&self) -> Option<&Span> {
        self.place.as_ref().map(|(span, _)| span)
    }

    /// Makes a finding with no place of its own point at it.
    pub(super) fn about(&self, finding: Finding) -> Finding {
        match self.span().filter(|_| finding.location.is_none()) {
            Some(span) => finding.at(span, ""),
            None => finding,
        }
    }
}

pub(super) fn flag_name(arg: &str) -> &str {
    arg.split('=').next().unwrap_or(arg)
}

/// The last value of a flag.
pub(super) fn flag<'a>(args: &'a [String], name: &str) -> Option<&'a str> {
    let mut found = args.iter().enumerate().filter_map(|(index, arg)| match arg.strip_prefix(name)? {
        "" => args.get(index + 1).map(String::as_str),
        rest => rest.strip_prefix('='),
    });
    found.next_back().filter(|value| !value.is_empty())
}
