//! One release of a chart, from its declaration to its objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, Node, Span, fold};

use super::merge::merge;
use super::output::{self, Output};
use super::package::Package;
use super::places::{self, Given};
use super::source::{Local, Outcome, Source, digest_of_tree, refusal};
use super::stand_ins::{Filling, StandIns};
use super::templates::Templates;
use super::uses::Uses;
use crate::chart::{Chart, Location, Values};
use crate::digests::digest_of_all;
use crate::downloads::{ChartAddress, Tree, Unavailable};
use crate::fields::{leaves, map, set, string, text_digest};
use crate::item::Item;
use crate::renderer::Template;

/// The shortest value that is kept out of Helm's messages.
const SECRET_LETTERS: usize = 4;

#[derive(Clone)]
pub(super) struct Release {
    pub(super) package: Package,
    /// The place of its folder, if the chart is the user's.
    pub(super) home: Option<PathBuf>,
    pub(super) values: Values,
    pub(super) name: Node,
    /// `None` leaves it to whoever applies the objects.
    pub(super) namespace: Option<Node>,
    /// Each is the `kustomize` of one of Flux's `postRenderers`.
    pub(super) post_renderers: Vec<Node>,
    /// Where the objects of a downloaded chart are shown.
    pub(super) span: Span,
}

/// What Helm printed under each filling, with a hole for each unknown string.
pub(super) struct Printed {
    pub(super) texts: Vec<String>,
    files: Arc<Tree>,
    stand_ins: StandIns,
}

impl Release {
    pub(super) fn of<'a>(chart: &Chart, local: &'a Local<'a>, uses: &mut Uses) -> Outcome<Self> {
        let is_source = |item: &&&Item| item.kind.ends_with(".source.toolkit.fluxcd.io");
        uses.sources.extend(chart.sources.iter().filter(is_source).map(|item| item.id()));
        let (own, folder) = (Source::Local(local), local.folder(&chart.item.place));
        let is_terraform = chart.item.kind == "helm_release";
        let located = match &chart.location {
            Location::Unknown(why) => return Err(refusal(why)),
            // The provider embeds Helm 3, which takes a folder of the chart's name before its repository.
            Location::Remote(ChartAddress::Indexed { name, .. })
                if is_terraform && own.is_file(&fold(&folder.join(name).join("Chart.yaml"))) =>
            {
                Ok((own, fold(&folder.join(name))))
            }
            Location::Remote(address) => Err(address),
            Location::Beside(_) if is_terraform && !chart.item.place.ends_with("*.tf") => {
                return Err(refusal("a plan does not hold the files of a local chart"));
            }
            Location::Beside(path) => Ok((own, fold(&folder.join(path)))),
            Location::InRepository(git, path) => {
                let located = local.locate(git, path, &chart.item.place)?;
                uses.may_move |= !located.is_pinned;
                uses.rest.extend(located.source.place(&located.path).map(|_| git.digest));
                Ok((located.source, located.path))
            }
        };
        let (package, home) = match located {
            Ok((source, folder)) => (Package::of_folder(&source, &folder, uses)?, source.place(&folder)),
            Err(address) => (Package::remote(address.clone()), None),
        };
        let patches = chart.post_renderers.iter().map(|it| set(it, "kustomize").cloned().filter(|_| !is_terraform));
        let span = chart.version.as_ref().map_or(&chart.item.span, |version| &version.span).first_line();
        Ok(Self {
            package,
            home,
            values: chart.values.clone(),
            name: chart.release.clone().unwrap_or_else(|| string("release-name", &span)),
            namespace: chart.namespace.clone(),
            post_renderers: Option::from_iter(patches).ok_or_else(|| refusal("its post-renderer is a program"))?,
            span,
        })
    }

    /// Equal digests give equal objects. Nothing is downloaded for it.
    pub(super) fn digest(&self) -> Option<Digest> {
        let values = match self.values.merged() {
            Ok(merged) => merged.map_or(Some(Digest::of([""])), |it| it.digest()),
            Err(_) => Option::<Vec<_>>::from_iter(self.values.layers().iter().map(Node::digest)).map(Digest::of),
        };
        let addresses = Digest::of(self.package.addresses().map(|address| format!("{address:?}")));
        let nodes = [&self.name].into_iter().chain(&self.namespace).chain(&self.post_renderers).map(Node::digest);
        let all = nodes.chain([values, Some(addresses), Some(digest_of_tree(&self.package.files))]);
        Option::<Vec<_>>::from_iter(all).map(Digest::of)
    }

    pub(super) fn print(&self, local: &Local, uses: &mut Uses) -> Outcome<Printed> {
        let files = self.package.complete(local, uses)?;
        let (renderer, templates) = (local.renderer()?, Templates::new(&files));
        let merged = self.values.merged().map_err(|open| {
            let why = open.as_unknown().map_or("an earlier layer is not", |unknown| &unknown.reason);
            refusal(format!("its values are not all known: {why}"))
        })?;
        let (mut values, mut stand_ins) = (merged.unwrap_or_else(|| map([], &self.span)), StandIns::default());
        stand_ins.take(&mut values, Some(&[]), &templates)?;
        let release = stand_ins.name(&self.name).unwrap_or_default();
        let namespace = self.namespace.as_ref().and_then(|it| stand_ins.name(it)).unwrap_or_else(|| "default".into());

        // Whether the cluster serves an API that is not built in is one more unknown.
        let (everywhere, others) = templates.api_versions();
        let served = [&everywhere[..], &others].concat();
        let runs = stand_ins.fillings().map(|filling| (filling, &everywhere));
        let runs = runs.chain((!others.is_empty()).then_some((Filling::default(), &served)));
        let run = |(filling, api_versions): (Filling, &Vec<String>)| {
            let [release, namespace] = &[&release, &namespace].map(|name| stand_ins.words(name, filling));
            let values = &stand_ins.values(&values, filling)?;
            let printed = renderer.helm(&Template { chart: &files, release, namespace, values, api_versions });
            Ok(stand_ins.holes(&printed.map_err(|why| self.without_values(why))?, filling))
        };
        let texts = runs.map(run).collect::<Outcome<_>>()?;
        drop(templates);
        Ok(Printed { texts, files, stand_ins })
    }

    /// A chart may put any value into its error.
    fn without_values(&self, why: Unavailable) -> Unavailable {
        let given = self.values.layers().iter().flat_map(leaves).filter_map(|(_, leaf)| crate::fields::scalar(leaf));
        let mut given = Vec::from_iter(given.filter(|text| text.len() >= SECRET_LETTERS));
        given.sort_by_key(|text| std::cmp::Reverse(text.len()));
        let lines = given.iter().flat_map(|text| text.lines()).filter(|line| line.len() >= SECRET_LETTERS);
        Unavailable { cause: lines.fold(why.cause, |cause, line| cause.replace(line, "…")), ..why }
    }

    pub(super) fn objects(&self, printed: &Printed, local: &Local) -> Outcome<Output> {
        let mut given = Given::default();
        self.values.layers().iter().chain(&self.post_renderers).for_each(|layer| given.add(layer));
        let mut renders = Vec::new();
        for text in &printed.texts {
            let mut objects = output::parse(text)?;
            for (source, object) in &mut objects {
                let own = self.package.own.get(&PathBuf::from_iter(Path::new(source).iter().skip(1)));
                let template = own.and_then(|path| Source::Local(local).text(path).ok());
                // A template may hold a Secret as it is written.
                template.iter().for_each(|file| crate::conceal::documents(file, None));
                places::after_template(object, template.as_ref(), &given, &self.span);
                printed.stand_ins.reveal(object);
                self.namespace.iter().for_each(|namespace| output::default_namespace(object, namespace));
            }
            renders.push(objects);
        }
        let mut output = merge(renders, printed.stand_ins.digest());
        for (path, text) in Templates::new(&printed.files).looking_up_rbac() {
            let name = format!("{} of {}", path.display(), self.name.as_str().unwrap_or("a release"));
            let values = self.values.layers().iter().map(Node::digest);
            let digest = digest_of_all(values.chain([Some(text_digest(text))]));
            output.doubts.push(Item::marker(Item::CONDITIONAL, &name, &self.span, digest));
        }
        Ok(output)
    }
}
