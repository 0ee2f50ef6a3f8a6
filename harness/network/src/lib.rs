//! Address sets, cluster allow lists and firewalls.

mod cidr;
pub mod service;
