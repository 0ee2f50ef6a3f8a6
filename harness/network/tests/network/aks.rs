use seatrial_network::{Exposure, Target, aks};

use crate::support::{answer, verdicts, ways, with_unknowns, yaml};

fn cluster(list: &str, private: bool, vnet_integration: bool) -> Exposure {
    let node = with_unknowns(yaml(&format!("ranges: {list}")));
    aks::exposure("aks", &node.span, node.get("ranges"), private, vnet_integration)
}

#[test]
fn the_list_decides_who_reaches_the_api() {
    for (list, private, open, faults) in [
        ("null", false, &["0.0.0.0/0 api tcp/443", "::/0 api tcp/443"][..], &["Warning api-open-to-world"][..]),
        ("[192.0.2.7, 198.51.100.9/24]", false, &["192.0.2.7/32 api tcp/443", "198.51.100.0/24 api tcp/443"], &[]),
        ("[0.0.0.0/32]", false, &[], &[]),
        ("[999.0.0.0/8]", false, &["unknown api tcp/443"], &["Error cidr-refused-later"]),
        ("['2001:db8::/32']", false, &["unknown api tcp/443"], &["Invalid invalid-cidr"]),
        ("'?'", false, &["unknown api tcp/443"], &["Warning unknown-exposure"]),
        ("[]", true, &["private network api tcp/443 internal"], &[]),
        ("[192.0.2.7]", true, &["private network api tcp/443 internal"], &["Error ignored-allow-list"]),
    ] {
        let exposure = cluster(list, private, false);
        assert_eq!(ways(&exposure), open, "{list}");
        assert_eq!(verdicts(&exposure.faults), faults, "{list}");
    }
    let partly = cluster("['?', 192.0.2.0/24]", false, false);
    assert_eq!(answer(&partly, "192.0.2.1", Target::Api), "authorized_ip_ranges");
    assert_eq!(answer(&partly, "203.0.113.1", Target::Api), "unknown: unknown");
}

#[test]
fn the_list_has_a_limit() {
    for (count, vnet_integration, is_refused) in
        [(200, false, false), (201, false, true), (201, true, false), (2001, true, true)]
    {
        let list = Vec::from_iter((0..count).map(|n| format!("10.0.{}.{}", n / 256, n % 256)));
        let faults = cluster(&format!("{list:?}"), false, vnet_integration).faults;
        assert_eq!(verdicts(&faults), Vec::from_iter(is_refused.then_some("Invalid invalid-allow-list")), "{count}");
    }
}
