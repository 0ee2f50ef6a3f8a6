//! AWS Certificate Manager.

use super::Pairs;

port! {
    /// Certificates.
    Acm {
        /// The ARNs.
        fn list_certificates(ListCertificates) -> Vec<String>;
        fn describe_certificate(DescribeCertificate) -> Certificate;
        fn list_tags_for_certificate(ListTagsForCertificate) -> Pairs;
        /// Gives the ARN of an issued certificate.
        fn import_certificate(ImportCertificate) -> String;
    }
}

shapes! {
    Certificate { arn: String, subject_alternative_names: Vec<String>, certificate_authority_arn: Option<String> }
    ListCertificates { certificate_statuses: Vec<String> }
    DescribeCertificate { certificate_arn: String }
    ListTagsForCertificate { certificate_arn: String }
    /// A live back end makes a self-signed certificate for the names.
    ImportCertificate {
        #[serde(skip)]
        subject_alternative_names: Vec<String>,
        tags: Pairs,
        /// The ARN that a manifest names. The embedded account takes it; a server chooses its own.
        #[serde(skip)]
        wanted_arn: Option<String>,
    }
}
