//! The web ACLs and the Shield protection that a group asks for.

use super::members::{Member, agreed, agreed_on};
use crate::controller::Controller;
use crate::controller::failure::{Outcome, invalid};
use crate::controller::model::Protection;
use crate::controller::release::Behaviour;
use crate::controller::remarks::{Remark, RemarkKind};
use crate::port::PortError;
use crate::port::waf::{GetWebACL, ListWebACLs};

/// The flag that each annotation depends on.
const FLAGS: [(&str, &str); 5] = [
    ("wafv2-acl-arn", "enable-wafv2"),
    ("wafv2-acl-name", "enable-wafv2"),
    ("waf-acl-id", "enable-waf"),
    ("web-acl-id", "enable-waf"),
    ("shield-advanced-protection", "enable-shield"),
];

pub(super) async fn read(controller: &mut Controller, members: &[Member<'_>]) -> Outcome<Protection> {
    for (member, (name, flag)) in members.iter().flat_map(|member| FLAGS.map(|row| (member, row))) {
        if member.annotations.text(name).is_some() && !controller.settings.on(flag) {
            let key = member.annotations.key(name);
            let message = format!("`{key}` is ignored, because the controller runs with `--{flag}=false`");
            controller.remarks.push(Remark::on_annotation(RemarkKind::IgnoredSetting, member.ingress, &key, message));
        }
    }
    let names =
        members.iter().map(|member| member.text("wafv2AclName", "wafv2-acl-name").filter(|name| !name.is_empty()));
    let web_acl = match agreed("WAFv2 WebACL names", names)? {
        Some("none") => Some(String::new()),
        Some(name) => Some(web_acl_named(controller, name).await?),
        None => agreed("WAFv2 WebACL ARNs", members.iter().map(|member| member.text("wafv2AclArn", "wafv2-acl-arn")))?
            .map(or_none),
    };
    let ids = members.iter().map(|member| {
        member.annotations.text("waf-acl-id").or(member.annotations.text("web-acl-id")).filter(|id| !id.is_empty())
    });
    let classic_web_acl = agreed("WAFClassic WebACL IDs", ids)?.map(or_none);
    let shield = agreed_on("enable shield advanced protection", members, |member| {
        member.annotations.flag("shield-advanced-protection")
    })?;
    if controller.settings.has(Behaviour::LeavesProtectionAloneUnlessAsked) {
        return Ok(Protection { web_acl, classic_web_acl, shield });
    }
    Ok(Protection {
        web_acl: Some(web_acl.unwrap_or_default()),
        classic_web_acl: Some(classic_web_acl.unwrap_or_default()),
        shield: Some(shield.unwrap_or_default()),
    })
}

fn or_none(acl: &str) -> String {
    if acl == "none" { String::new() } else { acl.into() }
}

async fn web_acl_named(controller: &Controller, name: &str) -> Outcome<String> {
    let found = if controller.settings.has(Behaviour::ListsWebAcls) {
        controller.aws.wafv2.list_web_acls(ListWebACLs {}).await.map(|mut all| all.remove(name))
    } else {
        controller.aws.wafv2.get_web_acl(GetWebACL { name: name.into() }).await.map(Some)
    };
    match found {
        Ok(Some(arn)) => Ok(arn),
        // The real controller hides a denial behind these words too.
        Ok(None) | Err(PortError::Refused(_)) => invalid!("couldn't find WAFv2 WebACL with name: {name}"),
        Err(error) => Err(error.into()),
    }
}
