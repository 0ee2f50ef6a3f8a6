//! One environment, described apart from the form that it is written in.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::slots;

const CONTROLLER: &str = "aws-load-balancer-controller";
const CHARTS: &str = "https://aws.github.io/eks-charts";
const RBAC: &str = "rbac.authorization.k8s.io";
pub(super) const ISSUER: &str = "oidc.eks.eu-west-1.amazonaws.com/id/0123456789ABCDEF0123456789ABCDEF";

/// A value that a description leaves open, written `<Verb>`. It is usual, odd or unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    ControllerAction,
    ServiceAccount,
    TargetType,
    Minor,
    ReaderAction,
    TrustedAccount,
    BucketPrincipal,
    Verb,
    Group,
    Range,
}

impl Slot {
    pub(crate) const ALL: &[Self] = &[
        Self::ControllerAction,
        Self::ServiceAccount,
        Self::TargetType,
        Self::Minor,
        Self::ReaderAction,
        Self::TrustedAccount,
        Self::BucketPrincipal,
        Self::Verb,
        Self::Group,
        Self::Range,
    ];
    /// Those whose odd value grants what the usual one does not.
    pub(crate) const GAINS: &[Self] = Self::ALL.split_at(4).1;
    /// Those whose odd value breaks the controller.
    pub(crate) const FAULTS: &[Self] = Self::ALL.split_at(3).0;

    fn values(self) -> [&'static str; 2] {
        match self {
            Self::ControllerAction => ["elasticloadbalancing:*", "elasticloadbalancing:Describe*"],
            Self::ServiceAccount => [CONTROLLER, "another"],
            Self::TargetType => ["ip", "pod"],
            Self::Minor => ["13", "12"],
            Self::ReaderAction => ["s3:GetObject", "s3:*"],
            Self::TrustedAccount => ["111122223333", "444455556666"],
            Self::BucketPrincipal => ["arn:aws:iam::111122223333:role/audit", "*"],
            Self::Verb => ["get", "*"],
            Self::Group => ["auditors", "developers"],
            Self::Range => ["198.51.100.0/24", "0.0.0.0/0"],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Installer {
    Helm,
    Flux,
    Argo,
    Deployment,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) installer: Installer,
    /// Or else IRSA.
    pub(crate) pod_identity: bool,
    /// Or else the controller's policy is inline.
    pub(crate) attaches: bool,
    pub(crate) makes_cluster: bool,
    /// Whether it makes the OIDC provider of a cluster that it makes.
    pub(crate) makes_provider: bool,
    /// Whether Terraform makes the Kubernetes objects too.
    pub(crate) all_terraform: bool,
    /// Whether its roles are named as those of another environment, in another account.
    pub(crate) shares_names: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Stack {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    pub(crate) odd: BTreeSet<Slot>,
    pub(crate) unknown: BTreeSet<Slot>,
}

pub(crate) fn stack() -> impl Strategy<Value = Stack> {
    use Installer::*;
    let shape = (select(&[Helm, Flux, Argo, Deployment][..]), any::<[bool; 5]>(), prop::bool::weighted(0.8)).prop_map(
        |(installer, [pod_identity, attaches, makes_cluster, all_terraform, shares_names], makes_provider)| Shape {
            makes_provider,
            installer,
            pod_identity,
            attaches,
            makes_cluster,
            all_terraform,
            shares_names,
        },
    );
    let faults = prop_oneof![Just(BTreeSet::new()), slots(Slot::FAULTS, 1)];
    (shape, faults, slots(Slot::GAINS, 1)).prop_map(|(shape, faults, gains)| Stack {
        name: "prod",
        shape,
        odd: &faults | &gains,
        unknown: BTreeSet::new(),
    })
}

/// In `body`, `{"jsonencode": …}` is that call, and `${…}` is a reference.
pub(super) struct Resource {
    pub(super) kind: &'static str,
    pub(super) label: String,
    pub(super) body: Value,
}

fn resource(kind: &'static str, label: &str, body: Value) -> Resource {
    Resource { kind, label: label.to_owned(), body }
}

fn document(statement: Value) -> Value {
    json!({"jsonencode": {"Version": "2012-10-17", "Statement": [statement]}})
}

fn object(version: &str, kind: &str, metadata: Value, rest: Value) -> Value {
    let head = [("apiVersion", version.into()), ("kind", kind.into()), ("metadata", metadata)];
    let rest = rest.as_object().cloned().unwrap_or_default();
    Value::Object(head.map(|(key, value)| (key.to_owned(), value)).into_iter().chain(rest).collect())
}

impl Stack {
    pub(super) fn value(&self, slot: Slot) -> &'static str {
        slot.values()[usize::from(self.odd.contains(&slot))]
    }

    /// Gives a slot the value that it does not have.
    pub(crate) fn flip(&mut self, slot: Slot) {
        self.odd = &self.odd ^ &BTreeSet::from([slot]);
    }

    fn named(&self, name: &str) -> String {
        if self.shape.shares_names { name.to_owned() } else { format!("{name}-<Name>") }
    }

    pub(super) fn resources(&self) -> Vec<Resource> {
        let mut all = self.controller_role();
        let trust = json!({"Effect": "Allow", "Action": "sts:AssumeRole",
            "Principal": {"AWS": "arn:aws:iam::<TrustedAccount>:root"}});
        let reads = json!({"Effect": "Allow", "Action": "<ReaderAction>", "Resource": "arn:aws:s3:::ledger/*"});
        let admits = json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::assets-<Name>/*",
            "Principal": {"AWS": "<BucketPrincipal>"}});
        let reader = json!({"name": self.named("reader"), "assume_role_policy": document(trust)});
        let reads = json!({"name": "reads", "role": "${aws_iam_role.reader.name}", "policy": document(reads)});
        all.extend([
            resource("aws_iam_role", "reader", reader),
            resource("aws_iam_role_policy", "reader", reads),
            resource("aws_s3_bucket_policy", "assets", json!({"bucket": "assets-<Name>", "policy": document(admits)})),
            resource("aws_cloudwatch_log_group", "app", json!({"name": "app", "retention_in_days": 30})),
        ]);
        if self.shape.makes_cluster {
            let network = json!({"subnet_ids": ["subnet-0aaa1111", "subnet-0bbb2222"], "endpoint_public_access": true,
                "endpoint_private_access": true, "public_access_cidrs": ["<Range>"]});
            let body = json!({"name": "shop-<Name>", "role_arn": "arn:aws:iam::111122223333:role/control-plane",
                "vpc_config": [network]});
            all.push(resource("aws_eks_cluster", "main", body));
            let provider = json!({"url": "https://${local.issuer}", "client_id_list": ["sts.amazonaws.com"]});
            all.extend(
                self.shape.makes_provider.then(|| resource("aws_iam_openid_connect_provider", "main", provider)),
            );
        }
        if self.shape.installer == Installer::Helm {
            let body = json!({"name": CONTROLLER, "namespace": "kube-system", "repository": CHARTS, "chart": CONTROLLER,
                "version": "1.<Minor>.0", "values": [{"jsonencode": self.chart_values()}]});
            all.push(resource("helm_release", "controller", body));
        }
        if self.shape.all_terraform {
            let objects = self.installation().into_iter().chain(workloads()).enumerate();
            all.extend(
                objects.map(|(at, it)| resource("kubernetes_manifest", &format!("m{at}"), json!({"manifest": it}))),
            );
            all.extend(rbac_resources());
        }
        all
    }

    /// The Kubernetes objects that Terraform does not make, by file.
    pub(super) fn objects(&self) -> Vec<(&'static str, Vec<Value>)> {
        let all = [("controller.yaml", self.installation()), ("web.yaml", workloads()), ("rbac.yaml", rbac_objects())];
        all.into_iter().filter(|(_, objects)| !objects.is_empty() && !self.shape.all_terraform).collect()
    }

    fn controller_role(&self) -> Vec<Resource> {
        let mut all = Vec::new();
        let trust = if self.shape.pod_identity {
            let body = json!({"cluster_name": "shop-<Name>", "namespace": "kube-system",
                "service_account": "<ServiceAccount>", "role_arn": "${aws_iam_role.controller.arn}"});
            all.push(resource("aws_eks_pod_identity_association", "controller", body));
            json!({"Effect": "Allow", "Action": ["sts:AssumeRole", "sts:TagSession"],
                "Principal": {"Service": "pods.eks.amazonaws.com"}})
        } else {
            let issuer = if self.shape.makes_cluster { "${local.issuer}" } else { ISSUER };
            json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
                "Principal": {"Federated": format!("arn:aws:iam::111122223333:oidc-provider/{issuer}")},
                "Condition": {"StringEquals": {format!("{issuer}:sub"): "system:serviceaccount:kube-system:<ServiceAccount>"}}})
        };
        let (name, role) = (self.named("edge"), "${aws_iam_role.controller.name}");
        all.push(resource("aws_iam_role", "controller", json!({"name": name, "assume_role_policy": document(trust)})));
        let actions = json!([
            "<ControllerAction>",
            "ec2:*",
            "acm:*",
            "shield:*",
            "wafv2:*",
            "waf-regional:*",
            "iam:CreateServiceLinkedRole"
        ]);
        let policy = document(json!({"Effect": "Allow", "Action": actions, "Resource": "*"}));
        if self.shape.attaches {
            let attachment = json!({"role": role, "policy_arn": "${aws_iam_policy.controller.arn}"});
            all.push(resource("aws_iam_policy", "controller", json!({"name": name, "policy": policy})));
            all.push(resource("aws_iam_role_policy_attachment", "controller", attachment));
        } else {
            let body = json!({"name": "edge", "role": role, "policy": policy});
            all.push(resource("aws_iam_role_policy", "controller", body));
        }
        all
    }

    fn annotations(&self) -> Value {
        let arn = if self.shape.all_terraform || self.shape.installer == Installer::Helm {
            "${aws_iam_role.controller.arn}".to_owned()
        } else {
            format!("arn:aws:iam::111122223333:role/{}", self.named("edge"))
        };
        if self.shape.pod_identity { json!({}) } else { json!({"eks.amazonaws.com/role-arn": arn}) }
    }

    fn chart_values(&self) -> Value {
        json!({"clusterName": "shop-<Name>", "serviceAccount": {"name": CONTROLLER, "annotations": self.annotations()}})
    }

    fn installation(&self) -> Vec<Value> {
        let metadata = json!({"name": CONTROLLER, "namespace": "kube-system"});
        match self.shape.installer {
            Installer::Helm => Vec::new(),
            Installer::Flux => {
                let chart = json!({"chart": CONTROLLER, "version": "1.<Minor>.0",
                    "sourceRef": {"kind": "HelmRepository", "name": "eks"}});
                let spec = json!({"spec": {"chart": {"spec": chart}, "values": self.chart_values()}});
                vec![object("helm.toolkit.fluxcd.io/v2", "HelmRelease", metadata, spec)]
            }
            Installer::Argo => {
                let source = json!({"repoURL": CHARTS, "chart": CONTROLLER, "targetRevision": "1.<Minor>.0",
                    "helm": {"valuesObject": self.chart_values()}});
                let spec = json!({"spec": {"source": source, "destination": {"namespace": "kube-system"}}});
                vec![object("argoproj.io/v1alpha1", "Application", metadata, spec)]
            }
            Installer::Deployment => {
                let container = json!({"name": "controller", "args": ["--cluster-name=shop-<Name>", "--ingress-class=alb"],
                    "image": format!("public.ecr.aws/eks/{CONTROLLER}:v2.<Minor>.0")});
                let pod = json!({"spec": {"serviceAccountName": CONTROLLER, "containers": [container]}});
                let account =
                    json!({"name": CONTROLLER, "namespace": "kube-system", "annotations": self.annotations()});
                vec![
                    object("apps/v1", "Deployment", metadata, json!({"spec": {"template": pod}})),
                    object("v1", "ServiceAccount", account, json!({})),
                ]
            }
        }
    }
}

fn workloads() -> Vec<Value> {
    let annotations = json!({"alb.ingress.kubernetes.io/target-type": "<TargetType>"});
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let ingress = json!({"spec": {"ingressClassName": "alb", "defaultBackend": backend}});
    let service = json!({"spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}});
    let gateway = json!({"spec": {"type": "LoadBalancer", "loadBalancerClass": "example.com/other",
        "ports": [{"port": 443}], "loadBalancerSourceRanges": ["<Range>"]}});
    let metadata = json!({"name": "web", "namespace": "shop", "annotations": annotations});
    vec![
        object("networking.k8s.io/v1", "Ingress", metadata, ingress),
        object("v1", "Service", json!({"name": "web", "namespace": "shop"}), service),
        object("v1", "Service", json!({"name": "gateway", "namespace": "shop"}), gateway),
    ]
}

fn rbac_objects() -> Vec<Value> {
    let (version, metadata) = (format!("{RBAC}/v1"), json!({"name": "audit"}));
    let role = json!({"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["<Verb>"]}]});
    let binding = json!({"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "audit"},
        "subjects": [{"apiGroup": RBAC, "kind": "Group", "name": "<Group>"}]});
    vec![
        object(&version, "ClusterRole", metadata.clone(), role),
        object(&version, "ClusterRoleBinding", metadata, binding),
    ]
}

fn rbac_resources() -> [Resource; 2] {
    let metadata = json!([{"name": "audit"}]);
    let role =
        json!({"metadata": metadata, "rule": [{"api_groups": [""], "resources": ["pods"], "verbs": ["<Verb>"]}]});
    let binding = json!({"metadata": metadata, "role_ref": [{"api_group": RBAC, "kind": "ClusterRole", "name": "audit"}],
        "subject": [{"api_group": RBAC, "kind": "Group", "name": "<Group>"}]});
    [
        resource("kubernetes_cluster_role_v1", "audit", role),
        resource("kubernetes_cluster_role_binding_v1", "audit", binding),
    ]
}
