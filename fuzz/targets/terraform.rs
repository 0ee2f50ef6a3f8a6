//! Any bytes, as Terraform source.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| seatrial_fuzz::read("main.tf", bytes));
