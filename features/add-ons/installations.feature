@add-ons
Feature: An add-on is found with its role, and judged under it

  Background:
    Given the file "add-ons/cluster.tf"

  Rule: a pod with no role of its own has its node's

    Background:
      Given the file "cni.tf":
        """
        resource "aws_eks_addon" "cni" {
          cluster_name  = aws_eks_cluster.this.name
          addon_name    = "vpc-cni"
          addon_version = "v1.19.0-eksbuild.1"
        }
        resource "aws_iam_role_policy_attachment" "cni" {
          role       = aws_iam_role.node.name
          policy_arn = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"
        }
        """

    Scenario: the managed policy serves IPv4
      Then checking the files passes

    Scenario: it does not serve IPv6
      Given the files have "ipv6" in place of "ipv4"
      Then checking the files fails with: vpc-cni: `ec2:AssignIpv6Addresses` is denied

    Scenario: taking the policy off the nodes breaks it
      When the change replaces "AmazonEKS_CNI_Policy" with "AmazonEKSWorkerNodePolicy"
      Then the gate reports an error saying "vpc-cni: `ec2:AssignPrivateIpAddresses` is denied"

    Scenario: a release past the profile's last
      Given the files have "v9.0.0" in place of "v1.19.0"
      Then checking the files cannot tell: release 9.0.0 is not in its profile

    Scenario: AWS's own policy says nothing of a release that is not pinned
      Given the files have "" in place of 'addon_version = "v1.19.0-eksbuild.1"'
      Then checking the files cannot tell: its release is not known

    Scenario: that doubt does not block a change that leaves the add-on alone
      Given the files have "" in place of 'addon_version = "v1.19.0-eksbuild.1"'
      And the file "bucket.tf":
        """
        resource "aws_s3_bucket" "logs" { force_destroy = false }
        """
      When the change replaces "force_destroy = false" with "force_destroy = true"
      Then the gate passes

  Rule: an add-on's own association gives it a role

    Background:
      Given the file "disks.tf":
        """
        resource "aws_eks_addon" "disks" {
          cluster_name         = aws_eks_cluster.this.name
          addon_name           = "aws-ebs-csi-driver"
          addon_version        = "v1.59.0-eksbuild.1"
          configuration_values = jsonencode({ controller = { k8sTagClusterId = var.name } })
          pod_identity_association {
            service_account = "ebs-csi-controller-sa"
            role_arn        = aws_iam_role.pod.arn
          }
        }
        resource "aws_iam_role_policy_attachment" "disks" {
          role       = aws_iam_role.pod.name
          policy_arn = "arn:aws:iam::aws:policy/AmazonEBSCSIDriverEKSClusterScopedPolicy"
        }
        resource "kubernetes_storage_class_v1" "disks" {
          metadata { name = "disks" }
          storage_provisioner = "ebs.csi.aws.com"
          parameters          = { type = "gp3" }
        }
        """

    Scenario: the session's tag and the volume's are the same unknown name
      Then checking the files passes

    Scenario: another name may be that one
      Given the files have 'k8sTagClusterId = "shop"' in place of "k8sTagClusterId = var.name"
      Then checking the files cannot tell: cannot tell whether `ec2:CreateVolume` is allowed

    Scenario: an old release cannot use it
      Given the files have "v1.25.0" in place of "v1.59.0"
      Then checking the files fails with: release 1.25.0 cannot use Pod Identity

    Scenario: a key's own policy may allow what the role's does not
      Given the files have 'kmsKeyId = "alias/disks"' in place of 'type = "gp3"'
      Then checking the files cannot tell: `kms:CreateGrant` is denied, unless

  Rule: a chart's values give its flags

    Background:
      Given the file "dns.tf":
        """
        resource "aws_route53_zone" "shop" {
          name = "shop.example.com"
        }
        resource "aws_route53_zone" "other" {
          name = "example.org"
        }
        resource "helm_release" "dns" {
          name      = "external-dns"
          namespace = "dns"
          chart     = "external-dns"
          version   = "1.15.0"
          values    = [yamlencode({ provider = { name = "aws" }, domainFilters = ["shop.example.com"] })]
        }
        resource "aws_eks_pod_identity_association" "dns" {
          cluster_name    = aws_eks_cluster.this.name
          namespace       = "dns"
          service_account = "external-dns"
          role_arn        = aws_iam_role.pod.arn
        }
        resource "aws_iam_role_policy" "dns" {
          role = aws_iam_role.pod.name
          policy = jsonencode({ Statement = [
            { Effect = "Allow", Action = "route53:ListHostedZones", Resource = "*" },
            { Effect = "Allow", Action = "route53:*ResourceRecordSets", Resource = aws_route53_zone.shop.arn },
          ] })
        }
        """

    Scenario: the policy names the zone that the filter selects
      Then checking the files passes

    Scenario: with no filter it reads zones that the policy may not name
      Given the files have "[]" in place of '["shop.example.com"]'
      Then checking the files cannot tell: whether `route53:ListResourceRecordSets` is allowed

    Scenario: the policy names another zone
      Given the files have "other.arn" in place of "shop.arn"
      Then checking the files cannot tell: whether `route53:ListResourceRecordSets` is allowed

    Scenario: a Deny that may name the same zone
      Given the files have 'shop.arn }, { Effect = "Deny", Action = "*", Resource = "arn:aws:route53:::hostedzone/Z1" }' in place of "shop.arn }"
      Then checking the files cannot tell: whether `route53:ListResourceRecordSets` is allowed

    Scenario: another chart of the same name
      Given the files have 'chart = "bitnami/external-dns"' in place of 'chart     = "external-dns"'
      Then checking the files cannot tell: whose values and versions are not known

    Scenario: for another provider it needs nothing
      Given the files have '{ name = "cloudflare" }' in place of '{ name = "aws" }'
      And the files have "s3:GetObject" in place of "route53:ListHostedZones"
      Then checking the files passes

  Rule: the autoscaler's groups have the tags that EKS gives them

    Background:
      Given the file "scaler.tf":
        """
        resource "helm_release" "scaler" {
          name      = "scaler"
          namespace = "kube-system"
          chart     = "cluster-autoscaler"
          version   = "9.37.0"
          values    = [yamlencode({ autoDiscovery = { clusterName = var.name } })]
        }
        resource "aws_eks_pod_identity_association" "scaler" {
          cluster_name    = aws_eks_cluster.this.name
          namespace       = "kube-system"
          service_account = "scaler-aws-cluster-autoscaler"
          role_arn        = aws_iam_role.pod.arn
        }
        resource "aws_iam_role_policy" "scaler" {
          role = aws_iam_role.pod.name
          policy = jsonencode({ Statement = [
            { Effect = "Allow", Action = ["autoscaling:Describe*", "ec2:Describe*", "eks:Describe*"], Resource = "*" },
            {
              Effect    = "Allow", Action = "autoscaling:*", Resource = "*"
              Condition = { StringEquals = { "aws:ResourceTag/k8s.io/cluster-autoscaler/${var.name}" = "owned" } }
            },
          ] })
        }
        """

    Scenario: the usual condition holds
      Then checking the files passes

    Scenario: a selector that is not known still selects a managed group
      Given the files have "clusterName = terraform.workspace" in place of "clusterName = var.name"
      Then checking the files passes

    Scenario: another value does not
      Given the files have "shop" in place of "${var.name}"
      And the files have '{ default = "shop" }' in place of "{}"
      And the files have '"true"' in place of '"owned"'
      Then checking the files fails with: `autoscaling:SetDesiredCapacity` is denied
