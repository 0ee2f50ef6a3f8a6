//! Reads users' files into typed values that remember where they came from.
