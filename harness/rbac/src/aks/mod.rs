//! Who a credential is on AKS.
