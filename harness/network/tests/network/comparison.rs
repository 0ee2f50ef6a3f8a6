use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use proptest::prelude::*;
use seatrial_network::{AddressSet, Answer, Difference, Shift, Target, compare};

use crate::kops::cluster;
use crate::support::seeded;

fn set(ranges: &str) -> AddressSet {
    ranges.split_whitespace().map(|range| range.parse::<IpNet>().unwrap()).collect()
}

fn between(old: &str, new: &str) -> Difference {
    compare(Some(&cluster("aws", old).exposure), Some(&cluster("aws", new).exposure))
}

fn shifts(shifts: &[Shift]) -> Vec<String> {
    let words = |shift: &Shift| {
        format!(
            "{:?} {} {}, as {:?}",
            shift.addresses.ranges(),
            shift.opening.target.as_str(),
            shift.ports,
            shift.witness
        )
    };
    shifts.iter().map(words).collect()
}

/// Ranges within one /26, which is small enough to try every address.
fn ranges() -> impl Strategy<Value = Vec<IpNet>> {
    let range = (0..64_u8, 26..=32_u8)
        .prop_map(|(last, length)| IpNet::new(Ipv4Addr::new(10, 0, 0, last).into(), length).unwrap().trunc());
    prop::collection::vec(range, 0..6)
}

fn every_address() -> impl Iterator<Item = IpAddr> {
    (0..64).map(|last| Ipv4Addr::new(10, 0, 0, last).into())
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_difference_is_the_set_of_its_addresses(these in ranges(), others in ranges()) {
        let holds = |ranges: &[IpNet], address: &IpAddr| ranges.iter().any(|range| range.contains(address));
        let expected = every_address().filter(|address| holds(&these, address) && !holds(&others, address));
        let rest = AddressSet::from_iter(these.clone()).without(&AddressSet::from_iter(others.clone()));
        prop_assert_eq!(rest.ranges(), IpNet::aggregate(&expected.map(IpNet::from).collect()));
    }

    #[test]
    fn a_shift_holds_just_the_clients_whose_answer_changed(old in ranges(), new in ranges()) {
        let [old, new] = [old, new].map(|list| cluster("gce", &format!("sshAccess: {list:?}")).exposure);
        let difference = compare(Some(&old), Some(&new));
        for client in every_address() {
            let [before, after] = [&old, &new].map(|side| side.admits(client, Target::Ssh) != Answer::Blocked);
            prop_assert_eq!(difference.gained.iter().any(|shift| shift.addresses.contains(client)), after && !before);
            prop_assert_eq!(difference.lost.iter().any(|shift| shift.addresses.contains(client)), before && !after);
        }
        prop_assert!(difference.gained.iter().chain(&difference.lost).all(|shift| shift.addresses.contains(shift.witness.0)));
    }
}

#[test]
fn sets_are_equal_however_they_are_written() {
    assert_eq!(set("10.0.0.128/25 ::/1 10.0.0.9/25 8000::/1 10.0.0.0/26"), set("10.0.0.0/24 ::/0"));
    assert_eq!(set("0.0.0.0/0 ::/0").without(&set("0.0.0.0/1 ::/0")), set("128.0.0.0/1"));
    assert_eq!(set("::/0").without(&set("0.0.0.0/0 ::1/128")).ranges().len(), 128);
    assert!(set("10.0.0.0/8").contains("::ffff:10.0.0.1".parse().unwrap()));
    assert_eq!(between("sshAccess: [10.0.0.0/24]", "sshAccess: [10.0.0.128/25, 10.0.0.0/25]"), Difference::default());
}

#[test]
fn a_change_comes_with_an_address_that_shows_it() {
    let difference =
        between("sshAccess: [10.0.0.0/24, 10.9.9.9/32]", "sshAccess: [10.0.0.0/23], kubernetesApiAccess: [0.0.0.0/0]");
    assert_eq!(
        shifts(&difference.gained),
        ["[0.0.0.0/0] api 443, as (203.0.113.1, 443)", "[10.0.1.0/24] ssh 22, as (10.0.1.1, 22)"]
    );
    assert_eq!(shifts(&difference.lost), ["[10.9.9.9/32] ssh 22, as (10.9.9.9, 22)"]);
    assert_eq!(
        shifts(&compare(None, Some(&cluster("gce", "sshAccess: ['fd00::/8']").exposure)).gained),
        ["[fd00::/8] ssh 22, as (fd00::1, 22)"]
    );
}

#[test]
fn node_ports_are_compared_port_by_port() {
    let with = |range| format!("nodePortAccess: [10.0.0.0/8], kubeAPIServer: {{serviceNodePortRange: {range}}}");
    let difference = between(&with("30000-32767"), &with("31000-65535"));
    assert_eq!(shifts(&difference.gained), ["[10.0.0.0/8] nodeport 32768-65535, as (10.0.0.1, 32768)"]);
    assert_eq!(shifts(&difference.lost), ["[10.0.0.0/8] nodeport 30000-30999, as (10.0.0.1, 30000)"]);
}

#[test]
fn a_load_balancer_that_turns_public_lets_the_internet_in() {
    let with = |list, kind| format!("kubernetesApiAccess: [{list}], api: {{loadBalancer: {{type: {kind}}}}}");
    let difference = between(&with("0.0.0.0/0", "Internal"), &with("0.0.0.0/0", "Public"));
    assert!(difference.lost.is_empty() && !difference.gained[0].addresses.contains("172.20.0.1".parse().unwrap()));
    assert_eq!(difference.gained[0].witness.0.to_string(), "203.0.113.1");
    assert!(!between(&with("pl-1", "Internal"), &with("pl-1", "Public")).doubts.is_empty());
}

#[test]
fn a_prefix_list_is_the_same_only_as_itself() {
    let ssh = |old: &str, new: &str| between(&format!("sshAccess: [{old}]"), &format!("sshAccess: [{new}]"));
    assert_eq!(ssh("pl-1", "pl-1"), Difference::default());
    assert_eq!(ssh("pl-1", "pl-1, 10.0.0.0/8").gained[0].unless_in, ["pl-1"]);
    for (old, new, doubts) in [("pl-1", "pl-2", 2), ("pl-1", "10.0.0.0/8", 1), ("", "pl-1", 1), ("x", "x", 1)] {
        let difference = ssh(old, new);
        assert!(difference.gained.is_empty() && difference.lost.is_empty(), "{old} to {new}");
        assert_eq!(difference.doubts.len(), doubts, "{old} to {new}");
    }
    assert!(ssh("", "pl-1").doubts[0].message.ends_with("the files do not say which addresses `pl-1` lets in"));
    let open = |more| format!("nodePortAccess: [0.0.0.0/0, '::/0', {more}]");
    assert_eq!(between(&open(""), &open("pl-1")), Difference::default());
}

#[test]
fn what_was_not_known_may_have_been_less_than_the_world() {
    let side = |list: &str| crate::kops::cluster("aws", &format!("sshAccess: [{list}]")).exposure;
    let (listed, world) = (side("pl-1"), side("0.0.0.0/0, '::/0'"));
    for (old, new) in [(&listed, &world), (&world, &listed)] {
        let difference = compare(Some(old), Some(new));
        assert_eq!((difference.gained.len(), difference.lost.len(), difference.doubts.len()), (0, 0, 1));
    }
}
