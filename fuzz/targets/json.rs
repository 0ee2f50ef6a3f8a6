//! The JSON reader must accept what `serde_json` accepts and nothing else, and give the same value.
#![no_main]

use seatrial_source::{File, parse_json};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let ours = parse_json(&File::new("input", text)).and_then(|tree| tree.to_json());
    match (ours, serde_json::from_str::<Value>(text)) {
        (Ok(ours), Ok(theirs)) => assert_eq!(ours, theirs),
        (Err(_), Err(_)) => {}
        // These are its own limits, not JSON's.
        (Ok(_), Err(error))
            if ["out of range", "recursion limit"].iter().any(|cause| error.to_string().contains(cause)) => {}
        (ours, theirs) => panic!("{ours:?} against {theirs:?}"),
    }
});
