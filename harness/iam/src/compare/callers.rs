//! A caller of each class that some `Principal` elements tell apart.

use super::examples::{ACCOUNT, OTHER_ACCOUNT};
use super::rules::{Literal, Test};
use super::strings::Reading;
use crate::Principal;
use crate::principal::Caller;
use crate::statement::Element;
use crate::trustee::Trustee;

pub(super) fn element<'a>(literal: &Literal<'a>) -> Option<&'a Element<Trustee>> {
    if let Test::Principal(statement, _) = literal.atom.test { statement.principal.as_ref() } else { None }
}

/// How a candidate has to meet one of the literals. `None` if an entry that is not known may meet it, since no list
/// of callers is complete for that.
pub(super) fn reading<'s, 'a: 's>(
    literal: &Literal<'a>,
    literals: impl Iterator<Item = &'s Literal<'a>>,
    asked: Reading,
) -> Option<Reading> {
    let own = element(literal)?;
    let mut unknown = own.values().filter(|trustee| trustee.pattern().is_some()).peekable();
    if asked == Reading::Sure || unknown.peek().is_none() {
        return Some(Reading::Sure);
    }
    if own.negated || !literal.wanted {
        return (!own.negated).then_some(Reading::Possible);
    }
    let unwanted = literals.filter(|other| !other.wanted).filter_map(element).filter(|other| !other.negated);
    let unwanted: Vec<&Trustee> = unwanted.flat_map(Element::values).collect();
    unknown.all(|entry| unwanted.iter().any(|other| other.includes(entry))).then_some(Reading::Sure)
}

/// The callers that the entries name come first, then those whom they cover, then strangers.
pub(super) fn candidates<'a>(trustees: impl Iterator<Item = &'a Trustee>) -> Vec<Principal> {
    let (mut named, mut accounts, mut taken) = (Vec::new(), Vec::new(), String::new());
    for trustee in trustees {
        match trustee {
            Trustee::Named(principal) => {
                named.push(principal.clone());
                accounts.extend(principal.account().map(str::to_owned));
                taken.push_str(&principal.name.text);
            }
            Trustee::Account(id) => accounts.push(id.clone()),
            Trustee::Everyone | Trustee::Every(_) | Trustee::Unknown(..) | Trustee::Starred(_) => {}
        }
    }
    let unused = |usual: &str, is_used: &dyn Fn(&str) -> bool| {
        let numbered = (2_u64..).map(|number| format!("{usual}{number}"));
        std::iter::once(usual.to_owned()).chain(numbered).find(|name| !is_used(name)).unwrap_or_default()
    };
    let name = unused("example", &|name| taken.contains(name));
    accounts.push(unused(OTHER_ACCOUNT, &|id| accounts.iter().any(|known| known == id)));
    accounts.sort();
    accounts.dedup();
    let sessions = named.iter().filter(|role| role.kind == Caller::Role).filter_map(|role| {
        Some(format!("arn:{}:sts::{}:assumed-role/{}/{name}", role.partition()?, role.account()?, role.role_name()?))
    });
    let members = accounts.iter().flat_map(|id| {
        [
            format!("arn:aws:iam::{id}:role/{name}"),
            format!("arn:aws:iam::{id}:user/{name}"),
            format!("arn:aws:iam::{id}:root"),
        ]
    });
    let canonical = (0_u64..).map(|number| format!("{number:064x}")).find(|id| !taken.contains(id));
    let strangers = [
        format!("{name}.amazonaws.com"),
        format!("arn:aws:iam::{ACCOUNT}:oidc-provider/{name}.com"),
        "anonymous".to_owned(),
    ];
    let others: Vec<Principal> =
        sessions.chain(members).chain(strangers).chain(canonical).map(Principal::from).collect();
    named.extend(others);
    named
}
