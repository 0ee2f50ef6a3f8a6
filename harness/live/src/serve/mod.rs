//! An AWS endpoint that enforces a policy in front of an emulator.
