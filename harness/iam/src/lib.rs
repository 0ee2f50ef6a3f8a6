//! AWS IAM policies: grammar, evaluation and exact comparison.
