//! Address sets, cluster allow lists and firewalls.
