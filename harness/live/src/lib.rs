//! seatrial's ports over real clients, and the servers behind them.
