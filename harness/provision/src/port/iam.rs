//! IAM and STS: where a role is kept, and how it is assumed. Policy documents are plain JSON text.

port! {
    /// Roles and their policies.
    Iam {
        fn create_role(CreateRole) -> Role;
        fn get_role(GetRole) -> Role;
        /// Gives the ARN.
        fn create_policy(CreatePolicy) -> String;
        fn attach_role_policy(AttachRolePolicy) -> ();
        /// The ARNs.
        fn list_attached_role_policies(ListAttachedRolePolicies) -> Vec<String>;
        /// The document of the default version.
        fn get_policy_version(GetPolicyVersion) -> String;
    }
}

port! {
    /// Sessions.
    Sts {
        /// Gives the ARN of the session.
        fn assume_role_with_web_identity(AssumeRoleWithWebIdentity) -> String;
        /// Gives the ARN of the session.
        fn assume_role(AssumeRole) -> String;
    }
}

shapes! {
    Role { arn: String, assume_role_policy_document: String, permissions_boundary: Option<String> }
    CreateRole { role_name: String, assume_role_policy_document: String, permissions_boundary: Option<String> }
    GetRole { role_name: String }
    CreatePolicy { policy_name: String, policy_document: String }
    AttachRolePolicy { role_name: String, policy_arn: String }
    ListAttachedRolePolicies { role_name: String }
    GetPolicyVersion { policy_arn: String }
    AssumeRoleWithWebIdentity { role_arn: String, role_session_name: String, web_identity_token: String }
    AssumeRole { role_arn: String, role_session_name: String }
}

/// The name in a role's ARN, without its path.
pub fn role_name(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}
