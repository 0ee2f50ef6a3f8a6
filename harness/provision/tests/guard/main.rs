//! The guard: what it asks IAM, what it answers, and how it reads the wire.

#[cfg(test)]
mod account;
#[cfg(test)]
mod checks;
#[cfg(test)]
mod context;
#[cfg(test)]
mod refusals;
#[cfg(test)]
mod wire;
