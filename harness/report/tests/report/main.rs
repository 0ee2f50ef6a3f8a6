//! Results in every format.

mod forms;
mod hostile;
mod rules;
