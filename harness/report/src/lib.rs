//! seatrial's findings, verdicts and run results, in every format.
