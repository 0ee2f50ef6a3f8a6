//! The user's own charts that nothing among the files is known to install, and the files that may be their values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::File;

use super::job::{Declaration, Job, Work};
use super::package::Package;
use super::release::Release;
use super::source::{Local, Source};
use super::templates::is_template;
use super::uses::Uses;
use crate::chart::Values;
use crate::fields::{string, text};
use crate::item::Item;
use crate::repository::Repository;

/// The charts of one side, by the places of their folders.
#[derive(Default)]
pub(super) struct OwnCharts(BTreeMap<PathBuf, OwnChart>);

#[derive(Default)]
struct OwnChart {
    /// The places of the files of values beside its defaults.
    variants: Vec<PathBuf>,
    /// The charts that its templates may install.
    names: BTreeSet<PathBuf>,
}

impl OwnCharts {
    pub(super) fn of<'a>(repository: &Repository, local: &'a Local<'a>) -> Self {
        let places = || repository.files.iter().map(|file| &file.place);
        let folders =
            BTreeSet::from_iter(places().filter(|it| it.ends_with("Chart.yaml")).filter_map(|it| it.parent()));
        let is_vendored = |folder: &Path| {
            folder
                .parent()
                .is_some_and(|up| up.ends_with("charts") && up.parent().is_some_and(|it| folders.contains(it)))
        };
        let mut charts = BTreeMap::from_iter(
            folders.iter().filter(|it| !is_vendored(it)).map(|it| (it.to_path_buf(), OwnChart::default())),
        );
        for file in &repository.files {
            let home = file.place.ancestors().skip(1).find(|folder| folders.contains(folder));
            let within = home.and_then(|home| file.place.strip_prefix(home).ok());
            let installs = within.filter(|it| is_template(it)).and_then(|_| {
                let text =
                    Source::Local(local).text(&seatrial_source::fold(&local.options.base.join(&file.place))).ok()?;
                ["argoproj.io/", "fluxcd.io/"].iter().any(|group| text.text().contains(group)).then_some(text)
            });
            let is_named = |folder: &&&Path, text: &File| {
                let name = folder.file_name().map(|name| format!("/{}", name.display()));
                Some(**folder) != home && name.is_some_and(|name| text.text().contains(&name))
            };
            let named = installs.iter().flat_map(|text| folders.iter().filter(move |folder| is_named(folder, text)));
            let named = Vec::from_iter(named.map(|folder| folder.to_path_buf()));
            if let Some(chart) = file.values_of.as_deref().or(home).and_then(|home| charts.get_mut(home)) {
                chart.names.extend(named);
                chart
                    .variants
                    .extend((file.values_of.is_some() || within.is_some_and(is_variant)).then(|| file.place.clone()));
            }
        }
        Self(charts)
    }

    /// Whether a file is a template of one, which is applied only through that.
    pub(super) fn holds(&self, place: &Path) -> bool {
        place.ancestors().skip(1).any(|home| self.0.contains_key(home) && place.starts_with(home.join("templates")))
    }

    /// Whether a template of another chart may install it, with values that no render here has seen.
    pub(super) fn is_named(&self, folder: &Path) -> bool {
        self.0.values().any(|chart| chart.names.contains(folder))
    }

    /// Takes those that no other which is left may install. `claimed` are the files that some job uses.
    pub(super) fn next(&self, claimed: &BTreeSet<PathBuf>) -> Vec<&Path> {
        let left = Vec::from_iter(self.0.iter().filter(|(folder, _)| !claimed.contains(&folder.join("Chart.yaml"))));
        let is_first = |folder: &&Path| left.iter().all(|(_, other)| !other.names.contains(*folder));
        let all = Vec::from_iter(left.iter().map(|(folder, _)| folder.as_path()));
        Some(Vec::from_iter(all.iter().copied().filter(is_first))).filter(|first| !first.is_empty()).unwrap_or(all)
    }

    /// One for each file of values, or else one for its defaults.
    pub(super) fn jobs<'a>(&self, home: &Path, local: &'a Local<'a>, claimed: &BTreeSet<PathBuf>) -> Vec<Job> {
        let Some(chart) = self.0.get(home) else { return Vec::new() };
        let (source, file) = (Source::Local(local), home.join("Chart.yaml"));
        let (folder, mut uses) = (local.folder(&file), Uses::default());
        uses.files.insert(file.clone());
        let package = Package::of_folder(&source, &folder, &mut uses);
        let documents = source.documents(&folder.join("Chart.yaml")).ok();
        let metadata = documents.as_ref().and_then(|documents| documents.first());
        // Helm installs no library, but those that depend on it use its files.
        if metadata.is_some_and(|it| text(it, "type") == Some("library")) {
            return Vec::new();
        }
        let span =
            metadata.map_or_else(|| File::secret(file.display().to_string(), "").span(0..0), |it| it.span.clone());
        let name = string(metadata.and_then(|it| text(it, "name")).unwrap_or("release-name").to_lowercase(), &span);
        let variants = Vec::from_iter(chart.variants.iter().filter(|place| !claimed.contains(*place)).map(Some));
        let job = |variant: Option<&PathBuf>| {
            let mut uses = uses.clone();
            uses.files.extend(variant.cloned());
            let layers =
                variant.map(|place| source.secret_documents(&seatrial_source::fold(&local.options.base.join(place))));
            let work = package.clone().and_then(|package| {
                let values = layers.transpose()?.and_then(|mut all| all.pop()).map(Values::of).unwrap_or_default();
                let (home, name, span) = (Some(home.to_owned()), name.clone(), span.first_line());
                let release =
                    Release { package, home, values, name, namespace: None, post_renderers: Vec::new(), span };
                Ok(Work::Release(release.into()))
            });
            let place = variant.unwrap_or(&file).as_path().into();
            let item = Arc::new(Item { place, ..Item::marker(Item::CHART, "", &span, None) });
            Job {
                is_standalone: true,
                ..Job::new(
                    &Declaration { item, variable_file: None, chain: Vec::new(), is_of_terraform: false },
                    work,
                    uses,
                )
            }
        };
        if variants.is_empty() { vec![job(None)] } else { variants.into_iter().map(job).collect() }
    }
}

/// Such as `values-prod.yaml`, `prod.values.yaml` and `values/prod.yaml`.
pub(super) fn is_variant(within: &Path) -> bool {
    let name = within.to_string_lossy();
    let is_aside = ["ci", "charts", "templates", "tests"].iter().any(|folder| within.starts_with(folder));
    name.contains("values") && name != "values.yaml" && (name.ends_with(".yaml") || name.ends_with(".yml")) && !is_aside
}
