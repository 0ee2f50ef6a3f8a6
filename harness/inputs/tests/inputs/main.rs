//! The readers, through the crate's public functions.
#![expect(clippy::unwrap_used, reason = "test helpers")]

mod documents;
mod folders;
mod manifests;

use seatrial_inputs::Inputs;
use seatrial_source::InputError;

const POLICY: &str = r#"{
  "Version": "2012-10-17",
  "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]
}
"#;

const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  namespace: shop\n";

fn read(name: &str, text: &str) -> Inputs {
    Inputs::from_texts([(name, text)]).unwrap()
}

fn refusal(name: &str, text: &str) -> InputError {
    Inputs::from_texts([(name, text)]).unwrap_err().remove(0)
}

fn object_names(inputs: &Inputs) -> Vec<String> {
    inputs.objects.iter().map(ToString::to_string).collect()
}
