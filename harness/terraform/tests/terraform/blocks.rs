//! Variables, resources and their instances, and references.

use super::{output, root, roots, show};

#[test]
fn variable_files_load_in_terraforms_order() {
    let source = "variable \"a\" { default = 0 }\nvariable \"b\" {}\nvariable \"c\" { default = 0 }\nvariable \"d\" { default = 0 }\n\
        output \"x\" { value = [var.a, var.b, var.c, var.d] }\n";
    let configuration = root(&[
        ("main.tf", source),
        ("terraform.tfvars", "a = 1\nb = 1\n"),
        ("a.auto.tfvars.json", r#"{"b": "${x}"}"#),
    ]);
    let values = &configuration.outputs()["x"];
    assert_eq!(show(values), r#"[1,"${x}",0,0]"#);
    assert!(!values.to_node().as_list().unwrap()[0].span.file().is_quotable());
}

#[test]
fn a_variable_takes_its_declared_type() {
    let source = r#"
variable "v" {
  type = map(object({
    id = string, on = optional(bool, "true"), note = optional(string), ports = optional(set(number), ["2", 1, 2])
  }))
  default = { a = { id = 1, extra = 2, on = null } }
}
output "x" { value = var.v }
"#;
    assert_eq!(output(&[("main.tf", source)]), r#"{"a":{"id":"1","note":null,"on":true,"ports":[1,2]}}"#);
}

#[test]
fn count_for_each_and_dynamic() {
    let source = r#"
variable "u" {}
resource "t" "none" { count = 0 }
resource "t" "two" {
  count = 2
  name  = "n${count.index}"
}
resource "t" "each" {
  for_each = { for it in t.two : it.name => it }
  rule { n = each.key }
  dynamic "rule" {
    for_each = [7]
    iterator = port
    content { n = port.value }
  }
}
resource "t" "maybe" { count = var.u ? 1 : 0 }
"#;
    let configuration = root(&[("main.tf", source)]);
    let found: Vec<_> = configuration.resources().iter().map(|it| (it.address.as_str(), it.doubt.is_some())).collect();
    let each = [(r#"t.each["n0"]"#, false), (r#"t.each["n1"]"#, false)];
    assert_eq!(found, [("t.two[0]", false), ("t.two[1]", false), each[0], each[1], ("t.maybe[0]", true)]);
    assert_eq!(show(&configuration.resources()[3].body), r#"{"rule":[{"n":"n1"},{"n":7}]}"#);
}

#[test]
fn a_computed_attribute_can_be_followed() {
    let module = "resource \"cluster\" \"c\" { count = 1 }\noutput \"config\" { value = cluster.c[0].kube_config }\n";
    let source = r#"
module "m" { source = "./m" }
locals { config = module.m.config }
output "x" { value = "${base64decode(try(local.config[0].client_key, ""))}" }
"#;
    let configuration = root(&[("main.tf", source), ("m/main.tf", module)]);
    let value = &configuration.outputs()["x"];
    let reference = value.reference().unwrap();
    assert_eq!((reference.path.join("."), reference.decoded), ("kube_config.0.client_key".into(), true));
    assert_eq!(configuration.source_of(value).unwrap().address, "module.m.cluster.c[0]");
    assert_eq!(value.fallback().unwrap().as_str(), Some(""));
    assert_eq!(value.why_unknown().unwrap(), "`module.m.cluster.c[0].kube_config` is known only after apply");
}

#[test]
fn the_aws_provider_says_where_it_works() {
    let source = r#"
provider "aws" {
  alias  = "china"
  region = "cn-north-1"
  assume_role { role_arn = "arn:aws-cn:iam::111122223333:role/deploy" }
}
data "aws_partition" "here" {}
data "aws_region" "here" {}
data "aws_caller_identity" "china" { provider = aws.china }
resource "aws_iam_role" "r" {
  provider    = aws.china
  name_prefix = "lbc-"
}
output "x" {
  value = [data.aws_partition.here.partition, data.aws_region.here.name, data.aws_caller_identity.china.account_id, aws_iam_role.r.arn]
}
"#;
    assert_eq!(
        output(&[("main.tf", source)]),
        r#"["aws","?","111122223333","arn:aws-cn:iam::111122223333:role/lbc-?"]"#
    );
}

#[test]
fn the_lock_file_settles_a_providers_version() {
    let source = "terraform {\n required_providers {\n helm = { version = \">= 0.9\" }\n azurerm = \"~> 4.0\"\n }\n}\n";
    let lock = "provider \"hashicorp/helm\" {\n version = \"2.17.0\"\n}\n\
        provider \"hashicorp/azurerm\" {\n version = \"3.117.0\"\n}\n";
    assert_eq!(root(&[("main.tf", source)]).provider_versions("helm").before(1, 0), None);
    let locked = root(&[("main.tf", source), (".terraform.lock.hcl", lock)]);
    assert_eq!(locked.provider_versions("helm").before(1, 0), Some(false));
    assert_eq!(locked.provider_versions("azurerm").before(4, 0), Some(false));
}

#[test]
fn opentofu_can_turn_a_block_off() {
    let source = r#"
variable "u" {}
resource "t" "on" {
  lifecycle { enabled = true }
}
resource "t" "off" {
  lifecycle { enabled = false }
}
resource "t" "maybe" {
  lifecycle { enabled = var.u }
}
module "off" {
  source = "./m"
  lifecycle { enabled = false }
}
output "x" { value = [t.on == null, t.off, t.maybe == null, module.off] }
"#;
    let configuration =
        roots(&[("main.tf", source), ("m/main.tf", "resource \"t\" \"inner\" {}\n")]).unwrap().remove(0);
    let found: Vec<_> = configuration.resources().iter().map(|it| (it.address.as_str(), it.doubt.is_some())).collect();
    assert_eq!(found, [("t.on", false), ("t.maybe", true)]);
    assert_eq!(show(&configuration.outputs()["x"]), "[false,null,?,null]");
}

#[test]
fn a_buckets_arn_follows_from_its_name() {
    let source = "resource \"aws_s3_bucket\" \"a\" { bucket = \"logs\" }\nresource \"aws_s3_bucket\" \"b\" {}\n\
        output \"x\" { value = [aws_s3_bucket.a.arn, aws_s3_bucket.a.id, aws_s3_bucket.b.arn] }\n";
    assert_eq!(output(&[("main.tf", source)]), r#"["arn:aws:s3:::logs","logs","?"]"#);
}
