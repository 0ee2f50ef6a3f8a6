use seatrial_network::service::{ApiServer, SOURCE_RANGES_ANNOTATION};
use serde_json::{Value, json};

use crate::support::{quoted, verdicts, with_unknowns, yaml};

fn service(kind: &str, field: &Value, annotation: &Value) -> Value {
    json!({
        "metadata": {"annotations": {SOURCE_RANGES_ANNOTATION: annotation}},
        "spec": {"type": kind, "loadBalancerSourceRanges": field},
    })
}

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn the_recorded_answers_of_real_api_servers_are_reproduced() {
    for (file, server) in [
        ("1.29.4", ApiServer::release(29)),
        ("1.34.3", ApiServer::default()),
        ("1.34.3-strict", ApiServer::default().strict()),
    ] {
        let path = seatrial_testkit::corpus(&format!("service/source-ranges-{file}.json"));
        let cases: Vec<Value> = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        assert_eq!(cases.len(), 26);
        for case in cases {
            let answer = server.validate(&service(case["type"].as_str().unwrap(), &case["field"], &case["annotation"]));
            let status = if answer.errors.is_empty() { 201 } else { 422 };
            assert_eq!(
                json!([status, answer.message("s"), answer.warnings]),
                json!([case["status"], case["message"], case["warnings"]]),
                "{file}: {case}"
            );
        }
    }
}

#[test]
fn every_fault_of_a_service_is_in_one_message() {
    let faulty = service("NodePort", &json!(["192.0.2.0/24", "a", "b"]), &Value::Null);
    let message = ApiServer::release(30).validate(&faulty).message("api").unwrap();
    assert!(message.starts_with("Service \"api\" is invalid: [spec.LoadBalancerSourceRanges: Forbidden"), "{message}");
    assert!(message.contains("Ranges[1]: Invalid value: \"a\"") && message.contains("Ranges[2]"), "{message}");

    let errors = ApiServer::release(29).validate(&faulty).errors;
    assert_eq!(errors.len(), 2);
    assert!(errors[1].contains("\"[192.0.2.0/24 a b]\": must be a list of IP ranges"), "{errors:?}");
}

#[test]
fn the_annotation_is_judged_only_without_the_field() {
    let errors = |field| ApiServer::default().validate(&service("LoadBalancer", &field, &json!("a"))).errors;
    assert!(errors(json!([]))[0].starts_with("metadata.annotations["));
    assert_eq!(errors(json!(["192.0.2.0/24"])), [""; 0]);
}

#[test]
fn each_release_has_its_own_answer() {
    for (minor, entry, refused, warning) in [
        (32, "192.0.2.1/24", false, None),
        (33, "192.0.2.1/24", false, Some("should be \"192.0.2.0/24\" or \"192.0.2.1/32\"")),
        (35, "192.0.02.0/24", false, Some("non-standard")),
        (35, "2001:DB8::/32", false, Some("RFC 5952")),
        (36, "192.0.2.1/24", true, None),
        (36, "192.0.2.0/24", false, None),
        (29, "192.0.2.0/24", false, None),
        (29, "192.0.2.0/024", false, None),
        (29, "2001:db8::/32", false, None),
        (29, "192.0.02.0/24", false, Some("octet with leading zero")),
        (29, " 192.0.2.0/24", false, Some("unexpected character")),
        (29, "192.0.2.0/24 ", false, Some("bad bits after slash: \"24 \"")),
        (29, " 2001:db8::/32", false, Some("at least one digit")),
        (29, "2001:00db8::/32", false, Some("RFC 5952")),
    ] {
        let answer = ApiServer::release(minor).validate(&service("LoadBalancer", &json!([entry]), &Value::Null));
        assert_eq!(!answer.errors.is_empty(), refused, "1.{minor} {entry}");
        assert_eq!(answer.warnings.len(), usize::from(warning.is_some()), "1.{minor} {entry}");
        assert!(warning.is_none_or(|text| answer.warnings[0].contains(text)), "{answer:?}");
    }
}

#[test]
fn a_manifest_is_checked_where_it_was_written() {
    let faults = |kind: &str, field: Value, annotation: Value| {
        ApiServer::default().faults(&with_unknowns(yaml(&service(kind, &field, &annotation).to_string())))
    };
    let range = || json!(["192.0.2.0/24"]);
    assert_eq!(faults("ClusterIP", json!([]), Value::Null), None);
    assert_eq!(ApiServer::default().faults(&yaml("spec: {type: 7}")), None);
    for (kind, field, annotation, expected) in [
        ("LoadBalancer", range(), Value::Null, &[][..]),
        ("LoadBalancer", range(), json!("192.0.2.0/25, 192.0.2.128/25"), &[]),
        ("LoadBalancer", range(), json!(""), &[]),
        ("LoadBalancer", range(), json!("10.0.0.0/8"), &["Error ignored-allow-list"]),
        ("LoadBalancer", json!([]), json!("10.0.0.0/8, x"), &["Invalid invalid-cidr"]),
        ("LoadBalancer", json!(["192.0.2.1/24"]), Value::Null, &["Warning cidr-refused-when-strict"]),
        ("LoadBalancer", json!("192.0.2.0/24"), Value::Null, &["Invalid invalid-service"]),
        ("LoadBalancer", json!(["?"]), Value::Null, &["Unknown unknown-exposure"]),
        ("NodePort", range(), Value::Null, &["Invalid invalid-service"]),
        ("ClusterIP", Value::Null, json!(""), &["Invalid invalid-service"]),
    ] {
        assert_eq!(
            verdicts(&faults(kind, field.clone(), annotation.clone()).unwrap()),
            expected,
            "{kind} {field} {annotation}"
        );
    }
    let stray = ApiServer::default().faults(&yaml("spec: {loadbalancerSourceRanges: [10.0.0.0/8]}")).unwrap();
    assert_eq!(
        (verdicts(&stray), quoted(&stray[0])),
        (vec!["Error ignored-allow-list".to_owned()], "loadbalancerSourceRanges")
    );

    for (entry, help) in [
        ("192.0.2.1/24", "write `192.0.2.0/24`, or `192.0.2.1/32` for that one address"),
        ("192.0.02.0/24", "write `192.0.2.0/24`"),
        ("10.0.0.0/8,11.0.0.0/8", "give each range an entry of its own"),
        ("office", "write a range such as `192.0.2.0/24`"),
    ] {
        assert_eq!(faults("LoadBalancer", json!([entry]), Value::Null).unwrap()[0].help.as_deref(), Some(help));
    }
}
