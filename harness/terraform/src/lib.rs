//! Evaluates Terraform source without a plan or credentials.
