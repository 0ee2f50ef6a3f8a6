//! Any bytes, as a file whose name says nothing: decoding, YAML, every form, and the policy grammar.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| seatrial_fuzz::read("input", bytes));
