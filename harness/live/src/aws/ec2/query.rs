//! EC2's Query protocol. Its SDK crate takes five minutes and 9 GB to build, for these two dozen calls.

use std::time::SystemTime;

use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use bytes::Bytes;
use roxmltree::{Document, Node};
use seatrial_provision::port::ec2::{Filter, Permission, Source, TagSpecification};
use seatrial_provision::port::{Location, Pairs, PortError, Result, Service};

use super::read::{child, list, optional};
use crate::aws::errors::answered;
use crate::aws::{Endpoint, credentials};

const FORM: &str = "application/x-www-form-urlencoded; charset=utf-8";

/// An action and its parameters.
#[derive(Debug, Clone)]
pub(super) struct Query {
    action: &'static str,
    params: Vec<(String, String)>,
}

impl Query {
    pub(super) fn new(action: &'static str) -> Self {
        Self { action, params: Vec::new() }
    }

    pub(super) fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.params.push((name.to_owned(), value.to_string()));
        self
    }

    pub(super) fn optional(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |query, value| query.with(name, value))
    }

    /// Numbers the entries of a list from 1, and lets `add` write each under its prefix.
    fn each<T>(self, name: &str, list: impl IntoIterator<Item = T>, add: impl Fn(Self, &str, T) -> Self) -> Self {
        list.into_iter().zip(1..).fold(self, |query, (entry, number)| add(query, &format!("{name}.{number}"), entry))
    }

    pub(super) fn list(self, name: &str, values: &[String]) -> Self {
        self.each(name, values, |query, name, value| query.with(name, value))
    }

    pub(super) fn filters(self, filters: &[Filter]) -> Self {
        self.each("Filter", filters, |query, at, filter| {
            query.with(&format!("{at}.Name"), &filter.name).list(&format!("{at}.Value"), &filter.values)
        })
    }

    pub(super) fn tags(self, name: &str, tags: &Pairs) -> Self {
        self.each(name, tags.iter(), |query, at, (key, value)| {
            query.with(&format!("{at}.Key"), key).with(&format!("{at}.Value"), value)
        })
    }

    pub(super) fn tag_specifications(self, specifications: &[TagSpecification]) -> Self {
        self.each("TagSpecification", specifications.iter().filter(|one| !one.tags.is_empty()), |query, at, one| {
            query.with(&format!("{at}.ResourceType"), &one.resource_type).tags(&format!("{at}.Tag"), &one.tags)
        })
    }

    pub(super) fn permissions(self, permissions: &[Permission]) -> Self {
        self.each("IpPermissions", permissions, |mut query, at, permission| {
            let (list, field, source) = match &permission.source {
                Source::Cidr(cidr) if cidr.contains(':') => ("Ipv6Ranges", "CidrIpv6", cidr),
                Source::Cidr(cidr) => ("IpRanges", "CidrIp", cidr),
                Source::PrefixList(id) => ("PrefixListIds", "PrefixListId", id),
                Source::SecurityGroup(id) => ("Groups", "GroupId", id),
            };
            if permission.ip_protocol != "-1" {
                query = query.with(&format!("{at}.FromPort"), permission.from_port);
                query = query.with(&format!("{at}.ToPort"), permission.to_port);
            }
            let description = Some(&permission.description).filter(|text| !text.is_empty());
            query
                .with(&format!("{at}.IpProtocol"), &permission.ip_protocol)
                .with(&format!("{at}.{list}.1.{field}"), source)
                .optional(&format!("{at}.{list}.1.Description"), description)
        })
    }

    fn body(&self) -> String {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("Action", self.action).append_pair("Version", "2016-11-15").extend_pairs(&self.params).finish()
    }
}

pub(super) struct Client {
    pub(super) endpoint: Endpoint,
    pub(super) location: Location,
}

impl Client {
    /// Makes the call, and lets `read` take what it needs from the answer's root.
    pub(super) async fn call<T>(&self, query: Query, read: impl FnOnce(Node<'_, '_>) -> Option<T>) -> Result<T> {
        let request =
            self.signed(query.body()).map_err(|error| PortError::Transport(format!("cannot sign a call: {error}")))?;
        let answer = self.endpoint.wire.send(Service::Ec2, request).await.map_err(PortError::Transport)?;
        let (status, text) = (answer.status(), String::from_utf8_lossy(answer.body()));
        let document = Document::parse(text.trim_start()).ok();
        let root = document.as_ref().map(Document::root_element);
        let expected = format!("{}Response", query.action);
        let result = root.filter(|root| status.is_success() && root.tag_name().name() == expected).and_then(read);
        result.ok_or_else(|| {
            let error = root.and_then(|root| root.descendants().find(|node| node.tag_name().name() == "Error"));
            let part = |name| error.and_then(|error| child(error, name)).and_then(|node| node.text());
            answered(Service::Ec2, query.action, status.as_u16(), part("Code"), part("Message"))
        })
    }

    pub(super) async fn send(&self, query: Query) -> Result<()> {
        self.call(query, |_| Some(())).await
    }

    /// Every item of a set, over all pages.
    pub(super) async fn describe<T>(&self, query: Query, set: &str, read: fn(Node<'_, '_>) -> T) -> Result<Vec<T>> {
        let (mut all, mut token) = (Vec::new(), None);
        loop {
            let page =
                |root: Node<'_, '_>| Some((list(root, set).map(read).collect::<Vec<_>>(), optional(root, "nextToken")));
            let (items, next) = self.call(query.clone().optional("NextToken", token), page).await?;
            all.extend(items);
            if next.is_none() {
                return Ok(all);
            }
            token = next;
        }
    }

    fn signed(&self, body: String) -> std::result::Result<http::Request<Bytes>, Box<dyn std::error::Error>> {
        let url = format!("{}/", self.endpoint.url);
        let identity = credentials(&self.location).into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(&self.location.region)
            .name("ec2")
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()?;
        let headers = [("content-type", FORM)].into_iter();
        let signable = SignableRequest::new("POST", &url, headers, SignableBody::Bytes(body.as_bytes()))?;
        let (instructions, _) = sign(signable, &params.into())?.into_parts();
        let mut request = http::Request::post(&url).header("content-type", FORM).body(Bytes::from(body))?;
        instructions.apply_to_request_http1x(&mut request);
        Ok(request)
    }
}
