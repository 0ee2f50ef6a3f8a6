//! Errors, in each service's own wire format.

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode};
use seatrial_provision::port::PortError;
use serde_json::json;

use super::decode::Protocol;

/// Why a call was not answered by the emulator.
pub(super) struct Fault {
    status: u16,
    code: String,
    pub(super) message: String,
}

impl Fault {
    /// Its code is none of AWS's for a denial, so that nobody mends a policy for it, and none that a client retries.
    pub(super) fn unjudged(why: String) -> Self {
        Self { status: 400, code: "UnsupportedOperation".into(), message: format!("seatrial: {why}") }
    }

    pub(super) fn answer(&self, protocol: Protocol) -> Response<Bytes> {
        let hex = crate::random_hex::<16>();
        let id = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
        let error = format!("<Code>{}</Code><Message>{}</Message>", escaped(&self.code), escaped(&self.message));
        let (kind, body) = match protocol {
            Protocol::Query(namespace) => (
                "text/xml",
                format!(
                    "<ErrorResponse xmlns=\"{namespace}\"><Error><Type>Sender</Type>{error}</Error>\
                     <RequestId>{id}</RequestId></ErrorResponse>"
                ),
            ),
            Protocol::Ec2 => (
                "text/xml",
                format!("<Response><Errors><Error>{error}</Error></Errors><RequestID>{id}</RequestID></Response>"),
            ),
            Protocol::Json => {
                ("application/x-amz-json-1.1", json!({"__type": self.code, "Message": self.message}).to_string())
            }
        };
        let mut answer = Response::new(body.into());
        *answer.status_mut() = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_GATEWAY);
        answer.headers_mut().insert("content-type", HeaderValue::from_static(kind));
        if let Ok(id) = id.parse() {
            answer.headers_mut().insert("x-amzn-requestid", id);
        }
        answer
    }
}

impl From<PortError> for Fault {
    fn from(error: PortError) -> Self {
        match error {
            PortError::Refused(refusal) => {
                Self { status: refusal.status, code: refusal.code, message: refusal.message }
            }
            PortError::Unsupported(why) => Self::unjudged(why),
            PortError::Transport(why) => {
                Self { status: 502, code: "ServiceUnavailable".into(), message: format!("seatrial: {why}") }
            }
        }
    }
}

/// A message repeats names that the client chose. XML cannot hold control characters at all.
fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_a_message_stays_text() {
        let answer = Fault::unjudged("</Message>&\0".into()).answer(Protocol::Ec2);
        let document = roxmltree::Document::parse(std::str::from_utf8(answer.body()).unwrap()).unwrap();
        let message = document.descendants().find(|node| node.has_tag_name("Message")).unwrap();
        assert_eq!(message.text(), Some("seatrial: </Message>&\u{fffd}"));
    }
}
