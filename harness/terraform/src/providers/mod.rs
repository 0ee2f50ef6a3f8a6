//! The attributes that providers compute, where they follow from the configuration alone.

mod aws;
mod kubernetes;
mod policy_document;

pub(crate) use aws::Location;
pub use kubernetes::kubernetes_object;
use seatrial_source::Span;

use crate::eval::{Evaluator, Outcome, Stop};
use crate::value::{Map, Value};

/// The resource instance that is being completed.
pub(crate) struct Site<'a> {
    pub kind: &'a str,
    pub is_data: bool,
    pub address: &'a str,
    pub span: &'a Span,
    /// For the AWS provider.
    pub location: Option<Location>,
}

pub(crate) fn complete(evaluator: &mut Evaluator, site: &Site, body: &mut Map) -> Outcome<()> {
    let span = site.span;
    let given = |name| body.get(name).filter(|value| !value.is_null()).cloned();
    let is_private = body.pairs().any(|(_, value)| value.bulk().is_private);
    let (names, outcome): (&[_], _) = match (site.kind, site.is_data) {
        ("aws_iam_policy_document", true) => {
            let arguments = body.clone().finish(span);
            (
                &["json", "minified_json"],
                policy_document::render(&arguments, &evaluator.loader.budget).map(|policy| policy.json().finish(span)),
            )
        }
        ("template_file", true) => {
            let variables = given("vars").map(|vars| vars.flattened().first().map_or(vars.clone(), |&one| one.clone()));
            let Some(template) = given("template") else { return Ok(()) };
            (
                &["rendered"],
                evaluator.render_string(&template, &variables.unwrap_or_else(|| Map::default().finish(span))),
            )
        }
        ("local_file", true) => {
            let Some(name) = given("filename") else { return Ok(()) };
            (&["content"], crate::functions::call(evaluator, "file", &[name], span))
        }
        ("http", true) => {
            let url = given("url")
                .filter(|url| !url.bulk().is_private)
                .and_then(|url| Some(format!(" from {}", url.as_str()?)))
                .unwrap_or_default();
            let reason = format!("`{}` is downloaded{url} when Terraform runs", site.address);
            (&["response_body", "body"], Err(Stop::Unknown(reason.into())))
        }
        _ => {
            if let Some(location) = &site.location {
                aws::complete(site, location, body);
            }
            return Ok(());
        }
    };
    let value = match outcome {
        Err(Stop::Failed(cause)) => Value::unknown(format!("`{}` fails: {cause}", site.address), span),
        Err(Stop::Unknown(reason)) => Value::unknown(reason, span),
        other => other?,
    };
    names.iter().for_each(|name| body.set(name, value.clone().private_if(is_private)));
    Ok(())
}
