//! A description as Terraform source, manifests, a plan or a state.

use serde_json::{Map, Value, json};

use super::Files;
use super::stack::{ISSUER, Resource, Slot, Stack};

const BLOCKS: &[&str] = &["metadata", "role_ref", "rule", "subject", "vpc_config"];

/// `open` gives what stands for a slot whose value is not written in place.
fn fill(text: &str, stack: &Stack, open: impl Fn(Slot) -> Option<String>) -> String {
    Slot::ALL.iter().fold(text.replace("<Name>", stack.name), |text, &slot| {
        text.replace(&format!("<{slot:?}>"), &open(slot).unwrap_or_else(|| stack.value(slot).to_owned()))
    })
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// With `in_files`, every value comes from a variable file.
pub(crate) fn source(stack: &Stack, in_files: bool) -> String {
    let block = |it: &Resource| format!("resource {:?} {:?} {{\n{}}}\n\n", it.kind, it.label, body(&it.body, "  "));
    // Without these it would be a reusable module, whose variables any caller may set to anything.
    let mut text =
        "terraform {\n  backend \"s3\" {}\n}\n\nprovider \"aws\" {\n  region = \"eu-west-1\"\n}\n\n".to_owned();
    text.extend(stack.resources().iter().map(block));
    if stack.shape.makes_cluster {
        text += "locals {\n  issuer = trimprefix(aws_eks_cluster.main.identity[0].oidc[0].issuer, \"https://\")\n}\n\n";
    }
    if in_files {
        text = text.replace("<Name>", "${var.Name}") + "variable \"Name\" {}\n\n";
    }
    let is_open = |slot: &Slot| in_files || stack.unknown.contains(slot);
    text.extend(Slot::ALL.iter().filter(|slot| is_open(slot)).map(|slot| format!("variable \"{slot:?}\" {{}}\n\n")));
    fill(&text, stack, |slot| is_open(&slot).then(|| format!("${{var.{slot:?}}}")))
}

fn body(value: &Value, indent: &str) -> String {
    let line = |(key, value): (&String, &Value)| match BLOCKS.contains(&key.as_str()) {
        true => format!("{indent}{key} {{\n{}{indent}}}\n", body(&value[0], &format!("{indent}  "))),
        false => format!("{indent}{key} = {}\n", expression(value)),
    };
    entries(value).map(line).collect()
}

fn expression(value: &Value) -> String {
    match (value, value.get("jsonencode")) {
        (_, Some(inner)) => format!("jsonencode({inner})"),
        (Value::Array(items), _) => format!("[{}]", Vec::from_iter(items.iter().map(expression)).join(", ")),
        _ => value.to_string(),
    }
}

pub(super) fn variable_file(stack: &Stack) -> String {
    let known = Slot::ALL.iter().filter(|slot| !stack.unknown.contains(slot));
    let lines = String::from_iter(known.map(|&slot| format!("{slot:?} = {:?}\n", stack.value(slot))));
    format!("Name = {:?}\n{lines}", stack.name)
}

pub(super) fn manifests(stack: &Stack) -> Files {
    let document = |object: &Value| {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        String::from_iter(entries(object).map(|(key, value)| format!("{key}: {}\n", plain(value))))
    };
    let placeholder = |slot| stack.unknown.contains(&slot).then(|| format!("${{{slot:?}}}").to_uppercase());
    let file = |(name, objects): (&str, Vec<Value>)| {
        (name.to_owned(), fill(&Vec::from_iter(objects.iter().map(document)).join("---\n"), stack, placeholder))
    };
    stack.objects().into_iter().map(file).collect()
}

/// What the provider adds to a resource when it makes it.
fn computed(resource: &Resource) -> Value {
    let name = resource.body["name"].as_str().unwrap_or_default();
    match resource.kind {
        "aws_iam_role" => json!({"id": name, "arn": format!("arn:aws:iam::111122223333:role/{name}")}),
        "aws_iam_policy" => json!({"arn": format!("arn:aws:iam::111122223333:policy/{name}")}),
        "aws_eks_cluster" => json!({"id": name, "identity": [{"oidc": [{"issuer": format!("https://{ISSUER}")}]}]}),
        _ => json!({"id": resource.label}),
    }
}

/// Each reference, with its value and whether that is known only after apply.
fn references(all: &[Resource]) -> Vec<(String, String, bool)> {
    let mut found = vec![("local.issuer".to_owned(), ISSUER.to_owned(), true)];
    for it in all {
        for (key, value, is_late) in [("name", &it.body["name"], false), ("arn", &computed(it)["arn"], true)] {
            found.extend(value.as_str().map(|text| (format!("{}.{}.{key}", it.kind, it.label), text.into(), is_late)));
        }
    }
    found
}

/// A value, and Terraform's marks of what is unknown in it. Unless it `is_made`, ARNs are.
fn evaluate(value: &Value, references: &[(String, String, bool)], is_made: bool) -> (Value, Value) {
    let mut text = match (value, value.get("jsonencode")) {
        (_, Some(inner)) => inner.to_string(),
        (Value::String(text), _) => text.clone(),
        (Value::Array(items), _) => {
            let (values, marks) = items.iter().map(|item| evaluate(item, references, is_made)).unzip();
            return (Value::Array(values), Value::Array(marks));
        }
        (Value::Object(_), _) => {
            let (mut values, mut marks) = (Map::new(), Map::new());
            for (key, value) in entries(value) {
                let (value, mark) = evaluate(value, references, is_made);
                values.extend((mark != true).then(|| (key.clone(), value)));
                marks.extend((mark != false).then(|| (key.clone(), mark)));
            }
            return (values.into(), marks.into());
        }
        _ => return (value.clone(), false.into()),
    };
    for (reference, value, is_late) in references {
        let written = format!("${{{reference}}}");
        if text.contains(&written) && *is_late && !is_made {
            return (Value::Null, true.into());
        }
        text = text.replace(&written, value);
    }
    (text.into(), false.into())
}

/// Each resource as `terraform show -json` has it, with its `unknown` marks and its `expressions` too.
fn instances(stack: &Stack, is_made: bool) -> Vec<Value> {
    let all = stack.resources();
    let references = references(&all);
    let instance = |it: &Resource| {
        let (mut values, mut unknown) = evaluate(&it.body, &references, is_made);
        for (key, value) in entries(&computed(it)) {
            if is_made { values[key] = value.clone() } else { unknown[key] = true.into() }
        }
        let expression = |value: &Value| {
            let used =
                references.iter().map(|(name, ..)| name.as_str()).filter(|name| value.to_string().contains(name));
            // Terraform lists the resource after its attribute.
            let whole = |name: &'_ str| name.rsplit_once('.').map(|it| it.0.to_owned()).filter(|it| it != "local");
            let used = Vec::from_iter(used.flat_map(|name| [Some(name.to_owned()), whole(name)]).flatten());
            if used.is_empty() { json!({}) } else { json!({"references": used}) }
        };
        let expressions = Map::from_iter(entries(&it.body).map(|(key, value)| (key.clone(), expression(value))));
        let instance = json!({"address": format!("{}.{}", it.kind, it.label), "mode": "managed", "type": it.kind,
            "name": it.label, "values": values, "unknown": unknown, "expressions": expressions});
        serde_json::from_str(&fill(&instance.to_string(), stack, |_| None)).unwrap()
    };
    all.iter().map(instance).collect()
}

/// What names an instance, and one more field.
fn with(instance: &Value, key: &str, value: Value) -> Value {
    let mut all = Map::from_iter(["address", "mode", "type", "name"].map(|key| (key.into(), instance[key].clone())));
    all.insert(key.into(), value);
    all.into()
}

fn module(instances: &[Value], key: &str) -> Value {
    let resources = Vec::from_iter(instances.iter().map(|it| with(it, key, it[key].clone())));
    json!({"root_module": {"resources": resources}})
}

/// The output of `terraform show -json`.
pub(crate) fn state(stack: &Stack) -> String {
    let values = module(&instances(stack, true), "values");
    format!("{:#}", json!({"format_version": "1.0", "terraform_version": "1.9.0", "values": values}))
}

/// `terraform.tfstate`.
pub(crate) fn state_file(stack: &Stack) -> String {
    let resource = |it: &Value| with(it, "instances", json!([{"attributes": it["values"]}]));
    let resources = Vec::from_iter(instances(stack, true).iter().map(resource));
    format!("{:#}", json!({"version": 4, "terraform_version": "1.9.0", "lineage": "0", "resources": resources}))
}

/// From `before`, which has the same shape, or from nothing.
pub(crate) fn plan(before: Option<&Stack>, after: &Stack) -> String {
    let old = before.map(|stack| instances(stack, true)).unwrap_or_default();
    let new = instances(after, before.is_some());
    let change = |(at, it): (usize, &Value)| {
        let before = old.get(at).map(|old| &old["values"]);
        let action = before.map_or("create", |before| if *before == it["values"] { "no-op" } else { "update" });
        let change =
            json!({"actions": [action], "before": before, "after": it["values"], "after_unknown": it["unknown"]});
        with(it, "change", change)
    };
    let plan = json!({"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": module(&new, "values"),
        "resource_changes": Vec::from_iter(new.iter().enumerate().map(change)),
        "prior_state": {"values": module(&old, "values")}, "configuration": module(&new, "expressions")});
    format!("{plan:#}")
}
