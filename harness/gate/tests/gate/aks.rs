//! Terraform providers on AKS.
