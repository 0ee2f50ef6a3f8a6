//! When the cache answers, and when a server is asked. Only a download that is whole and checked is kept.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use seatrial_inputs::{Package, Tree, Unavailable};
use url::Url;

use super::cache::{Cache, Entry};
use super::failure::{Fetched, because, too_large, with_help};
use super::http::Http;
use super::options::FetchOptions;
use super::progress::Progress;
use super::routes::{Routes, without_login};
use crate::memo::Memo;

/// For one run, which holds all that it was given in memory.
const DOWNLOADS: usize = 2_000;
const HELD_BYTES: usize = 1 << 30;

pub(super) struct Stock {
    cache: Cache,
    /// `None` unless fetching is on, so that nothing else can connect.
    http: Option<Http>,
    entries: Memo<Fetched<Entry>>,
    lists: Memo<Fetched<Arc<[String]>>>,
    kept_lists: Memo<()>,
    progress: Progress,
    downloads: AtomicUsize,
    held_bytes: AtomicUsize,
    cache_fault: OnceLock<String>,
}

impl Stock {
    pub(super) fn new(FetchOptions { is_online, hosts, mirrors, cache, patience }: FetchOptions) -> Self {
        let http = is_online.then(|| Http::new(Routes { hosts, mirrors }, patience));
        let (entries, lists, kept_lists, progress, downloads, held_bytes, cache_fault) = Default::default();
        Self { cache: Cache(cache), http, entries, lists, kept_lists, progress, downloads, held_bytes, cache_fault }
    }

    pub(super) fn is_online(&self) -> bool {
        self.http.is_some()
    }

    pub(super) fn is_mirrored(&self, url: &Url) -> bool {
        self.http.as_ref().is_some_and(|http| http.routes.mirrored(url).is_some())
    }

    pub(super) fn cache_fault(&self) -> Option<&str> {
        self.cache_fault.get().map(String::as_str)
    }

    /// What is pinned is fetched once. Anything else is fetched in each run that may, and else is as it last was.
    pub(super) fn entry(&self, key: &str, download: impl FnOnce(&Http) -> Fetched<Entry>) -> Fetched<Entry> {
        self.entries.get(key, || {
            if self.held_bytes.load(Ordering::Relaxed) > HELD_BYTES {
                return Err(too_large("all that the files point at", HELD_BYTES as u64));
            }
            let entry = match self.cache.entry(key).filter(|(kept, _)| kept.is_pinned || !self.is_online()) {
                Some(entry) => entry,
                None => self.download(key, download).inspect(|entry| self.kept(self.cache.keep_entry(key, entry)))?,
            };
            self.held_bytes.fetch_add(entry.0.files.values().map(|file| file.len()).sum(), Ordering::Relaxed);
            Ok(entry)
        })
    }

    pub(super) fn package(&self, key: &str, download: impl FnOnce(&Http) -> Fetched<Package>) -> Fetched<Package> {
        Ok(self.entry(key, |http| Ok((download(http)?, PathBuf::new())))?.0)
    }

    /// What `take` makes of the versions that there are. Offline they are those of the last time, for every range
    /// alike, so that two ranges are never settled as of different days.
    pub(super) fn among<T>(
        &self,
        name: &str,
        list: impl FnOnce(&Http) -> Fetched<Vec<String>>,
        take: impl FnOnce(&[String]) -> Fetched<T>,
    ) -> Fetched<T> {
        let key = format!("versions of {name}");
        let versions = self.lists.get(&key, || match self.is_online() {
            true => self.download(&key, list).map(Arc::from),
            false => self.cache.list(&key).map(Arc::from).ok_or_else(not_cached),
        });
        let versions = versions?;
        if !self.is_online() {
            return take(&versions).map_err(|_| not_cached());
        }
        take(&versions).inspect(|_| self.kept_lists.get(&key, || self.kept(self.cache.keep_list(&key, &versions))))
    }

    fn download<T>(&self, key: &str, work: impl FnOnce(&Http) -> Fetched<T>) -> Fetched<T> {
        let http = self.http.as_ref().ok_or_else(not_cached)?;
        if self.downloads.fetch_add(1, Ordering::Relaxed) >= DOWNLOADS {
            return Err(because(format!("the files point at more than the limit of {DOWNLOADS} downloads")));
        }
        self.progress.during(&without_login(key), || work(http))
    }

    fn kept(&self, outcome: io::Result<()>) {
        if let Err(error) = outcome {
            self.cache_fault.get_or_init(|| format!("the cache cannot be written: {error}"));
        }
    }
}

fn not_cached() -> Unavailable {
    with_help("it is not in the cache", "run with `--fetch`")
}

pub(super) fn package(files: Tree, version: &str, is_pinned: bool) -> Package {
    Package { files: Arc::new(files), version: version.to_owned(), is_pinned }
}
