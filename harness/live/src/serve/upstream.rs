//! Passing a call on to the emulator.

use bytes::Bytes;
use http::request::Parts;
use http::{Request, Response};

use super::decode::Decoded;

/// Emulators choose the account by the access key and by headers of their own. Neither is passed on, so the call lands
/// in the account in which it was judged, and a client's real credentials go no further.
pub(super) fn request(
    url: &str,
    account: &str,
    head: &Parts,
    call: &Decoded,
    body: Bytes,
) -> http::Result<Request<Bytes>> {
    let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let credential = format!("{account}/20000101/{}/{}/aws4_request", call.region, call.signing_name);
    let mut request = Request::builder()
        .method(&head.method)
        .uri(format!("{url}/{query}"))
        .header("authorization", format!("AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders=host, Signature=0"));
    for name in ["content-type", "x-amz-target", "x-amz-date", "user-agent"] {
        if let Some(value) = head.headers.get(name) {
            request = request.header(name, value);
        }
    }
    request.body(body)
}

/// The emulator's answer, for another connection than the one that it came over.
pub(super) fn answer(mut answer: Response<Bytes>) -> Response<Bytes> {
    for name in ["connection", "transfer-encoding", "content-length"] {
        answer.headers_mut().remove(name);
    }
    *answer.version_mut() = http::Version::HTTP_11;
    answer
}
