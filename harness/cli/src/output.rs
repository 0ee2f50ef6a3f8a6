//! Results go to standard output and to report files; everything else goes to standard error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use seatrial_report::{Checkout, Format, Render, Report, Severity, Style};
use seatrial_source::InputError;
use serde_json::Value;

use crate::destination::{self, Paths};
use crate::exit::{Exit, Failure, Outcome};
use crate::progress;

/// The options of a command whose result is a report.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// The form of standard output
    #[arg(long, value_enum, default_value_t = FormatName::Text)]
    pub(crate) format: FormatName,
    /// Also write the report to a file, as in --report sarif=seatrial.sarif
    #[arg(long, value_name = "FORMAT=PATH", value_parser = report_file)]
    report: Vec<(FormatName, PathBuf)>,
    /// The least severity that fails [default: error]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    pub(crate) fail_on: Option<FailOn>,
    /// List all that was read, passed over and judged
    #[arg(long, short)]
    pub(crate) verbose: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FormatName {
    Text,
    Json,
    Junit,
    Sarif,
    Markdown,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum FailOn {
    Error,
    Warning,
}

/// The `--format` of a command whose result is not a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum TextOrJson {
    #[default]
    Text,
    Json,
}

impl From<FormatName> for Format {
    fn from(name: FormatName) -> Self {
        match name {
            FormatName::Text => Self::Text,
            FormatName::Json => Self::Json,
            FormatName::Junit => Self::Junit,
            FormatName::Sarif => Self::Sarif,
            FormatName::Markdown => Self::Markdown,
        }
    }
}

fn report_file(text: &str) -> Result<(FormatName, PathBuf), &'static str> {
    format_and_path(text, "the formats are text, json, junit, sarif and markdown")
}

/// Parses `FORMAT=PATH`, for clap. `formats` is the error for any other format.
pub(crate) fn format_and_path<F: ValueEnum>(text: &str, formats: &'static str) -> Result<(F, PathBuf), &'static str> {
    let (format, path) = text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or("expected FORMAT=PATH")?;
    Ok((F::from_str(format, true).map_err(|_| formats)?, path.into()))
}

impl OutputArgs {
    /// Prints a report, writes its other forms, and gives its verdict as the exit code.
    pub(crate) fn emit(&self, mut report: Report) -> Outcome {
        match self.fail_on {
            Some(FailOn::Warning) => report.fail_on = Severity::Warning,
            Some(FailOn::Error) => report.fail_on = Severity::Error,
            None => {}
        }
        self.write(&report)?;
        Ok(report.verdict().into())
    }

    /// Prints a result and writes its other forms.
    pub(crate) fn write(&self, result: &dyn Render) -> Result<(), Failure> {
        // Only now is it known which files the inputs name.
        Paths::given().admit_all()?;
        print(&render(result, self.format, Style { verbose: self.verbose, ..stdout_style() }))?;
        let plain = Style { colour: false, verbose: self.verbose };
        self.report.iter().try_for_each(|(format, path)| write_file(path, &render(result, *format, plain)))
    }
}

fn render(result: &dyn Render, format: FormatName, style: Style) -> String {
    if format != FormatName::Sarif {
        return result.render(format.into(), style);
    }
    let current = std::env::current_dir().unwrap_or_default();
    let root = current.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    result.sarif(&root.map(|root| Checkout { root, current }).unwrap_or_default())
}

/// Colour on a terminal only, and as `NO_COLOR` and `CLICOLOR_FORCE` say.
pub(crate) fn stdout_style() -> Style {
    Style { colour: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never, verbose: false }
}

/// Writes to standard output. A reader that has gone away, as `head` does, changes no exit code.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    progress::stop();
    let mut out = io::stdout().lock();
    written(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// The outcome of writing to standard output, for a command that streams.
pub(crate) fn written(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(InputError::new(format!("cannot write to standard output: {error}")).into())
        }
        _ => Ok(()),
    }
}

/// Prints one JSON object, with `"version": 1` before its fields.
pub(crate) fn print_json(object: Value) -> Result<(), Failure> {
    print(&seatrial_report::versioned_json(object))
}

/// Writes a line to standard error.
pub(crate) fn say(line: &str) {
    progress::stop();
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", seatrial_report::harmless(line));
}

pub(crate) fn print_errors(errors: &[InputError]) {
    progress::stop();
    let colour = anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
    let _ = io::stderr().write_all(seatrial_report::errors_text(errors, Style { colour, verbose: false }).as_bytes());
}

/// Writes a file as [`destination::write`] does.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<(), Failure> {
    Ok(destination::write(path, text)?)
}

impl Failure {
    /// Says why on standard error.
    pub(crate) fn explain(self) -> Exit {
        match self {
            Self::Input(errors) => {
                print_errors(&errors);
                Exit::BadInput
            }
            Self::Backend(message) => {
                // The later lines are the server's own last words.
                let (first, rest) = message.split_once('\n').unwrap_or((&message, ""));
                print_errors(&[InputError::new(first)]);
                rest.lines().for_each(|line| say(&format!("  {line}")));
                Exit::Backend
            }
        }
    }
}
