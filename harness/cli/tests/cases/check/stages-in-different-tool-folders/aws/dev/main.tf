resource "helm_release" "edge" {
  name       = "edge"
  repository = "https://aws.github.io/eks-charts"
  chart      = "aws-load-balancer-controller"
  version    = "1.13.4"
  values     = [yamlencode({ clusterName = "shop" })]
}

resource "aws_iam_policy" "edge" {
  name = "edge"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }]
  })
}
