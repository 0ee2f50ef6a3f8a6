variable "names" { default = ["a", "b"] }
locals {
  arns = [for i, name in var.names : format("arn:aws:s3:::%s-%03d/*", upper(name), i) if name != ""]
  text = <<-EOT
    %{ for arn in local.arns ~}${substr(replace(arn, "/a+/", "é"), 1, -1)}%{ endfor }
  EOT
}
data "aws_iam_policy_document" "d" {
  dynamic "statement" {
    for_each = toset(flatten([local.arns, [local.text]]))
    content {
      actions   = slice(split(",", "s3:Get*,s3:Put*"), 0, 7 % 3)
      resources = [try(statement.value, "*")]
    }
  }
}
resource "aws_iam_role_policy" "p" {
  count  = length(range(2)) > 1 ? 2 : 0
  role   = element(var.names, count.index)
  policy = jsonencode(merge(jsondecode(data.aws_iam_policy_document.d.json), { Id = cidrsubnet("10.0.0.0/8", 4, 1) }))
}
