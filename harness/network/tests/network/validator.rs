use seatrial_network::service::ApiServer;
use seatrial_network::{Validator, probably_meant};

#[test]
fn the_layers_disagree() {
    let layers = [
        Validator::HyperShiftV1alpha1,
        Validator::HyperShiftV1beta1,
        Validator::Service(ApiServer::default()),
        Validator::Service(ApiServer::default().strict()),
        Validator::Kops,
        Validator::Aks,
    ];
    for (value, accepted) in [
        ("192.0.2.0/24", "yyyyyy"),
        ("192.0.2.4/24", "yyy--y"),
        ("010.0.0.0/8", "-yy--y"),
        ("10.0.0.0/08", "-yy-y-"),
        ("999.0.0.0/8", "-y---y"),
        ("1000.0.0.0/8", "------"),
        ("10.0.0.0/33", "-y----"),
        ("10.0.0.0/100", "------"),
        ("10.0.0/8", "------"),
        ("2001:db8::/64", "-yyyy-"),
        ("1:2:3:4:5:6:7:8/128", "-yyyy-"),
        ("1:2:3:4:5:6:7:8:9/128", "------"),
        ("12345::/16", "------"),
        ("g::/16", "------"),
        ("1:2/16", "------"),
        ("::/999", "-y----"),
        (":::/1", "-y----"),
        ("::ffff:192.0.2.0/120", "--y-y-"),
        (" 10.0.0.0/8 ", "--yy--"),
        ("10.0.0.1", "-----y"),
    ] {
        let verdicts = layers.map(|layer| if layer.refusal(value).is_none() { 'y' } else { '-' });
        assert_eq!(String::from_iter(verdicts), accepted, "{value}");
    }
}

#[test]
fn kops_gives_its_own_hints() {
    for (value, reason) in [
        ("192.0.2.4", "Could not be parsed as a CIDR (did you mean \"192.0.2.4/32\")"),
        ("2001:db8::", "Could not be parsed as a CIDR (did you mean \"2001:db8::/64\")"),
        ("192.0.2.4/24", "Network contains bits outside prefix (did you mean \"192.0.2.0/24\")"),
        ("office", "Could not be parsed as a CIDR"),
    ] {
        assert_eq!(Validator::Kops.refusal(value).as_deref(), Some(reason));
    }
}

#[test]
fn a_slip_is_traced_to_what_was_probably_meant() {
    for (value, meant) in [
        ("192.0.2.4", Some("192.0.2.4/32")),
        ("2001:DB8::1", Some("2001:db8::1/128")),
        ("192.0.2.4/24", Some("192.0.2.0/24")),
        (" 010.0.0.0 /08,", Some("10.0.0.0/8")),
        ("192.0.2.4/33", Some("192.0.2.4/32")),
        ("192.0.2.0/255.255.255.0", Some("192.0.2.0/24")),
        ("::ffff:192.0.2.0/120", Some("192.0.2.0/24")),
        ("192.0.2.0/24", None),
        ("192.0.2.0/x", None),
        ("999.0.0.0/8", None),
    ] {
        assert_eq!(probably_meant(value).as_deref(), meant, "{value}");
    }
}

#[test]
fn lenient_text_is_read_as_the_range_that_takes_effect() {
    for (text, range) in [
        ("010.0.0.0/08", "10.0.0.0/8"),
        ("192.0.2.77/24", "192.0.2.0/24"),
        ("2001:0DB8:00000::1/32", "2001:db8::/32"),
        ("::ffff:192.0.02.0/120", "192.0.2.0/24"),
        ("::ffff:0:0/96", "0.0.0.0/0"),
        ("::ffff:0:0/64", "::/64"),
    ] {
        assert_eq!(probably_meant(text).as_deref(), Some(range), "{text}");
    }
}

#[test]
fn what_no_layer_parses_is_refused() {
    for text in [
        "",
        "/",
        "10.0.0.0",
        "10.0.0/8",
        "10.0.0.0.0/8",
        "+10.0.0.0/8",
        "10.0.0.0/+8",
        "10.0.0.0/33",
        "256.0.0.0/8",
        "::/129",
        ":::/1",
        "+1::/16",
        "10000::/16",
        "fe80::1%eth0/64",
    ] {
        assert!(Validator::Service(ApiServer::default()).refusal(text).is_some(), "{text}");
    }
}
