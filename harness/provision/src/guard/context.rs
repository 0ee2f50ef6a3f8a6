//! The context of a request: which keys have a value, which are absent, and which only the real environment knows.

use std::borrow::Cow;

use seatrial_iam::{HOLE, Request};

use super::{Check, Class};
use crate::embedded::mask_generated_ids;
use crate::port::iam::role_name;
use crate::port::{Location, Pairs};

pub(super) const TAG_KEYS: &str = "aws:TagKeys";

const MULTIVALUED: [&str; 5] = [
    TAG_KEYS,
    "elasticloadbalancing:ListenerProtocol",
    "elasticloadbalancing:SecurityGroup",
    "elasticloadbalancing:SecurityPolicy",
    "elasticloadbalancing:Subnet",
];

/// Global keys that a role's session never has.
const NEVER_SET: [&str; 8] = [
    "tagkeys",
    "username",
    "principalservicename",
    "principalservicenameslist",
    "sourcearn",
    "sourceaccount",
    "sourceorgid",
    "sourceorgpaths",
];

/// The controller's own tags, which nothing that it did not create has.
const OWN_TAGS: &str = "elbv2.k8s.aws/";

/// Who calls, and from where.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Caller {
    pub(super) location: Location,
    pub(super) role_arn: Option<String>,
    pub(super) opaque_names: bool,
}

impl Caller {
    pub(super) fn session_arn(&self) -> String {
        let role = self.role_arn.as_deref().map_or("aws-load-balancer-controller", role_name);
        format!("arn:{}:sts::{}:assumed-role/{role}/seatrial", self.location.partition(), self.location.account)
    }

    fn masked(&self, text: &str) -> String {
        if self.opaque_names { mask_generated_ids(text, HOLE) } else { text.to_owned() }
    }
}

enum Held<'a> {
    Absent,
    Unknown,
    One(&'a str),
    Many(&'a [String]),
}

/// The request for a check, with those of its keys that are wanted. They are in lower case. Where it is not known
/// which are wanted, it has those that can be named here, and every other is unknown.
pub(super) fn request(check: &Check, caller: &Caller, wanted: Option<&[String]>) -> Request {
    let mut resource = caller.masked(&check.resource);
    if caller.opaque_names && !check.foreign {
        // The controller's names for target groups and for Network Load Balancers end in a hash of a Service's UID.
        mask_name_hash(&mut resource, &[":targetgroup/k8s-", "/net/k8s-"]);
    }
    let request = Request::new(&*check.action, resource);
    let (request, keys) = match wanted {
        Some(keys) => (request, Cow::Borrowed(keys)),
        None => (request.with_unknown_prefix(""), Cow::Owned(named_keys(check))),
    };
    keys.iter().fold(request, |request, key| match held(check, caller, key) {
        Held::Absent if wanted.is_some() => request,
        Held::Absent => request.without(key),
        Held::Unknown => request.with_unknown(key),
        Held::One(value) => request.with_value(key, caller.masked(value)),
        Held::Many(values) => request.with_values(key, values.iter().map(|value| caller.masked(value))),
    })
}

fn named_keys(check: &Check) -> Vec<String> {
    const USUAL: [&str; 6] = [
        TAG_KEYS,
        "aws:PrincipalAccount",
        "aws:PrincipalArn",
        "aws:RequestedRegion",
        "ec2:CreateAction",
        "elasticloadbalancing:CreateAction",
    ];
    const TAG_PREFIXES: [&str; 4] =
        ["aws:RequestTag/", "aws:ResourceTag/", "ec2:ResourceTag/", "elasticloadbalancing:ResourceTag/"];
    let tags = check.request_tags.keys().chain(check.resource_tags.keys()).map(String::as_str);
    let tags = tags.chain(["elbv2.k8s.aws/cluster"]).flat_map(|tag| TAG_PREFIXES.map(|prefix| [prefix, tag].concat()));
    let others = USUAL.into_iter().chain(check.context.iter().map(|(key, _)| *key)).map(String::from);
    tags.chain(others).map(|key| key.to_lowercase()).collect()
}

/// Makes unknown the hash at the end of the name that follows one of the marks.
pub(super) fn mask_name_hash(arn: &mut String, marks: &[&str]) {
    const HASH: usize = 10;
    let Some(start) = marks.iter().find_map(|mark| Some(arn.find(mark)? + mark.len())) else { return };
    let name = arn[start..].split('/').next().unwrap_or_default();
    if let Some((stem, hash)) = name.rsplit_once('-')
        && hash.len() == HASH
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        let start = start + stem.len() + 1;
        arn.replace_range(start..start + HASH, HOLE.encode_utf8(&mut [0; 4]));
    }
}

fn held<'a>(check: &'a Check, caller: &'a Caller, key: &str) -> Held<'a> {
    if let Some((name, values)) = check.context.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)) {
        return match &values[..] {
            [value] if !MULTIVALUED.contains(name) => Held::One(value),
            _ => Held::Many(values),
        };
    }
    let service = check.action.split(':').next().unwrap_or_default();
    let (owner, name) = key.split_once(':').unwrap_or((key, ""));
    if let Some(tag) = name.strip_prefix("resourcetag/")
        && (owner == "aws" || owner == service)
    {
        return resource_tag(check, service, tag);
    }
    match (owner, name) {
        ("aws", _) => global(check, caller, service, name),
        ("ec2", "region") if service == "ec2" => Held::One(&caller.location.region),
        ("ec2", "tenancy") if check.resource.contains(":vpc/") => Held::Unknown,
        ("ec2", "availabilityzone" | "availabilityzoneid") if check.resource.contains(":subnet/") => Held::Unknown,
        // These stay with a session: where it runs, and what its identity provider said.
        ("ec2", "sourceinstancearn" | "roledelivery") => Held::Unknown,
        _ if owner.contains('.') => Held::Unknown,
        // These services have keys that the table does not fill in.
        ("acm" | "sts", _) if owner == service => Held::Unknown,
        _ => Held::Absent,
    }
}

fn global<'a>(check: &'a Check, caller: &'a Caller, service: &str, name: &str) -> Held<'a> {
    if let Some(key) = name.strip_prefix("requesttag/") {
        return tag(&check.request_tags, key);
    }
    // An implied check may be a call that the service makes on the caller's behalf.
    let direct = matches!(check.class, Class::Own | Class::TagOnCreate);
    match name {
        // Which region a global service sees depends on the client.
        "requestedregion" if !matches!(service, "iam" | "shield" | "sts") => Held::One(&caller.location.region),
        "principalaccount" => Held::One(&caller.location.account),
        "principalarn" => caller.role_arn.as_deref().map_or(Held::Unknown, Held::One),
        "principaltype" => Held::One("AssumedRole"),
        "principalisawsservice" => Held::One("false"),
        "securetransport" => Held::One("true"),
        "resourceaccount" => check.resource.split(':').nth(4).map_or(Held::Unknown, Held::One),
        "viaawsservice" if direct => Held::One("false"),
        "calledvia" | "calledviafirst" | "calledvialast" if direct => Held::Absent,
        _ if NEVER_SET.contains(&name) => Held::Absent,
        _ => Held::Unknown,
    }
}

fn resource_tag<'a>(check: &'a Check, service: &str, key: &str) -> Held<'a> {
    // Whether ELB shows the tags of a request as those of the resource that it creates is not known.
    let being_tagged = service == "elasticloadbalancing"
        && check.resource.ends_with("/*")
        && !matches!(tag(&check.request_tags, key), Held::Absent);
    match tag(&check.resource_tags, key) {
        Held::Absent if being_tagged || check.foreign && !key.starts_with(OWN_TAGS) => Held::Unknown,
        held => held,
    }
}

/// Keys ignore case. Which of two tags that differ only in case is read is not defined.
fn tag<'a>(tags: &'a Pairs, key: &str) -> Held<'a> {
    let same = |name: &str| name.eq_ignore_ascii_case(key) || !name.is_ascii() && name.to_lowercase() == key;
    let mut values = tags.iter().filter(|(name, _)| same(name)).map(|(_, value)| value);
    match values.next() {
        None => Held::Absent,
        Some(first) if values.all(|other| other == first) => Held::One(first),
        Some(_) => Held::Unknown,
    }
}
