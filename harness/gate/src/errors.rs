//! Several results as one.

use seatrial_source::InputError;

/// Every value, or every error once.
pub(crate) fn all<T>(results: Vec<Result<T, Vec<InputError>>>) -> Result<Vec<T>, Vec<InputError>> {
    let (mut values, mut errors) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(found) => errors.extend(Vec::from_iter(found.into_iter().filter(|error| !errors.contains(error)))),
        }
    }
    if errors.is_empty() { Ok(values) } else { Err(errors) }
}
