//! Which release each version of the controller's chart holds, from the `values.yaml` of each in `aws/eks-charts`.

use seatrial_provision::controller::Release;

/// For each N, the last chart 1.N.P. It holds the release 2.N.P, unless it is among the exceptions.
const LAST_PATCHES: [u32; 18] = [9, 8, 7, 3, 8, 5, 2, 2, 4, 2, 1, 0, 0, 4, 1, 0, 0, 1];
/// N, the chart's P, and the release's.
const EXCEPTIONS: &[(u32, u32, u32)] = &[
    (0, 1, 0),
    (0, 2, 0),
    (0, 3, 0),
    (0, 4, 0),
    (0, 5, 0),
    (0, 6, 0),
    (0, 7, 1),
    (0, 8, 1),
    (0, 9, 1),
    (1, 1, 0),
    (1, 2, 1),
    (1, 3, 1),
    (1, 4, 2),
    (1, 5, 3),
    (1, 6, 3),
    (1, 7, 3),
    (1, 8, 3),
    (2, 1, 0),
    (2, 2, 0),
    (2, 3, 1),
    (2, 5, 2),
    (2, 6, 3),
    (2, 7, 4),
    (3, 1, 0),
    (3, 2, 0),
    (3, 3, 1),
    (4, 3, 2),
    (4, 4, 3),
    (4, 5, 4),
    (4, 6, 5),
    (4, 7, 6),
    (4, 8, 7),
    (5, 2, 1),
    (5, 3, 2),
    (5, 4, 3),
    (5, 5, 4),
    (8, 4, 3),
];

/// `None` for a range, and for a version that was never published. From 3.0.0 on the two numbers are the same.
pub fn release_of_chart(version: &str) -> Option<Release> {
    let numbers = version.trim().trim_start_matches(['=', ' ', 'v']).split('.').map(|number| number.parse().ok());
    let release = match numbers.collect::<Option<Vec<u32>>>()?[..] {
        [1, minor, patch] if patch <= *LAST_PATCHES.get(usize::try_from(minor).ok()?)? => {
            let exception = EXCEPTIONS.iter().find(|row| (row.0, row.1) == (minor, patch));
            format!("2.{minor}.{}", exception.map_or(patch, |row| row.2))
        }
        [major, minor, patch] if major >= 3 => format!("{major}.{minor}.{patch}"),
        _ => return None,
    };
    release.parse().ok()
}
