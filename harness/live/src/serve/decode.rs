//! From an HTTP request to a service, an operation and its parameters.
//!
//! Whatever the emulator might read in another way than this does is refused, or it would get past the guard.

use std::collections::HashSet;

use http::request::Parts;
use http::{HeaderMap, Method};
use seatrial_provision::guard::query;
use seatrial_provision::port::Service;
use seatrial_source::{File, Node, parse_json};
use serde_json::Value;

/// How a service's requests and errors are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    /// With the XML namespace of its answers.
    Query(&'static str),
    Ec2,
    Json,
}

struct Api {
    signing_name: &'static str,
    service: Service,
    protocol: Protocol,
    /// The `Version` of a Query call, or what precedes the operation in `X-Amz-Target`.
    version: &'static str,
}

const fn api(signing_name: &'static str, service: Service, protocol: Protocol, version: &'static str) -> Api {
    Api { signing_name, service, protocol, version }
}

const ELB_XML: &str = "http://elasticloadbalancing.amazonaws.com/doc/2015-12-01/";
const STS_XML: &str = "https://sts.amazonaws.com/doc/2011-06-15/";
const IAM_XML: &str = "https://iam.amazonaws.com/doc/2010-05-08/";

static APIS: [Api; 9] = [
    api("elasticloadbalancing", Service::Elbv2, Protocol::Query(ELB_XML), "2015-12-01"),
    api("ec2", Service::Ec2, Protocol::Ec2, "2016-11-15"),
    api("sts", Service::Sts, Protocol::Query(STS_XML), "2011-06-15"),
    api("iam", Service::Iam, Protocol::Query(IAM_XML), "2010-05-08"),
    api("acm", Service::Acm, Protocol::Json, "CertificateManager"),
    api("wafv2", Service::Wafv2, Protocol::Json, "AWSWAF_20190729"),
    api("waf-regional", Service::WafRegional, Protocol::Json, "AWSWAF_Regional_20161128"),
    api("shield", Service::Shield, Protocol::Json, "AWSShield_20160616"),
    api("tagging", Service::Tagging, Protocol::Json, "ResourceGroupsTaggingAPI_20170126"),
];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Decoded {
    pub(super) service: Service,
    pub(super) signing_name: &'static str,
    pub(super) region: String,
    pub(super) operation: String,
    pub(super) params: Value,
}

impl Protocol {
    /// The form in which the sender of these headers will understand an error.
    pub(super) fn of(headers: &HeaderMap) -> Self {
        match scope(headers).and_then(|(_, name)| find(name)) {
            Some(api) => api.protocol,
            None if header(headers, "content-type").is_some_and(|kind| kind.contains("json")) => Self::Json,
            None => Self::Query(STS_XML),
        }
    }
}

fn find(signing_name: &str) -> Option<&'static Api> {
    APIS.iter().find(|api| api.signing_name == signing_name)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The region and the service that a request is signed for.
fn scope(headers: &HeaderMap) -> Option<(&str, &str)> {
    let (_, credential) = header(headers, "authorization")?.split_once("Credential=")?;
    let mut parts = credential.split([',', ' ']).next()?.rsplit('/').skip(1);
    let (service, region) = (parts.next()?, parts.next()?);
    let is_region = !region.is_empty() && region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_region.then_some((region, service))
}

pub(super) fn decode(head: &Parts, body: &[u8]) -> Result<Decoded, String> {
    let (region, name) = scope(&head.headers).ok_or(
        "the request is not signed with Signature Version 4, so its service is not known; give the client any static \
         credentials",
    )?;
    let api = find(name).ok_or_else(|| format!("cannot judge calls to the service `{name}`"))?;
    if head.uri.path() != "/" || ![Method::POST, Method::GET].contains(&head.method) {
        return Err(format!("`{} {}` is not a call to {name}", head.method, head.uri.path()));
    }
    let (version, operation, params) = match api.protocol {
        Protocol::Json => json_call(head, body)?,
        Protocol::Query(_) | Protocol::Ec2 => query_call(api.service, head, body)?,
    };
    if version != api.version {
        return Err(format!("cannot judge the API `{version}` of {name}, only `{}`", api.version));
    }
    Ok(Decoded { service: api.service, signing_name: api.signing_name, region: region.into(), operation, params })
}

fn json_call(head: &Parts, body: &[u8]) -> Result<(String, String, Value), String> {
    let target = header(&head.headers, "x-amz-target").filter(|_| head.uri.query().is_none());
    let (version, operation) = target
        .and_then(|target| target.split_once('.'))
        .ok_or("a call to this service needs an `X-Amz-Target` header, and no query string")?;
    let text = std::str::from_utf8(body).map_err(|_| "the body is not UTF-8")?;
    let text = if text.trim().is_empty() { "{}" } else { text };
    let params = parse_json(&File::secret("the body", text)).map_err(|error| error.to_string())?;
    if let Some(key) = repeated_key(&params) {
        return Err(format!("`{key}` is repeated"));
    }
    Ok((version.into(), operation.into(), params.to_json().map_err(|error| error.to_string())?))
}

fn repeated_key(node: &Node) -> Option<&str> {
    let (entries, mut seen) = (node.as_map().unwrap_or_default(), HashSet::new());
    let mut children = entries.iter().map(|entry| &entry.value).chain(node.as_list().unwrap_or_default());
    let here = entries.iter().filter_map(|entry| entry.key.as_str()).find(|key| !seen.insert(*key));
    here.or_else(|| children.find_map(repeated_key))
}

fn query_call(service: Service, head: &Parts, body: &[u8]) -> Result<(String, String, Value), String> {
    let is_form =
        header(&head.headers, "content-type").is_some_and(|it| it.starts_with("application/x-www-form-urlencoded"));
    let in_url = head.uri.query().unwrap_or_default().as_bytes();
    let form = if head.method == Method::GET && body.is_empty() {
        Some(in_url)
    } else {
        (head.method == Method::POST && is_form && in_url.is_empty()).then_some(body)
    };
    let form = form
        .filter(|_| !head.headers.contains_key("x-amz-target"))
        .ok_or("a call to this service is a form in the body of a POST, or the query string of a GET")?;
    let params = query::decode(service, form_urlencoded::parse(form)).map_err(|error| error.to_string())?;
    let text = |name: &str| params[name].as_str().map(str::to_owned).ok_or_else(|| format!("the call has no `{name}`"));
    Ok((text("Version")?, text("Action")?, params))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded; charset=utf-8");
    const LIST: (&str, &str) = ("x-amz-target", "CertificateManager.ListCertificates");
    const VPCS: &str = "Action=DescribeVpcs&Version=2016-11-15";

    fn send(line: &str, service: &str, extra: (&str, &str), body: &str) -> Result<Decoded, String> {
        let (method, uri) = line.split_once(' ').unwrap();
        let signature =
            format!("AWS4-HMAC-SHA256 Credential=a/b/20260101/eu-west-1/{service}/aws4_request, Signature=0");
        let request = http::Request::builder().method(method).uri(uri).header("authorization", signature);
        decode(&request.header(extra.0, extra.1).body(()).unwrap().into_parts().0, body.as_bytes())
    }

    #[test]
    fn reads_each_protocol() {
        let form = format!("{VPCS}&VpcId.1=a+b%2F");
        let posted = send("POST /", "ec2", FORM, &form).unwrap();
        assert_eq!((posted.service, &*posted.region, &*posted.operation), (Service::Ec2, "eu-west-1", "DescribeVpcs"));
        assert_eq!(posted.params["VpcIds"], json!(["a b/"]));
        assert_eq!(send(&format!("GET /?{form}"), "ec2", FORM, ""), Ok(posted));
        let listed = send("POST /", "acm", LIST, "").unwrap();
        assert_eq!((&*listed.operation, listed.params), ("ListCertificates", json!({})));
    }

    #[rstest]
    #[case("POST /", "s3", FORM, VPCS, "the service `s3`")]
    #[case("POST /moto-api/reset", "ec2", FORM, VPCS, "is not a call to ec2")]
    #[case("POST /?Action=DeleteVpc", "ec2", FORM, VPCS, "a form in the body")]
    #[case("POST /", "ec2", LIST, VPCS, "a form in the body")]
    #[case("POST /", "ec2", FORM, "Action=DescribeVpcs&Action=DeleteVpc", "`Action` is repeated")]
    #[case("POST /", "ec2", FORM, "Version=2016-11-15", "no `Action`")]
    #[case("POST /", "elasticloadbalancing", FORM, "Action=DescribeTags&Version=2012-06-01", "the API `2012-06-01`")]
    #[case("POST /", "shield", LIST, "{}", "the API `CertificateManager`")]
    #[case("POST /", "acm", FORM, "{}", "X-Amz-Target")]
    #[case("POST /", "acm", LIST, r#"{"CertificateArn": "a", "CertificateArn": "b"}"#, "CertificateArn")]
    fn refuses_what_could_be_read_two_ways(
        #[case] line: &str,
        #[case] service: &str,
        #[case] extra: (&str, &str),
        #[case] body: &str,
        #[case] why: &str,
    ) {
        let message = send(line, service, extra, body).unwrap_err();
        assert!(message.contains(why), "{message}");
    }
}
