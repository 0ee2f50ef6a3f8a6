//! The account, the region and a cluster's issuer as symbols, and the data sources that only compute.

use rstest::rstest;
use seatrial_source::{Meaning, Node, Part};

use super::root;

const SOURCE: &str = r#"
variable "u" {}
resource "aws_eks_cluster" "c" { name = "shop" }
data "aws_eks_cluster" "c" { name = aws_eks_cluster.c.id }
data "aws_eks_cluster" "other" { name = "other" }
resource "aws_iam_openid_connect_provider" "p" { url = local.url }
data "aws_iam_openid_connect_provider" "by_url" { url = local.url }
data "aws_iam_openid_connect_provider" "by_arn" { arn = local.arn }
data "aws_caller_identity" "me" {}
data "aws_region" "here" {}
data "aws_iam_role" "r" { name = "app" }
data "aws_iam_policy" "p" { name = "ReadOnly" }
data "aws_service_principal" "s" { service_name = "pods.eks" }
data "aws_arn" "a" { arn = "arn:aws:iam::111122223333:role/a:b" }
module "eks" {
  source       = "terraform-aws-modules/eks/aws"
  version      = "~> 20.0"
  cluster_name = "shop"
}
module "old" {
  source       = "terraform-aws-modules/eks/aws"
  version      = "17.24.0"
  cluster_name = "shop"
}
locals {
  url = aws_eks_cluster.c.identity[0].oidc[0].issuer
  arn = aws_iam_openid_connect_provider.p.arn
}
"#;

fn node(expression: &str) -> Node {
    root(&[("main.tf", &format!("{SOURCE}output \"x\" {{ value = {expression} }}\n"))]).outputs()["x"].to_node()
}

fn shown(node: &Node) -> String {
    let part = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Symbol(symbol) => match symbol.meaning() {
            Meaning::Issuer { cluster } => format!("<{cluster}>"),
            Meaning::Account => "<account>".into(),
            Meaning::Region => "<region>".into(),
            _ => "?".into(),
        },
        Part::Hole => "no id".into(),
    };
    match node.as_unknown() {
        Some(unknown) if unknown.parts.is_empty() => "?".into(),
        Some(unknown) => unknown.parts.iter().map(part).collect(),
        None => node.as_str().unwrap_or_default().to_owned(),
    }
}

#[rstest]
#[case(r#"replace(local.url, "https://", "")"#)]
#[case(r#"replace(data.aws_eks_cluster.c.identity.0.oidc.0.issuer, "/^https?:///", "")"#)]
#[case(r#"trimprefix(flatten(aws_eks_cluster.c[*].identity[*].oidc[*].issuer)[0], "https://")"#)]
#[case(r#"replace(local.arn, "/^(.*provider/)/", "")"#)]
#[case(r#"replace(local.arn, "arn:aws:iam::${data.aws_caller_identity.me.account_id}:oidc-provider/", "")"#)]
#[case(r#"element(split("oidc-provider/", local.arn), 1)"#)]
#[case(r#"split("//", local.url)[1]"#)]
#[case(r#"regex("^https://(.+)$", local.url)[0]"#)]
#[case(r#"substr(local.url, 8, -1)"#)]
#[case(r#"format("%s", aws_iam_openid_connect_provider.p.url)"#)]
#[case("data.aws_iam_openid_connect_provider.by_url.url")]
#[case("data.aws_iam_openid_connect_provider.by_arn.url")]
#[case("try(module.eks.oidc_provider, \"other\")")]
fn the_issuer_is_one_symbol(#[case] expression: &str) {
    let found = node(expression);
    assert_eq!(shown(&found), "<shop>");
    assert_eq!(found.digest(), node("aws_iam_openid_connect_provider.p.url").digest());
}

#[rstest]
#[case("data.aws_eks_cluster.other.identity[0].oidc[0].issuer", "https://<other>")]
#[case("local.arn", "arn:aws:iam::<account>:oidc-provider/<shop>")]
#[case("module.eks.oidc_provider_arn", "arn:aws:iam::<account>:oidc-provider/<shop>")]
#[case("module.eks.cluster_oidc_issuer_url", "https://<shop>")]
#[case("module.eks.cluster_name", "shop")]
#[case("module.eks.cluster_id", "?")]
#[case("module.old.cluster_id", "shop")]
#[case("module.old.oidc_provider_arn", "?")]
#[case(r#"split(":", local.arn)[4]"#, "<account>")]
#[case(r#"split("/", local.url)[3]"#, "id")]
#[case(r#"split("/", local.url)[4]"#, "?")]
#[case(r#"replace(local.url, "eu-north-1", "")"#, "?")]
#[case(r#"replace(local.url, "north", "")"#, "?")]
#[case(r#"replace(local.url, "DEAD", "")"#, "?")]
#[case(r#"replace(local.arn, "111122223333", "")"#, "?")]
#[case("substr(local.url, 8, 75)", "<shop>")]
#[case("substr(local.url, 8, 68)", "?")]
#[case("data.aws_region.here.name", "<region>")]
#[case("data.aws_iam_role.r.arn", "arn:aws:iam::<account>:role/?app")]
#[case("data.aws_iam_policy.p.arn", "arn:aws:iam::?:policy/?ReadOnly")]
#[case("data.aws_service_principal.s.name", "pods.eks.amazonaws.com")]
#[case("data.aws_arn.a.resource", "role/a:b")]
fn only_what_holds_for_every_cluster_is_known(#[case] expression: &str, #[case] expected: &str) {
    assert_eq!(shown(&node(expression)), expected);
}

#[test]
fn a_providers_body_keeps_its_url_as_written() {
    let configuration = root(&[("main.tf", SOURCE)]);
    let provider = configuration.resources().iter().find(|it| it.address == "aws_iam_openid_connect_provider.p");
    assert_eq!(shown(&provider.unwrap().body.get("url").unwrap().to_node()), "https://<shop>");
}

#[rstest]
#[case("region = \"eu-west-1\"", "<account> eu-west-1", true)]
#[case("profile = \"prod\"", "<account> <region>", false)]
#[case("allowed_account_ids = [\"111122223333\"]", "111122223333 <region>", false)]
#[case("assume_role { role_arn = \"arn:aws:iam::111122223333:role/${var.u}\" }", "111122223333 <region>", false)]
#[case("assume_role { role_arn = \"arn:aws:iam::${var.u}:role/ci\" }", "<account> <region>", false)]
fn a_provider_says_where(#[case] setting: &str, #[case] expected: &str, #[case] is_default_account: bool) {
    let source = format!(
        "variable \"u\" {{}}\nprovider \"aws\" {{\n alias = \"b\"\n {setting}\n}}\n\
         resource \"aws_vpc\" \"a\" {{}}\nresource \"aws_vpc\" \"b\" {{ provider = aws.b }}\n"
    );
    let configuration = root(&[("main.tf", &source)]);
    let [(default, _), (account, region)] = [0, 1].map(|at| configuration.resources()[at].location().unwrap());
    assert_eq!(format!("{} {}", shown(&account.to_node()), shown(&region.to_node())), expected);
    assert_eq!(default.to_node().digest() == account.to_node().digest(), is_default_account);
}
