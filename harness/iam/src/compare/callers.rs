//! A caller of each class that some `Principal` elements tell apart.

use super::examples::{ACCOUNT, OTHER_ACCOUNT};
use crate::Principal;
use crate::principal::{Caller, Trustee};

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
            Trustee::Everyone | Trustee::Every(_) | Trustee::Unknown(..) => {}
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
