//! seatrial's check, diff and gate: inputs in, findings out.
