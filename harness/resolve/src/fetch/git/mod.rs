//! The files of a remote repository at one revision. They are read from git's objects, and never checked out.

mod scratch;

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use seatrial_inputs::{Package, Tree};
use url::Url;

use self::scratch::Scratch;
use super::failure::{Fetched, because, too_large, with_help};
use super::http::Http;
use super::pins::is_commit;
use super::routes::{self, shown};
use super::stock::{Stock, package};
use super::tree::{Builder, TREE_BYTES};

/// A URL, or `USER@HOST:PATH`.
pub(super) fn url(text: &str) -> Fetched<Url> {
    let short = text.split_once(':').filter(|(login, path)| login.contains('@') && !path.starts_with("//"));
    let url = match short {
        Some((login, path)) => routes::parse(&format!("ssh://{login}/{}", path.trim_start_matches('/'))),
        None => routes::parse(text),
    };
    let is_plain = |user: &str| !user.starts_with('-') && !user.contains('%');
    url.ok().filter(|url| url.has_host() && url.scheme() != "file" && is_plain(url.username())).ok_or_else(|| {
        with_help("its address is not that of a remote repository", "a local one is reached only through `--mirror`")
    })
}

impl Stock {
    pub(super) fn repository(&self, url: &Url, reference: Option<&str>) -> Fetched<Package> {
        let key = format!("repository {url} {}", reference.unwrap_or_default());
        self.package(&key, |http| download(http, url, reference))
    }
}

pub(super) fn download(http: &Http, url: &Url, reference: Option<&str>) -> Fetched<Package> {
    let is_plain = |name: &str| {
        !name.starts_with(['-', '+']) && name.chars().all(|it| it.is_alphanumeric() || "._-/+@".contains(it))
    };
    let reference = reference.filter(|name| !name.is_empty() && *name != "HEAD");
    if let Some(name) = reference.filter(|name| !is_plain(name)) {
        return Err(because(format!("`{name}` is not the name of a tag, a branch or a commit")));
    }
    let (remote, git) = (http.routes.route(url)?, Scratch::new(http.patience)?);
    let fetched = fetch(&git, &remote, reference).or_else(|failure| {
        let is_redirect = failure.cause.contains("returned error: 30");
        if is_redirect { fetch(&git, &http.routes.route(&moved(http, url)?)?, reference) } else { Err(failure) }
    });
    let (commit, is_pinned) = fetched.map_err(|mut failure| {
        failure.cause = format!("`{}` cannot be fetched: {}", shown(url), failure.cause);
        failure
    })?;
    Ok(package(files(&git, &commit)?, &commit, is_pinned))
}

/// git would follow a redirect to any host, so it follows none, and a renamed repository is looked for here.
fn moved(http: &Http, url: &Url) -> Fetched<Url> {
    const REFS: &str = "/info/refs?service=git-upload-pack";
    let answer = http.get(&routes::parse(&format!("{}{REFS}", url.as_str().trim_end_matches('/')))?, "*/*", None)?;
    self::url(answer.url.as_str().strip_suffix(REFS).ok_or_else(|| because("it redirects to no repository"))?)
}

/// The commit, and whether the name will always mean it.
fn fetch(git: &Scratch, remote: &Url, reference: Option<&str>) -> Fetched<(String, bool)> {
    let get = |depth: &[&str], what: &[&str]| {
        git.reach(remote, &[&["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"], depth].concat(), what)
    };
    let commit = |name: &str| git.text(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]);
    let tip = |name: &str| get(&["--depth=1"], &[name]).and_then(|_| commit("FETCH_HEAD"));
    let Some(name) = reference else { return Ok((tip("HEAD")?, false)) };
    if is_commit(name) {
        // Not every server gives a commit by its id.
        if let Ok(commit) = tip(name) {
            return Ok((commit, true));
        }
    } else {
        let full = ["refs/tags/", "refs/heads/", "refs/", ""].map(|start| format!("{start}{name}"));
        let listed = git.reach(remote, &["ls-remote"], &full.each_ref().map(String::as_str))?;
        let listed = listed.lines().filter_map(|line| line.split('\t').nth(1));
        match Vec::from_iter(listed.filter(|found| full.iter().any(|it| it == found)))[..] {
            [] => {}
            [only] => return Ok((tip(only)?, only.starts_with("refs/tags/"))),
            _ => return Err(because(format!("`{name}` is both a tag and a branch"))),
        }
    }
    let lacking = || because(format!("it has no tag, branch or commit `{name}`"));
    if name.len() < 7 || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(lacking());
    }
    get(&[], &["refs/heads/*:refs/all/heads/*", "refs/tags/*:refs/all/tags/*"])?;
    Ok((commit(name).map_err(|_| lacking())?, true))
}

/// Not by `git archive`, which leaves out and rewrites files as the repository's attributes say.
fn files(git: &Scratch, commit: &str) -> Fetched<Tree> {
    let listing = git.text(&["ls-tree", "-r", "-z", "--long", commit])?;
    let blobs = Vec::from_iter(listing.split('\0').filter_map(|record| {
        let (about, path) = record.split_once('\t')?;
        let [mode, "blob", id, size] = Vec::from_iter(about.split_whitespace())[..] else { return None };
        Some((Path::new(path), mode == "120000", id, size.parse().unwrap_or(u64::MAX)))
    }));
    if blobs.iter().fold(0, |sum: u64, (.., size)| sum.saturating_add(*size)) > TREE_BYTES {
        return Err(too_large("the repository", TREE_BYTES));
    }
    let ids = String::from_iter(blobs.iter().flat_map(|(_, _, id, _)| [id, "\n"]));
    let (mut contents, mut tree) = (BufReader::new(git.run(&["cat-file", "--batch"], &ids)?), Builder::default());
    let unreadable = |error| because(format!("what git gave cannot be read: {error}"));
    for (path, is_link, _, size) in blobs {
        // A line comes before each content, and a line feed after it.
        contents.skip_until(b'\n').map_err(unreadable)?;
        let content = contents.by_ref().take(size);
        match is_link {
            true => tree.link(path, Path::new(&std::io::read_to_string(content).map_err(unreadable)?))?,
            false => tree.file(path, content)?,
        }
        contents.read_exact(&mut [0]).map_err(unreadable)?;
    }
    tree.finish()
}
