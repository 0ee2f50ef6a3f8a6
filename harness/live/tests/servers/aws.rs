//! The AWS ports on the emulators.
