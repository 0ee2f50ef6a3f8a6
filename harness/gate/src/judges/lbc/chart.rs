//! An installation from a release of the controller's Helm chart, by what the chart makes of its values.

use seatrial_iam::HOLE;
use seatrial_inputs::{Chart, Inputs, Item, Object, ROLE_ANNOTATION, Values, scalar};
use seatrial_provision::controller::{Release, Settings};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Entry, Node, Span, Value};
use serde_json::json;

use super::chart_versions::release_of_chart;
use super::installation::{Installation, NAME};
use crate::installed::account::{AUDIENCE_ANNOTATION, Account, Annotations};
use crate::installed::container::full_name;
use crate::symbols::{fill, with_outputs};

/// How a value becomes a flag's text.
#[derive(Clone, Copy)]
enum Form {
    /// Only a true boolean does: the string `"false"` is dropped.
    Switch,
    Text,
    List,
    Pairs,
}

/// The values that change a call, which objects the controller takes, or what it asks of the API server.
const FLAGS: &[(&[&str], &str, Form)] = &[
    (&["backendSecurityGroup"], "backend-security-group", Form::Text),
    (&["certDiscovery", "allowedCertificateAuthorityARNs"], "allowed-certificate-authority-arns", Form::Text),
    (&["controllerConfig", "featureGates"], "feature-gates", Form::Pairs),
    (&["defaultLoadBalancerScheme"], "default-load-balancer-scheme", Form::Text),
    (&["defaultTags"], "default-tags", Form::Pairs),
    (&["defaultTargetType"], "default-target-type", Form::Text),
    (&["disableIngressClassAnnotation"], "disable-ingress-class-annotation", Form::Switch),
    (&["disableIngressGroupNameAnnotation"], "disable-ingress-group-name-annotation", Form::Switch),
    (&["disableRestrictedSecurityGroupRules"], "disable-restricted-sg-rules", Form::Switch),
    (&["enableBackendSecurityGroup"], "enable-backend-security-group", Form::Switch),
    (&["enableEndpointSlices"], "enable-endpoint-slices", Form::Switch),
    (&["enableManageBackendSecurityGroupRules"], "enable-manage-backend-security-group-rules", Form::Switch),
    (&["enableShield"], "enable-shield", Form::Switch),
    (&["enableWaf"], "enable-waf", Form::Switch),
    (&["enableWafv2"], "enable-wafv2", Form::Switch),
    (&["externalManagedTags"], "external-managed-tags", Form::List),
    (&["ingressClass"], "ingress-class", Form::Text),
    (&["loadBalancerClass"], "load-balancer-class", Form::Text),
    (&["tolerateNonExistentBackendAction"], "tolerate-non-existent-backend-action", Form::Switch),
    (&["tolerateNonExistentBackendService"], "tolerate-non-existent-backend-service", Form::Switch),
    (&["vpcTags"], "aws-vpc-tags", Form::Pairs),
    (&["watchNamespace"], "watch-namespace", Form::Text),
];

/// Whether a file of values that nothing refers to is for this chart.
pub(super) fn is_its_values(item: &Item) -> bool {
    let names = [&["serviceAccount", "name"][..], &["image", "repository"], &["nameOverride"], &["fullnameOverride"]];
    let mut texts = names.into_iter().filter_map(|path| item.text(path)).chain(item.place.to_str());
    item.body.entry("clusterName").is_some() && texts.any(|text| text.contains("load-balancer-controller"))
}

pub(super) fn of_values(item: &Item, inputs: &Inputs) -> Installation {
    let mut found = read(item, &Values::of((*item.body).clone()), [None, None, None], inputs);
    found.digest = item.digest;
    found
}

pub(super) fn of_chart(chart: &Chart, inputs: &Inputs) -> Installation {
    let resolved = |node: &Node| with_outputs(node, &chart.item.place, inputs);
    let fields = [&chart.version, &chart.release, &chart.namespace].map(|field| field.as_ref().map(resolved));
    let values = chart.values.map(resolved);
    let digest =
        seatrial_inputs::digest_of_all(values.layers().iter().chain(fields[1..].iter().flatten()).map(Node::digest));
    let mut found = Installation { digest, ..read(chart.item, &values, fields, inputs) };
    found.rests_on.extend(chart.sources.iter().map(|item| item.id()));
    if let Some(Node { span, .. }) = chart.post_renderers.first() {
        found.is_vague = true;
        found.findings.push(unread("a post-renderer changes the chart's output, and was not run", span));
    }
    found
}

fn read(
    item: &Item,
    values: &Values,
    [version, release, namespace]: [Option<Node>; 3],
    inputs: &Inputs,
) -> Installation {
    let mut found =
        Installation { title: item.title().to_owned(), rests_on: vec![item.id()], ..Installation::default() };
    let mut reader = Reader { values, open: Vec::new() };
    let own = version.as_ref().and_then(scalar).and_then(|version| release_of_chart(&version));
    let tag = reader.known(&["image", "tag"]);
    found.release = tag.as_ref().map_or(own, |tag| scalar(tag)?.split('@').next()?.parse().ok());
    found.place = Some(match (tag, &version) {
        (Some(tag), _) => (tag.span, "this tag names no release of 2.0.0 or later".into()),
        (None, Some(version)) => (version.span.clone(), "this is not one published version of its chart".into()),
        (None, None) => (item.span.first_line(), "this installs it, and pins no version".into()),
    });
    for (path, flag, form) in FLAGS {
        // An older chart ignores a value that it lacks.
        let is_lacking = |arg: &String| {
            let refusal = |release| Settings::new(release, "", "", std::slice::from_ref(arg)).err();
            own.is_some_and(|own| {
                refusal(own).is_some_and(|why| why.contains("has no flag")) && refusal(Release::NEWEST).is_none()
            })
        };
        found
            .args
            .extend(reader.flag(path, *form).map(|value| format!("--{flag}={value}")).filter(|arg| !is_lacking(arg)));
    }
    (found.cluster, found.region) = (values.get(&["clusterName"]), values.get(&["region"]));
    if found.cluster.as_ref().is_none_or(|name| name.as_str() == Some("")) {
        let finding = Finding::new(
            "invalid-flag",
            Severity::Error,
            "the chart cannot be installed without the value `clusterName`",
        );
        found.findings.push(finding.at(&item.span.first_line(), "").help("set it to the cluster's name"));
    }
    found.args_span = Some(item.span.first_line());
    found.lacks_service_webhook = reader.is_off(&["enableServiceMutatorWebhook"]);
    found.makes_rbac = !reader.is_off(&["rbac", "create"]);
    let keys = [&["env", "AWS_ACCESS_KEY_ID"][..], &["envSecretName"], &["envFrom"]]
        .into_iter()
        .filter_map(|path| values.get(path));
    found.keys = keys
        .filter(|it| it.as_list().is_none_or(|list| !list.is_empty()) && it.as_str() != Some(""))
        .map(|it| it.span)
        .next();
    found.classes = reader.classes(&found.args, &item.span);
    found.account = reader.account(release, namespace, &item.span, inputs, &mut found.rests_on);

    // One unread file of values leaves every value open.
    reader.open.dedup_by(|one, other| one.1.span == other.1.span);
    for (path, value) in &reader.open {
        let why = value.as_unknown().map_or("", |unknown| &unknown.reason);
        let is_whole = values.layers().iter().any(|layer| layer.as_unknown().is_some() && layer.span == value.span);
        let what =
            if is_whole { "the chart's values are".to_owned() } else { format!("the chart's value `{path}` is") };
        found.findings.push(unread(format!("{what} not known: {why}"), &value.span));
        found.is_vague = true;
    }
    found
}

fn unread(message: impl Into<String>, span: &Span) -> Finding {
    Finding::new("unread-values", Severity::Unknown, message)
        .at(&span.first_line(), "")
        .help("give the flags with `--controller-arg`, or add the output of `helm template` to the inputs")
}

struct Reader<'a> {
    values: &'a Values,
    /// The values that were needed and are not known.
    open: Vec<(String, Node)>,
}

impl Reader<'_> {
    fn known(&mut self, path: &[&str]) -> Option<Node> {
        let value = self.values.get(path).filter(|value| value.as_str() != Some(""))?;
        if value.as_unknown().is_some() {
            self.open.push((path.join("."), value));
            return None;
        }
        Some(value)
    }

    fn is_off(&mut self, path: &[&str]) -> bool {
        self.known(path).is_some_and(|value| value.value == Value::Bool(false))
    }

    fn flag(&mut self, path: &[&str], form: Form) -> Option<String> {
        let value = self.values.get(path)?;
        // An id that AWS makes up changes no call.
        let is_id = value.as_unknown().is_some() && path == ["backendSecurityGroup"];
        let value = if is_id { return Some("sg-0123456789abcdef0".into()) } else { self.known(path)? };
        let value = if path == ["defaultTags"] { self.with_cluster_name(&value) } else { value };
        let mut text = |node: &Node, stand_in: Option<char>| {
            scalar(node).or(stand_in.map(String::from)).or_else(|| {
                self.open.extend(node.as_unknown().map(|_| (path.join("."), node.clone())));
                None
            })
        };
        let text = match (form, &value.value) {
            (Form::Switch, Value::Bool(on)) => on.to_string(),
            (Form::Text, _) => scalar(&value)?,
            (Form::List, Value::List(items)) => {
                Vec::from_iter(items.iter().filter_map(|item| text(item, None))).join(",")
            }
            (Form::Pairs, Value::Map(entries)) => {
                // A tag's value changes no call, and stays unknown to the policies.
                let stand_in = path.last().is_some_and(|name| name.ends_with("Tags")).then_some(HOLE);
                let pair =
                    |Entry { key, value }: &Entry| Some(format!("{}={}", text(key, None)?, text(value, stand_in)?));
                Vec::from_iter(entries.iter().filter(|entry| entry.value.value != Value::Null).filter_map(pair))
                    .join(",")
            }
            _ => return None,
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// Tags often hold the cluster's name, and it need not be known to tell that they do.
    fn with_cluster_name(&self, tags: &Node) -> Node {
        let name = self.values.get(&["clusterName"]).and_then(|name| name.as_unknown()?.id());
        fill(tags, &|symbol| (Some(symbol.id()) == name).then(|| Value::String(Settings::CLUSTER_NAME.into())))
    }

    /// Only if they differ from the class that is taken to exist anyway.
    fn classes(&mut self, args: &[String], span: &Span) -> Vec<Object> {
        let is_default = self.known(&["ingressClassConfig", "default"]).is_some_and(|it| it.value == Value::Bool(true));
        let spec =
            self.known(&["ingressClassParams", "spec"]).filter(|spec| spec.as_map().is_some_and(|all| !all.is_empty()));
        let spec = spec.filter(|_| !self.is_off(&["ingressClassParams", "create"]));
        if !is_default && spec.is_none() || self.is_off(&["createIngressClassResource"]) {
            return Vec::new();
        }
        let name = crate::installed::flags::flag(args, "--ingress-class").unwrap_or("alb");
        let annotations = json!({"ingressclass.kubernetes.io/is-default-class": is_default.to_string()});
        let mut class = json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "IngressClass",
            "metadata": {"name": name, "annotations": annotations},
            "spec": {"controller": "ingress.k8s.aws/alb"},
        });
        let span = span.first_line();
        let parameters = spec.map(|spec| {
            class["spec"]["parameters"] = json!({"apiGroup": "elbv2.k8s.aws", "kind": "IngressClassParams", "name": name});
            let head = json!({"apiVersion": "elbv2.k8s.aws/v1beta1", "kind": "IngressClassParams", "metadata": {"name": name}});
            let mut node = Node::from_json(&head, &span);
            if let Value::Map(entries) = &mut node.value {
                entries.push(Entry { key: Node::from_json(&json!("spec"), &span), value: spec });
            }
            node
        });
        [Node::from_json(&class, &span)].into_iter().chain(parameters).map(Object::new).collect()
    }

    fn account(
        &mut self,
        release: Option<Node>,
        namespace: Option<Node>,
        span: &Span,
        inputs: &Inputs,
        rests_on: &mut Vec<seatrial_inputs::ItemId>,
    ) -> Option<Account> {
        let text = |text: &str| Node::new(Value::String(text.to_owned()), span.first_line());
        let given = |path: &[&str]| self.values.get(path).filter(|value| value.as_str() != Some(""));
        let (named, role) =
            (given(&["serviceAccount", "name"]), given(&["serviceAccount", "annotations", ROLE_ANNOTATION]));
        let audience = given(&["serviceAccount", "annotations", AUDIENCE_ANNOTATION]);
        let full_name = given(&["fullnameOverride"]).or_else(|| {
            let own = given(&["nameOverride"]).unwrap_or_else(|| text(NAME));
            Some(full_name(release?, own))
        });
        if self.is_off(&["serviceAccount", "create"]) {
            return Some(Account::find(namespace, named.unwrap_or_else(|| text("default")), inputs, rests_on));
        }
        let annotations = Some(Annotations { role, audience, span: span.first_line(), conflict: None });
        let name = named
            .or(full_name)
            .unwrap_or_else(|| Node::unknown("the release's name is not among the inputs", span.first_line()));
        Some(Account { namespace, name, annotations })
    }
}
