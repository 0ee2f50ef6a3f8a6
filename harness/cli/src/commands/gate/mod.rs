//! `seatrial gate`.

mod shared;
pub(super) mod untouched;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use seatrial_gate::{Root, Side};
use seatrial_inputs::Snapshot;
use seatrial_report::{Finding, Severity};
use seatrial_resolve::{Revision, WorkTree, staged_base};

use self::untouched::Tree;
use crate::check_args::{CONFIG, CheckArgs, Project, config_places};
use crate::exit::{Failure, Outcome};
use crate::load::{account_for, read_given};
use crate::output::OutputArgs;

const EXAMPLES: &str = "\
Examples:
  seatrial gate --base origin/main
  seatrial gate old.plan.json new.plan.json --controller lbc@2.13.4 --with k8s/
  seatrial gate policy.json policy.json --from-controller lbc@2.8.2 --controller lbc@2.9.2
  seatrial gate --base origin/main --report markdown=summary.md --report sarif=seatrial.sarif";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "seatrial gate [OPTIONS] OLD NEW\n       \
    seatrial gate [OPTIONS] PLAN\n       seatrial gate [OPTIONS] --base GITREF [PATH]...")]
pub(crate) struct Args {
    /// OLD and NEW; or one Terraform plan; or, with --base, what to compare [default: this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the work tree with a git revision
    #[arg(long, value_name = "GITREF")]
    base: Option<String>,
    /// With --base, judge the index in place of the work tree
    #[arg(long, requires = "base")]
    staged: bool,
    /// Let waivers count that the change itself adds or widens
    #[arg(long)]
    accept_new_waivers: bool,
    /// Files that both sides share, such as the workloads
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    /// The release before the bump [default: OLD's Deployment, else the new release]
    #[arg(long, value_name = "NAME@VERSION")]
    from_controller: Option<String>,
    /// Only warn when this Helm chart changes and its manifests were not read; repeatable, or * for any
    #[arg(long, value_name = "NAME")]
    allow_unread_chart: Vec<String>,
    #[command(flatten)]
    check: CheckArgs,
    #[command(flatten)]
    output: OutputArgs,
}

/// Both sides, each with its own `seatrial.toml`.
struct Bump {
    old: (Side, Project),
    new: (Side, Project),
    untouched: Vec<PathBuf>,
    findings: Vec<Finding>,
}

pub(crate) fn run(args: Args) -> Outcome {
    let Bump { old: (mut old, before), new: (mut new, after), untouched, mut findings } =
        match (&args.base, &args.paths[..]) {
            (Some(base), _) if args.staged => against_revision(&args, &Revision::open(&staged_base(base)?)?)?,
            (Some(base), _) => against_revision(&args, &Revision::open(base)?)?,
            (None, [plan]) => between(&args, plan, None)?,
            (None, [old, new]) => between(&args, old, Some(new))?,
            (None, _) => {
                return Err(Failure::usage(
                    "`gate` needs two sides",
                    "give OLD and NEW, one Terraform plan, or `--base GITREF`",
                ));
            }
        };
    (old.untouched, new.untouched) = (untouched.clone(), untouched);
    let (was, is) = (&before.config.settings, &after.config.settings);
    if let Some(shared) = read_given(&args.check.or(&after)?.controller.reader(), &after.or(&args.with, &is.with)?)? {
        shared::add(shared, [&mut old, &mut new]);
    }
    // A release that both sides share is the new one, and must not hide the one in OLD's Deployment.
    let named_before = was.controller.clone().filter(|name| Some(name) != new.options.controller.controller.as_ref());
    old.options.controller.controller = args.from_controller.clone().or(named_before);
    (old.waivers, new.waivers) = (before.config.waivers.clone(), after.config.waivers.clone());
    new.unread_charts.clone_from(&args.allow_unread_chart);
    findings.extend(edited_options(&before, &after));

    let mut report = seatrial_gate::gate(&old, &new, SystemTime::now())?;
    report.findings.extend(findings);
    account_for(&mut report, &new.inputs, &new.options);
    report.context.extend(after.mention());
    if was.fail_on_warning || is.fail_on_warning {
        report.fail_on = Severity::Warning;
    }
    args.output.emit(report)
}

fn between(args: &Args, first: &Path, second: Option<&Path>) -> Result<Bump, Failure> {
    let folders = second.filter(|second| first.is_dir() && second.is_dir()).map(|second| [first, second]);
    let own = folders.map(|folders| folders.map(|folder| folder.join(CONFIG)));
    let own =
        own.filter(|own| args.check.config.is_none() && !args.check.no_config && own.iter().any(|path| path.exists()));
    let (before, after) = match own {
        Some(own) => {
            let [before, after] =
                own.map(|path| if path.exists() { Project::read(&path) } else { Ok(Project::default()) });
            (before?, after?)
        }
        None => args.check.project().map(|shared| (shared.clone(), shared))?,
    };
    let (was, is) = (args.check.or(&before)?, args.check.or(&after)?);
    let (mut old, mut new) = super::diff::sides([&was.controller.reader(), &is.controller.reader()], first, second)?;
    let findings =
        folders.map(|[from, to]| untouched::set_aside((&mut old, Tree::Folder(from)), (&mut new, Tree::Folder(to))));
    let [from, to] = super::diff::roots(first, second);
    let untouched = super::diff::untouched(&old, &mut new, first, second);
    let (old, new) = (Side::new(old, from, was.load()?), Side::new(new, to, is.load()?));
    Ok(Bump { old: (old, before), new: (new, after), untouched, findings: findings.unwrap_or_default() })
}

fn against_revision(args: &Args, revision: &Revision) -> Result<Bump, Failure> {
    let after = args.check.project()?;
    let before = match &args.check.config {
        Some(path) if !revision.is_inside(path) => after.clone(),
        Some(path) => project_at(revision, std::slice::from_ref(path)),
        None if args.check.no_config => Project::default(),
        None => project_at(revision, &config_places()),
    };
    let (was, is) = (args.check.or(&before)?, args.check.or(&after)?);

    // Both lists, so that a change cannot hide a file by taking it off its own.
    let listed = |project: &Project| {
        let paths = project.or(&args.paths, &project.config.settings.paths)?;
        Ok::<_, Failure>(if paths.is_empty() { vec![".".into()] } else { paths })
    };
    let mut paths = listed(&after)?;
    if let Some(path) = paths.iter().find(|path| !revision.is_inside(path)) {
        let message = format!("`{}` lies outside the repository, so it has no old side", path.display());
        return Err(Failure::usage(message, "give what both sides share with `--with`"));
    }
    paths.extend(listed(&before)?);
    paths.extend(
        was.controller.policy.iter().chain(&is.controller.policy).filter(|path| revision.is_inside(path)).cloned(),
    );
    let mut paths = Vec::from_iter(paths.into_iter().map(|path| revision.respell(path)));
    let reader = was.controller.reader();
    let mut old = reader.load_from(revision, &paths)?;
    // A file that the change deletes is no fault; one that neither side has is.
    let work_tree = if args.staged { WorkTree::staged()? } else { WorkTree::open()? };
    paths.retain(|path| work_tree.has(path) || !(revision.has(path) || args.staged && path.exists()));
    let (seen, unseen): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| work_tree.has(path));
    let mut new = is.controller.reader().load_from(&work_tree, &seen)?;
    new.extend(is.controller.reader().load(&unseen)?);
    let trees = [Tree::Git(revision), Tree::Folder(Path::new(""))];
    let findings = untouched::set_aside((&mut old, trees[0]), (&mut new, trees[1]));
    let untouched = untouched::terraform((&old, trees[0]), (&mut new, trees[1]));

    let at_revision = |paths: &[PathBuf]| {
        let (inside, outside): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| revision.is_inside(path));
        let mut inputs = read_given(&reader, &outside)?;
        if inside.iter().any(|path| revision.has(path)) {
            inputs.get_or_insert_default().extend(reader.load_from(revision, &inside)?);
        }
        Ok(inputs)
    };
    let old = Side::new(old, Root::Revision(revision.label().into()), was.load_with(&at_revision)?);
    let new = Side::new(new, Root::Path(PathBuf::new()), is.load()?);
    Ok(Bump { old: (old, before), new: (new, after), untouched, findings })
}

/// The first of these files that the revision has. One that it cannot use counts as absent, or nothing could mend it.
fn project_at(revision: &Revision, places: &[PathBuf]) -> Project {
    let found = places.iter().find_map(|path| Some((path, revision.read(path).ok()?)));
    let parse = |(path, bytes): (&PathBuf, _)| {
        Project::parse(path, &seatrial_inputs::decode(revision.name(path), bytes).ok()?).ok()
    };
    found.and_then(parse).unwrap_or_default()
}

/// A change that edits the options picks the terms on which it is judged. Moving the release is the bump itself.
fn edited_options(before: &Project, after: &Project) -> Option<Finding> {
    let mut was = before.config.settings.clone();
    was.controller.clone_from(&after.config.settings.controller);
    let span = after.config.span.as_ref().or(before.config.span.as_ref()).filter(|_| was != after.config.settings)?;
    Some(
        Finding::new("options-changed", Severity::Warning, format!("the change edits the options in `{CONFIG}`"))
            .at(span, ""),
    )
}
