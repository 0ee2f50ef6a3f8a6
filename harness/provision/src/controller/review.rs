//! The remarks that an object gets before any pass.

use serde_json::Value;

use super::object::Fields;
use super::remarks::{Remark, RemarkKind, judge, review_fields};
use super::vocabulary::{CLASS_PARAMS, INGRESS, SERVICE, SERVICE_GENERIC, Vocabulary};
use super::{Settings, foreign_lists, gateway};

/// The annotations and fields of an object that this release does not know, or that the model does not follow.
pub fn review(settings: &Settings, object: &Value) -> Vec<Remark> {
    let mut remarks = gateway::review(settings, object);
    let vocabularies: &[&Vocabulary] = match object["kind"].text() {
        "Ingress" => &[&INGRESS],
        "Service" => &[&SERVICE, &SERVICE_GENERIC, &INGRESS],
        "IngressClassParams" => return review_fields(settings, object, "spec", &CLASS_PARAMS),
        "TargetGroupBinding" if !object["spec"]["iamRoleArnToAssume"].text().is_empty() => {
            let message = "`iamRoleArnToAssume` is not modelled: the target group is reached under another role";
            return vec![Remark::new(RemarkKind::Unmodelled, object, &["spec", "iamRoleArnToAssume"], message)];
        }
        _ => &[],
    };
    for (key, value) in object["metadata"]["annotations"].as_object().into_iter().flatten() {
        let found = judge(settings, vocabularies, key, value).or_else(|| {
            let (why, is_the_list) = foreign_lists::ignored(object, key, value)?;
            Some((if is_the_list { RemarkKind::IgnoredAllowList } else { RemarkKind::IgnoredSetting }, why))
        });
        remarks.extend(found.map(|(kind, message)| Remark::on_annotation(kind, object, key, message)));
    }
    remarks
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::RemarkKind::{IgnoredAllowList, IgnoredSetting, Unmodelled};
    use super::*;

    #[rstest]
    #[case("2.13.4", "alb.ingress.kubernetes.io/scheme", None)]
    #[case("2.13.4", "nginx.ingress.kubernetes.io/ssl-redirect", None)]
    #[case("2.13.4", "kubernetes.io/ingress.class", None)]
    #[case("2.1.3", "alb.ingress.kubernetes.io/ssl-redirect", Some((IgnoredSetting, "came with 2.2.0")))]
    #[case("2.13.4", "alb.ingress.kubernetes.io/inbound-cidr", Some((IgnoredAllowList, "/inbound-cidrs`?")))]
    #[case("2.7.2", "alb.ingress.kubernetes.io/security-group-prefix-lists", Some((IgnoredAllowList, "came with")))]
    #[case("2.13.4", "alb.ingress.kubernetes.io/whitelist-source-range", Some((IgnoredAllowList, "every modelled")))]
    #[case("2.13.4", "alb.ingres.kubernetes.io/scheme", Some((IgnoredSetting, "`alb.ingress.kubernetes.io/scheme`?")))]
    #[case("2.13.4", "alb.ingress.kubernetes.io/action.moved", Some((IgnoredSetting, "/actions.moved`?")))]
    #[case("2.13.4", "alb.ingress.kubernetes.io/turbo-mode", Some((IgnoredSetting, "every modelled release")))]
    #[case("4.0.0", "alb.ingress.kubernetes.io/turbo-mode", Some((Unmodelled, "may act on it")))]
    #[case("2.13.4", "alb.ingress.kubernetes.io/enable-frontend-nlb", Some((Unmodelled, "not modelled")))]
    fn reviews_annotations(#[case] release: &str, #[case] key: &str, #[case] expected: Option<(RemarkKind, &str)>) {
        let settings = Settings::new(release.parse().unwrap(), "demo", "vpc-1", &[]).unwrap();
        let remarks = review(&settings, &json!({"kind": "Ingress", "metadata": {"annotations": {key: "true"}}}));
        assert_eq!(remarks.first().map(|remark| remark.kind), expected.map(|(kind, _)| kind), "{remarks:?}");
        assert!(remarks.iter().zip(expected).all(|(remark, (_, part))| remark.message.contains(part)), "{remarks:?}");
    }
}
