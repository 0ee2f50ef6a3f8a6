//! The lines of a `.sourceignore`, as Flux reads them. Unlike in git, `!` can bring back a file of an ignored folder.

use std::path::Path;

pub(super) const SOURCEIGNORE: &str = ".sourceignore";

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Pattern {
    pub(super) is_negated: bool,
    is_for_folders: bool,
    /// One step fits a name at any depth. Several start at the folder of the pattern.
    steps: Vec<String>,
}

pub(super) fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Pattern> {
    let pattern = |line: &str| {
        let rest = line.strip_prefix('!').unwrap_or(line);
        let rest = if rest.ends_with("\\ ") { rest } else { rest.trim_end_matches(' ') };
        let steps = rest.strip_suffix('/').unwrap_or(rest).split('/').map(str::to_owned).collect();
        Pattern { is_negated: line.starts_with('!'), is_for_folders: rest.ends_with('/'), steps }
    };
    lines.filter(|line| !line.starts_with('#') && !line.trim().is_empty()).map(pattern).collect()
}

/// Whether the last pattern that fits a file leaves it out. `file` starts at the folder of the patterns.
pub(super) fn leave_out(patterns: &[Pattern], file: &Path) -> Option<bool> {
    patterns.iter().rfind(|pattern| pattern.fits(file)).map(|pattern| !pattern.is_negated)
}

impl Pattern {
    /// Whether it names a file, or a folder above that.
    pub(super) fn fits(&self, file: &Path) -> bool {
        let mut names = file.iter().map(|name| name.to_string_lossy());
        let is_found = match &self.steps[..] {
            [only] => names.any(|name| glob(only, &name)),
            steps => {
                let is_name = |step: &str| !["", "**"].contains(&step);
                let before = std::iter::once("").chain(steps.iter().map(String::as_str));
                let mut wanted = before.zip(steps).filter(|(_, step)| is_name(step)).peekable();
                // After `**`, Flux takes the first name that fits and tries no later one.
                wanted.peek().is_some()
                    && wanted.all(|(before, step)| {
                        let reach = if before == "**" { usize::MAX } else { 1 };
                        !step.contains("**") && names.by_ref().take(reach).any(|name| glob(step, &name))
                    })
            }
        };
        is_found && (!self.is_for_folders || names.next().is_some())
    }
}

/// Go's patterns for one name. They have no braces, and negate a class only with `^`. A malformed one fits nothing.
fn glob(pattern: &str, name: &str) -> bool {
    let (mut rest, mut left, mut star) = (pattern, name.chars(), None);
    loop {
        if let Some(after) = rest.strip_prefix('*') {
            (rest, star) = (after, Some((after, left.clone())));
            continue;
        }
        let Some(letter) = left.next() else { return rest.is_empty() };
        if let Some(after) = take(rest, letter) {
            rest = after;
            continue;
        }
        let Some((after, from)) = &mut star else { return false };
        from.next();
        (rest, left) = (after, from.clone());
    }
}

/// The rest of a pattern whose start fits a letter.
fn take(pattern: &str, letter: char) -> Option<&str> {
    fn literal(text: &str) -> Option<(char, &str)> {
        let mut letters = text.strip_prefix('\\').unwrap_or(text).chars();
        Some((letters.next()?, letters.as_str()))
    }
    let Some(class) = pattern.strip_prefix('[') else {
        return pattern.strip_prefix('?').or_else(|| literal(pattern).filter(|it| it.0 == letter).map(|it| it.1));
    };
    let bound = |text| literal(text).filter(|_| !text.starts_with(['-', ']']));
    let (mut rest, mut is_in) = (class.strip_prefix('^').unwrap_or(class), false);
    loop {
        let (low, after) = bound(rest)?;
        let (high, after) = after.strip_prefix('-').map_or(Some((low, after)), bound)?;
        (rest, is_in) = (after, is_in || (low..=high).contains(&letter));
        if let Some(after) = rest.strip_prefix(']') {
            return (is_in != class.starts_with('^')).then_some(after);
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a.yaml", "x/y/a.yaml", true)]
    #[case("a.yaml  \r\n", "a.yaml", true)]
    #[case("# a.yaml\n\n", "# a.yaml", false)]
    #[case("/a.yaml", "x/a.yaml", false)]
    #[case("y/a.yaml", "x/y/a.yaml", false)]
    #[case("y", "x/y/a.yaml", true)]
    #[case("y/", "x/y/a.yaml", true)]
    #[case("y/", "x/y", false)]
    #[case("x/*.yaml", "x/y/a.yaml", false)]
    #[case("x/**", "x/y/a.yaml", true)]
    #[case("x/**/a.yaml", "x/a.yaml", true)]
    #[case("**/y/a.yaml", "x/y/a.yaml", true)]
    #[case("**/y/a.yaml", "y/y/a.yaml", false)]
    #[case("x/**.yaml", "x/a.yaml", false)]
    #[case("/**", "a.yaml", false)]
    #[case("/*\n!/x/", "x/y/a.yaml", false)]
    #[case("/*\n!/x/", "y/a.yaml", true)]
    #[case("x/\n!a.yaml", "x/a.yaml", false)]
    #[case("!a.yaml\nx/", "x/a.yaml", true)]
    #[case("*a*b.y?ml", "aabäb.yaml", true)]
    #[case("*.{yaml,yml}", "a.yaml", false)]
    #[case("[a-c].yaml", "b.yaml", true)]
    #[case("[^a].yaml", "b.yaml", true)]
    #[case("[!a].yaml", "b.yaml", false)]
    #[case("[a.yaml", "[a.yaml", false)]
    #[case("\\*.yaml", "a.yaml", false)]
    #[case("\\!a.yaml", "!a.yaml", true)]
    fn a_file_is_left_out(#[case] text: &str, #[case] file: &str, #[case] expected: bool) {
        assert_eq!(leave_out(&parse(text.lines()), Path::new(file)).unwrap_or_default(), expected);
    }
}
