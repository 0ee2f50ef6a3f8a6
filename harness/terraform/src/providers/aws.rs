//! The partition, region and account, and the ARNs that follow from names.

use seatrial_source::{Partition, Span};

use super::Site;
use crate::Options;
use crate::value::{Map, Text, Value};

pub(crate) struct Location {
    region: Value,
    account: Value,
    partition: &'static str,
    dns_suffix: &'static str,
}

impl Location {
    pub(crate) fn new(region: Option<Value>, account: Option<Value>, default: &Options, span: &Span) -> Self {
        let choose = |written: Option<Value>, default: &Option<String>, what: &str| {
            let written = written.and_then(|value| value.to_text());
            let unknown = || Value::unknown(format!("the provider does not name its AWS {what}"), span).to_text();
            let default = default.as_ref().map(|text| Value::string(text, span));
            written
                .clone()
                .filter(Value::is_known)
                .or(default)
                .or(written)
                .or_else(unknown)
                .unwrap_or(Value::null(span))
        };
        let region = choose(region, &default.region, "region");
        let Partition { name: partition, dns_suffix, .. } = Partition::of(region.as_str().unwrap_or_default());
        Self { region, account: choose(account, &default.account, "account"), partition, dns_suffix }
    }

    /// `arn:aws:iam::ACCOUNT:` and then the parts.
    fn iam_arn(&self, parts: &[&Value], span: &Span) -> Value {
        let mut arn = Text::default();
        arn.push(&format!("arn:{}:iam::", self.partition), span);
        arn.append(&self.account);
        arn.push(":", span);
        for part in parts {
            arn.append(part);
        }
        arn.finish(span)
    }
}

pub(super) fn complete(site: &Site, location: &Location, body: &mut Map) {
    let span = site.span;
    let text = |text: &str| Value::string(text, span);
    let given = |name| body.get(name).filter(|value| !value.is_null()).cloned();
    let later = |name| Value::unknown(format!("`{}.{name}` is known only after apply", site.address), span);
    let computed = match (site.kind, site.is_data) {
        ("aws_partition", true) => {
            let partition = text(location.partition);
            vec![("id", partition.clone()), ("partition", partition), ("dns_suffix", text(location.dns_suffix))]
        }
        ("aws_region", true) => {
            let region = given("region").or_else(|| given("name")).unwrap_or_else(|| location.region.clone());
            vec![("id", region.clone()), ("name", region.clone()), ("region", region)]
        }
        ("aws_caller_identity", true) => {
            vec![("id", location.account.clone()), ("account_id", location.account.clone())]
        }
        ("aws_iam_role" | "aws_iam_policy", false) => {
            let name = given("name").unwrap_or_else(|| {
                let mut name = Text::default();
                name.append(&given("name_prefix").unwrap_or_else(|| text("terraform-")));
                name.push_hole(&later("name"));
                name.finish(span)
            });
            let is_role = site.kind == "aws_iam_role";
            let path = given("path").unwrap_or_else(|| text("/"));
            let arn = location.iam_arn(&[&text(if is_role { "role" } else { "policy" }), &path, &name], span);
            vec![("id", if is_role { name.clone() } else { arn.clone() }), ("name", name), ("arn", arn)]
        }
        ("aws_iam_openid_connect_provider", false) => {
            let issuer = given("url").and_then(|url| Some(text(url.as_str()?.strip_prefix("https://")?)));
            let arn = location.iam_arn(&[&text("oidc-provider/"), &issuer.unwrap_or_else(|| later("url"))], span);
            vec![("id", arn.clone()), ("arn", arn)]
        }
        ("aws_s3_bucket", _) => {
            let Some(name) = given("bucket").and_then(|name| name.to_text()) else { return };
            let mut arn = Text::default();
            arn.push(&format!("arn:{}:s3:::", location.partition), span);
            arn.append(&name);
            vec![("id", name), ("arn", arn.finish(span))]
        }
        _ => Vec::new(),
    };
    computed.into_iter().for_each(|(name, value)| body.set(name, value));
}
