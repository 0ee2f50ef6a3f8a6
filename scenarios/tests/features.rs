//! Runs `features/`, on the back ends that `SEATRIAL_AWS` and `SEATRIAL_KUBERNETES` name.

fn main() -> std::process::ExitCode {
    seatrial_scenarios::cargo_test("features")
}
