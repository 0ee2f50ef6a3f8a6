//! WAF, WAF Classic and Shield: what protects a load balancer.

use std::collections::BTreeMap;

port! {
    /// Web ACLs, named by ARN.
    Wafv2 {
        /// The ARN of the associated web ACL.
        fn get_web_acl_for_resource(GetWebACLForResource) -> Option<String>;
        fn associate_web_acl(AssociateWebACL) -> ();
        fn disassociate_web_acl(DisassociateWebACL) -> ();
        /// The ARN for each name.
        fn list_web_acls(ListWebACLs) -> BTreeMap<String, String>;
        /// The ARN.
        fn get_web_acl(GetWebACL) -> String;
        /// Gives the ARN.
        fn create_web_acl(CreateWebACL) -> String;
    }
}

port! {
    /// Classic web ACLs, named by id.
    WafRegional {
        /// The id of the associated web ACL.
        fn get_web_acl_for_resource(GetWebACLForResource) -> Option<String>;
        fn associate_web_acl(AssociateWebACL) -> ();
        fn disassociate_web_acl(DisassociateWebACL) -> ();
    }
}

port! {
    /// Shield Advanced.
    Shield {
        /// Whether the subscription is active.
        fn get_subscription_state(GetSubscriptionState) -> bool;
        fn create_subscription(CreateSubscription) -> ();
        fn describe_protection(DescribeProtection) -> Option<Protection>;
        fn create_protection(CreateProtection) -> ();
        fn delete_protection(DeleteProtection) -> ();
    }
}

shapes! {
    GetWebACLForResource { resource_arn: String }
    /// WAF takes the ARN, and WAF Classic the id.
    AssociateWebACL {
        resource_arn: String,
        #[serde(rename = "WebACLArn")]
        web_acl_arn: Option<String>,
        #[serde(rename = "WebACLId")]
        web_acl_id: Option<String>,
    }
    DisassociateWebACL { resource_arn: String }
    ListWebACLs {}
    GetWebACL { name: String }
    CreateWebACL {
        name: String,
        /// The ARN that a manifest names. The embedded account takes it; a server chooses its own.
        #[serde(skip)]
        wanted_arn: Option<String>,
    }

    Protection { id: String, name: String }
    GetSubscriptionState {}
    CreateSubscription {}
    DescribeProtection { resource_arn: String }
    CreateProtection { name: String, resource_arn: String }
    DeleteProtection { protection_id: String }
}
