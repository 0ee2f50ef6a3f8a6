//! Terraform and AKS.
