//! The context keys that AWS puts in every request.

use std::collections::BTreeSet;

use crate::principal::Caller;
use crate::request::{Held, Key};
use crate::text::Text;
use crate::{HOLE, Request};

const KEYS: [&str; 14] = [
    "aws:CurrentTime",
    "aws:EpochTime",
    "aws:PrincipalAccount",
    "aws:PrincipalArn",
    "aws:PrincipalIsAWSService",
    "aws:PrincipalServiceName",
    "aws:PrincipalType",
    "aws:RequestedRegion",
    "aws:ResourceAccount",
    "aws:SecureTransport",
    "aws:SourceIp",
    "aws:UserAgent",
    "aws:userid",
    "aws:username",
];

impl Request {
    /// With each of the keys that every real request has and this one lacks: filled in from its caller and its resource, or else
    /// unknown. `wanted` is as from [`PolicySet::keys`](crate::PolicySet::keys).
    #[must_use]
    pub fn with_implied_keys(mut self, wanted: Option<&BTreeSet<String>>) -> Self {
        for key in KEYS.map(Key::new) {
            if wanted.is_none_or(|keys| keys.contains(&key.folded)) && *self.get(&key.folded) == Held::Absent {
                let held = self.implied(&key.name);
                self.set(&key, held);
            }
        }
        self
    }

    fn implied(&self, key: &str) -> Held {
        let known = |text: Option<&str>| text.map_or(Held::Unknown, |text| Held::One(Text::new(text)));
        let caller = self.principal.as_ref();
        let (name, kind) = (caller.map(|it| it.name.text.as_str()), caller.map_or(Caller::RoleSession, |it| it.kind));
        let account = caller.and_then(|it| it.account());
        let is_outside_iam = caller.is_some() && account.is_none();
        let is_through_endpoint =
            || ["aws:sourcevpc", "aws:sourcevpce", "aws:vpcsourceip"].iter().any(|it| *self.get(it) != Held::Absent);
        match (key, kind) {
            ("aws:RequestedRegion", _) => known(self.resource().split(':').nth(3).filter(|it| is_plain(it))),
            ("aws:ResourceAccount", _) => known(self.resource_account().filter(|it| is_plain(it))),
            ("aws:SourceIp", _) if is_through_endpoint() => Held::Absent,
            ("aws:PrincipalServiceName", Caller::Service) => known(name),
            ("aws:PrincipalServiceName", _) => Held::Absent,
            ("aws:PrincipalIsAWSService" | "aws:PrincipalAccount", Caller::Anonymous) => Held::Unknown,
            ("aws:PrincipalIsAWSService", _) => known(Some(if kind == Caller::Service { "true" } else { "false" })),
            ("aws:username", Caller::User) => known(name.and_then(|arn| arn.rsplit('/').next())),
            ("aws:username", _) => Held::Absent,
            ("aws:PrincipalType", Caller::Root) => known(Some("Account")),
            ("aws:PrincipalType", Caller::User) => known(Some("User")),
            ("aws:PrincipalType", Caller::Role | Caller::RoleSession) => known(Some("AssumedRole")),
            ("aws:PrincipalType", Caller::FederatedUser) => known(Some("FederatedUser")),
            ("aws:PrincipalAccount" | "aws:PrincipalArn", _) if is_outside_iam => Held::Absent,
            ("aws:PrincipalAccount", _) => known(account),
            // A session's ARN leaves out its role's path.
            ("aws:PrincipalArn", Caller::RoleSession) => {
                let role = caller.zip(account).and_then(|(caller, account)| {
                    let role = caller.name.text.split('/').nth(1)?;
                    Some(format!("arn:{}:iam::{account}:role/{HOLE}{role}", caller.partition()?))
                });
                known(role.as_deref())
            }
            ("aws:PrincipalArn", _) => known(name),
            _ => Held::Unknown,
        }
    }
}

fn is_plain(field: &str) -> bool {
    !field.is_empty() && !field.contains(['*', '?'])
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const QUEUE: &str = "arn:aws:sqs:eu-west-1:444455556666:jobs";
    const USER: &str = "arn:aws:iam::111122223333:user/ops/kim";
    const SESSION: &str = "arn:aws:sts::111122223333:assumed-role/ci/run";

    #[rstest]
    #[case(QUEUE, None, "aws:RequestedRegion", "eu-west-1")]
    #[case(QUEUE, None, "aws:ResourceAccount", "444455556666")]
    #[case("arn:aws:s3:::logs", None, "aws:RequestedRegion", "unknown")]
    #[case("arn:aws:sqs:*:*:jobs", None, "aws:ResourceAccount", "unknown")]
    #[case(QUEUE, None, "aws:PrincipalArn", "unknown")]
    #[case(QUEUE, None, "aws:SourceIp", "unknown")]
    #[case(QUEUE, None, "aws:SourceArn", "absent")]
    #[case(QUEUE, None, "aws:username", "absent")]
    #[case(QUEUE, Some(USER), "aws:username", "kim")]
    #[case(QUEUE, Some(USER), "aws:PrincipalArn", USER)]
    #[case(QUEUE, Some(USER), "aws:PrincipalType", "User")]
    #[case(QUEUE, Some(USER), "aws:PrincipalIsAWSService", "false")]
    #[case(QUEUE, Some(USER), "aws:PrincipalServiceName", "absent")]
    #[case(QUEUE, Some(SESSION), "aws:PrincipalArn", "arn:aws:iam::111122223333:role/…ci")]
    #[case(QUEUE, Some(SESSION), "aws:PrincipalAccount", "111122223333")]
    #[case(QUEUE, Some(SESSION), "aws:PrincipalType", "AssumedRole")]
    #[case(QUEUE, Some("111122223333"), "aws:PrincipalType", "Account")]
    #[case(QUEUE, Some("arn:aws:sts::111122223333:federated-user/kim"), "aws:PrincipalType", "FederatedUser")]
    #[case(QUEUE, Some("sns.amazonaws.com"), "aws:PrincipalArn", "absent")]
    #[case(QUEUE, Some("sns.amazonaws.com"), "aws:PrincipalIsAWSService", "true")]
    #[case(QUEUE, Some("sns.amazonaws.com"), "aws:PrincipalServiceName", "sns.amazonaws.com")]
    #[case(QUEUE, Some("anonymous"), "aws:PrincipalAccount", "unknown")]
    fn fills_in(#[case] resource: &str, #[case] caller: Option<&str>, #[case] key: &str, #[case] expected: &str) {
        let request = caller.into_iter().fold(Request::new("sqs:SendMessage", resource), Request::with_principal);
        let found = match request.with_implied_keys(None).get(&key.to_lowercase()) {
            Held::One(value) => value.shown(),
            other => format!("{other:?}").to_lowercase(),
        };
        assert_eq!(found, expected);
    }

    #[test]
    fn adds_only_what_is_read_and_not_given() {
        let given = Request::new("a:b", QUEUE).with_value("AWS:RequestedRegion", "x").with_value("aws:SourceVpce", "y");
        let wanted = BTreeSet::from(["aws:requestedregion".to_owned(), "aws:sourceip".to_owned()]);
        assert_eq!(given.clone().with_implied_keys(Some(&wanted)), given);
    }
}
