//! Unknowns with an identity. In a string, `<x>` is the symbol `x`; `account`, `region`, `issuer` and `secret` have
//! those meanings.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use seatrial_iam::Decision::{self, Allow, ImplicitDeny};
use seatrial_iam::trust::{self, ServiceAccount};
use seatrial_iam::{Policy, PolicyKind, PolicySet, beyond, compare};
use seatrial_source::{Digest, Meaning, Node, Part, Symbol, Unknown, Value};

use crate::support::{filled, node, relation, request, value};

fn symbol(name: &str) -> Symbol {
    let meaning = match name {
        "account" => Meaning::Account,
        "region" => Meaning::Region,
        "issuer" | "issuer2" => Meaning::Issuer { cluster: "shop".into() },
        "secret" => Meaning::Sensitive,
        _ => Meaning::Attribute { address: name.into(), path: vec!["arn".into()] },
    };
    Symbol::new(Digest::of([name]), meaning)
}

fn open(node: &mut Node) {
    match &mut node.value {
        Value::String(text) if text.contains('<') => {
            let pieces = text.split(['<', '>']).enumerate().filter(|(_, piece)| !piece.is_empty());
            let part = |(at, piece): (usize, &str)| match at % 2 {
                0 => Part::Text(piece.into()),
                _ => Part::Symbol(symbol(piece)),
            };
            node.value = Value::Unknown(match &pieces.map(part).collect::<Vec<_>>()[..] {
                [Part::Symbol(only)] => Unknown { symbol: Some(only.clone()), ..Unknown::new("not known") },
                parts => Unknown::string("not known", parts.to_vec()),
            });
        }
        Value::List(items) => items.iter_mut().for_each(open),
        Value::Map(entries) => entries.iter_mut().flat_map(|it| [&mut it.key, &mut it.value]).for_each(open),
        _ => {}
    }
}

fn tree(statements: &str) -> (Node, PolicyKind) {
    let kind = if statements.contains("Principal'") { PolicyKind::Trust } else { PolicyKind::Identity };
    let mut tree = node(&filled(value(&format!("[{statements}]")), kind));
    open(&mut tree);
    (tree, kind)
}

fn set(statements: &str) -> PolicySet {
    let (tree, kind) = tree(statements);
    Policy::parse(&tree, kind).unwrap_or_else(|errors| panic!("{errors:?} in {statements}")).into()
}

fn irsa(issuer: &str, subjects: &str) -> String {
    format!(
        "{{'Action': 'sts:AssumeRoleWithWebIdentity', 'Principal': {{'Federated': 'arn:aws:iam::<account>:oidc-provider/<issuer>'}},
          'Condition': {{'StringEquals': {{'<{issuer}>:sub': [{subjects}]}}}}}}"
    )
}

const EC2: &str = "{'Principal': {'Service': 'ec2.amazonaws.com'}}";

#[rstest]
#[case::merged("{'Resource': '<x>'}, {'Resource': '<y>/*'}", "{'Resource': ['<y>/*', '<x>']}", "equal")]
#[case::actions_split("{'Action': ['<x>', 'a:b']}", "{'Action': 'a:b'}, {'Action': '<x>'}", "equal")]
#[case::not_action("{'NotAction': '<x>'}", "{'NotAction': '<x>'}", "equal")]
#[case::statement("'<x>', {'Action': 'a:b'}", "{'Action': 'a:b'}, '<x>'", "equal")]
#[case::may_be_absent(
    "{'Action': ['a:b', 'a:c'], 'Condition': '<x>'}",
    "{'Action': 'a:c', 'Condition': '<x>'}, {'Action': 'a:b', 'Condition': '<x>'}",
    "equal"
)]
#[case::effect("{'Effect': '<x>'}", "{'Effect': '<x>'}", "equal")]
#[case::in_a_variable(
    "{'Resource': 'arn:aws:s3:::${aws:<x>}/a'}",
    "{'Resource': 'arn:aws:s3:::${aws:<x>}/a'}",
    "equal"
)]
#[case::principals_split(
    "{'Principal': {'AWS': ['<x>', '<y>']}}",
    "{'Principal': {'AWS': '<y>'}}, {'Principal': {'AWS': '<x>'}}",
    "equal"
)]
#[case::whole_principal("{'Principal': '<x>'}", "{'Principal': '<x>'}", "equal")]
#[case::values_split(
    "{'Condition': {'ArnLike': {'k:a': ['<x>', '<y>']}}}",
    "{'Condition': {'ArnLike': {'k:a': '<x>'}}}, {'Condition': {'ArnLike': {'k:a': '<y>'}}}",
    "equal"
)]
#[case::range_added(
    "{'Condition': {'IpAddress': {'k:a': '<x>'}}}",
    "{'Condition': {'IpAddress': {'k:a': ['<x>', '10.0.0.0/8']}}}",
    "wider"
)]
#[case::action_added(
    "{'Action': 's3:GetObject', 'Resource': '<x>'}",
    "{'Action': ['s3:GetObject', 's3:PutObject'], 'Resource': '<x>'}",
    "wider"
)]
#[case::new_policy("", "{'Resource': '<x>'}", "wider")]
#[case::resource_added("{'Resource': '<x>'}", "{'Resource': ['<x>', 'arn:aws:s3:::a']}", "wider")]
#[case::unknown_added("{'Resource': '<x>'}", "{'Resource': ['<x>', '<y>']}", "wider")]
#[case::beside_an_unknown_statement("'<x>'", "'<x>', {'Action': 'a:b'}", "wider")]
#[case::beside_unknown_actions("{'Action': '<x>'}", "{'Action': ['<x>', 'a:b']}", "wider")]
#[case::within_a_bucket("{'Resource': '<x>/*'}", "{'Resource': '<x>/logs/*'}", "narrower")]
#[case::to_everything("{'Resource': '<x>'}", "{}", "wider")]
#[case::trusted_role(EC2, &format!("{EC2}, {{'Principal': {{'AWS': 'arn:aws:iam::<account>:role/x'}}}}"), "wider")]
#[case::trusted_unknown(EC2, &format!("{EC2}, {{'Principal': {{'AWS': '<x>'}}}}"), "wider")]
#[case::subject_added(&irsa("issuer", "'a'"), &irsa("issuer", "'a', 'b'"), "wider")]
#[case::subject_swapped(&irsa("issuer", "'a'"), &irsa("issuer", "'b'"), "incomparable")]
#[case::deny_lifted("{}, {'Effect': 'Deny', 'Resource': '<x>'}", "{}", "wider")]
#[case::any_account(
    "{'Resource': 'arn:aws:iam::*:role/a'}",
    "{'Resource': 'arn:aws:iam::<account>:role/a'}",
    "narrower"
)]
#[case::replaced("{'Resource': '<x>'}", "{'Resource': '<y>'}", "unknown")]
#[case::replaced_by_text("{'Resource': '<x>'}", "{'Resource': 'arn:aws:s3:::a'}", "unknown")]
#[case::issuer_replaced(&irsa("issuer", "'a'"), &irsa("issuer2", "'a'"), "unknown")]
#[case::deny_replaced(
    "{}, {'Effect': 'Deny', 'Resource': '<x>'}",
    "{}, {'Effect': 'Deny', 'Resource': '<y>'}",
    "unknown"
)]
#[case::statement_removed("{}, '<x>'", "{}", "unknown")]
#[case::flag_replaced("{'Condition': '<x>'}", "{'Condition': '<y>'}", "unknown")]
#[case::wildcards_now_count(
    "{'Condition': {'StringEquals': {'k:a': '<x>'}}}",
    "{'Condition': {'StringLike': {'k:a': '<x>'}}}",
    "unknown"
)]
#[case::padding_is_not_written("{'Resource': '<x>'}", "{'Resource': ['<x>', '<x>:*']}", "wider")]
fn comparing(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    assert_eq!(relation(&compare(&set(old), &set(new))), expected);
    assert_eq!(relation(&compare(&set(new), &set(new))), "equal");
}

#[test]
fn a_gain_beside_an_unknown_policy_says_that_it_may_be_allowed_already() {
    let with = |name: &str, statements: &str| {
        let mut set = set(statements);
        let text = Unknown { symbol: Some(symbol(name)), ..Unknown::new("it is AWS's") };
        set.identity.push(Policy::from_unknown(&text, set.identity[0].span().clone()));
        set
    };
    assert_eq!(relation(&compare(&with("x", ""), &with("x", ""))), "equal");
    assert_eq!(relation(&compare(&with("x", ""), &with("y", ""))), "unknown");
    let gained = compare(&with("x", ""), &with("x", "{'Action': 'a:b'}")).gained;
    assert_eq!(gained.doubts, []);
    assert!(gained.differences[0].caveats[0].ends_with("may allow it on the other side too: it is AWS's"));
}

#[rstest]
#[case("<x>/*", "<x.arn>/*", "*")]
#[case("arn:aws:s3:::<secret>/*", "arn:aws:s3:::<sensitive>/*", "arn:aws:s3:::*/*")]
#[case("arn:<x>:logs:<region>:<account>:a:<y>", "arn:<x.arn>:logs:<region>:<account>:a:<y.arn>", "arn:*:logs:*:*:a:*")]
#[case("arn:aws:logs:<x>:group:a:b", "arn:aws:logs:<x.arn>:group:a:b", "*")]
fn a_gain_shows_placeholders_and_its_scope_waives_it(#[case] resource: &str, #[case] shown: &str, #[case] scope: &str) {
    let on = |resource: &str| set(&format!("{{'Action': 'a:b', 'Resource': '{resource}'}}"));
    let gained = beyond(&on(resource), &[]);
    let [gain] = &gained.differences[..] else { panic!("{gained:?}") };
    assert_eq!((&gain.summary, &gain.resources), (&format!("a:b on {shown}"), &vec![scope.to_owned()]));
    assert_eq!(gain.witness.resource(), shown.replace('*', "example"));
    assert_eq!(beyond(&on(resource), &[&set(""), &on(scope)]).exists(), Some(false));
}

#[rstest]
#[case("<account>:role/x", Some(false))]
#[case("<account>:role/y", Some(true))]
#[case("111122223333:role/x", Some(true))]
fn a_star_in_a_waivers_principal_covers_only_an_unknown(#[case] role: &str, #[case] exists: Option<bool>) {
    let trusts = |role: &str| format!("{{'Principal': {{'AWS': 'arn:aws:iam::{role}'}}}}");
    let (tree, kind) = tree(&trusts("*:role/x"));
    let waiver = Policy::parse_waiver(&tree, kind).unwrap().into();
    let excess = beyond(&set(&trusts(role)), &[&set(EC2), &waiver]);
    assert_eq!(excess.exists(), exists);
    let scope = format!("arn:aws:iam::{}", role.replace("<account>", "*"));
    assert!(excess.differences.iter().all(|gain| gain.principals == [scope.clone()]));
}

#[rstest]
#[case("arn:aws:s:r:<account>:a", "arn:aws:s:r:123456789012:a", Decision::Unknown)]
#[case("arn:aws:s:r:<account>:a", "arn:aws:s:r:aws:a", ImplicitDeny)]
#[case("arn:aws:s:<region>:1:a", "arn:aws:s:eu-west-1:1:a", Decision::Unknown)]
#[case("arn:aws:s:<region>:1:a", "arn:aws:s::1:a", ImplicitDeny)]
#[case("arn:aws:s:r:1:<issuer>", "arn:aws:s:r:1:oidc.eks.eu-west-1.amazonaws.com/id/AB12", Decision::Unknown)]
#[case("arn:aws:s:r:1:<issuer>", "arn:aws:s:r:1:gitlab.com", ImplicitDeny)]
fn a_shape_decides(#[case] pattern: &str, #[case] resource: &str, #[case] expected: Decision) {
    assert_eq!(set(&format!("{{'Resource': '{pattern}'}}")).decide(&request("a:b", resource, "")), expected);
}

#[rstest]
#[case("issuer", "web", Allow)]
#[case("issuer", "other", ImplicitDeny)]
#[case("issuer2", "web", Decision::Unknown)]
fn one_issuer_in_the_provider_and_the_key(#[case] issuer: &str, #[case] name: &str, #[case] expected: Decision) {
    let policy = set(&irsa(issuer, "'system:serviceaccount:shop:web'")).resource.unwrap();
    assert_eq!(trust::check(&policy, &ServiceAccount::new("shop", name)).decision, expected);
}

fn statement() -> impl Strategy<Value = String> {
    let some = |items: &'static [&str]| prop::collection::vec(select(items), 1..3).prop_map(|it| it.join("', '"));
    let resources = &["*", "<r>", "<s>", "<r>:*", "<r>/*", "<r>/a", "arn:p:s:r:*:a*", "arn:p:s:r:<account>:<t>"];
    let conditions = &[
        "{}",
        "{}",
        "'<c>'",
        "{'StringLike': {'k:a': '<t>'}}",
        "{'StringEquals': {'k:a': ['<t>', 'a']}}",
        "{'StringNotLike': {'k:a': '<t>*'}}",
        "{'StringEquals': {'<k>:a': 'a'}}",
        "{'IpAddress': {'k:ip': ['<n>', '10.0.0.0/8']}}",
        "{'NotIpAddress': {'k:ip': '<n>'}}",
    ];
    let element = select(&["Resource", "Resource", "Resource", "NotResource"][..]);
    let parts = (select(&["Allow", "Allow", "Deny"][..]), some(&["a:b", "a:*", "<a>"]), element, some(resources));
    let known = (parts, select(&conditions[..])).prop_map(|((effect, actions, element, resources), condition)| {
        format!(
            "{{'Effect': '{effect}', 'Action': ['{actions}'], '{element}': ['{resources}'], 'Condition': {condition}}}"
        )
    });
    prop_oneof![9 => known, 1 => Just("'<p>'".to_owned())]
}

const FILLINGS: [(&str, &[&str]); 9] = [
    ("<r>", &["arn:p:s:r:111122223333:a", "arn:p:s:*:*:*", "arn:p:s", "arn:p:s:r:1:a?"]),
    ("<s>", &["*", "arn:p:s:r:111122223333:a", "arn:p:s:r:1:b"]),
    ("<t>", &["a", "*", "a:b", "?"]),
    ("<a>", &["*", "a:b", "a:c"]),
    ("<k>", &["k", "j"]),
    ("<n>", &["0.0.0.0/0", "10.1.0.0/16", "192.0.2.0/24"]),
    ("<account>", &["111122223333", "123456789012"]),
    ("'<c>'", &["{}", "{'Null': {'k:a': true}}"]),
    ("'<p>'", &["{}", "{'Effect': 'Deny', 'Action': 'a:b'}"]),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn filling_in_the_symbols_flips_no_proof_and_no_decision(
        shared in prop::collection::vec(statement(), 0..3),
        own in [prop::collection::vec(statement(), 0..2), prop::collection::vec(statement(), 0..2)],
        choices in prop::collection::vec(any::<[u8; 9]>(), 3),
    ) {
        let [old, new] = own.map(|own| [own, shared.clone()].concat().join(", "));
        let open = compare(&set(&old), &set(&new));
        prop_assert_eq!(relation(&compare(&set(&new), &set(&new))), "equal");
        for choice in choices {
            let fill = |text: &str| set(&FILLINGS.iter().zip(choice).fold(text.to_owned(), |text, ((name, values), at)| {
                text.replace(name, values[usize::from(at) % values.len()])
            }));
            let known = compare(&fill(&old), &fill(&new));
            for (open, known) in [(&open.gained, known.gained), (&open.lost, known.lost)] {
                prop_assert!(open.exists() != Some(false) || known.differences.is_empty(), "{:?}", known);
            }
            for resource in ["*", "arn:p:s:r:111122223333:a", "arn:p:s:r:1:a/a", "arn:p:s:r:123456789012:a:b"] {
                let request = request("a:b", resource, "'k:a': 'a', 'k:ip': '10.1.0.1'");
                let (open, known) = (set(&new).decide(&request), fill(&new).decide(&request));
                prop_assert!(open == Decision::Unknown || open.is_denied() == known.is_denied(), "{}", request);
            }
        }
    }
}
