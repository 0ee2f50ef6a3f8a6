//! Turns each call into the IAM requests that AWS would check, and judges them.
