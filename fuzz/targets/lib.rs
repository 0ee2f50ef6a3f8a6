//! What the fuzz targets share.

use std::hint::black_box;
use std::io;
use std::path::{Path, PathBuf};

use seatrial_iam::{Decision, PolicySet, Request};
use seatrial_inputs::{Inputs, LoadOptions, Snapshot};
use seatrial_source::Span;

struct OneFile<'a>(&'a str, &'a [u8]);

impl Snapshot for OneFile<'_> {
    fn paths(&self) -> Vec<PathBuf> {
        vec![self.0.into()]
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.1.to_vec())
    }
}

/// Reads the bytes as a file, then parses and evaluates every policy in it.
pub fn read(name: &str, bytes: &[u8]) {
    match LoadOptions::default().collect_from(&OneFile(name, bytes), &[name.into()]) {
        Ok(all) => all.before().iter().chain([&all]).for_each(|side| judge(&side.merged())),
        Err(errors) => errors.iter().filter_map(|error| error.span.as_ref()).for_each(place),
    }
}

fn judge(inputs: &Inputs) {
    inputs.unread().iter().for_each(|unread| place(&unread.span));
    let request = Request::new("s3:GetObject", "arn:aws:s3:::a/b").with_value("aws:SourceIp", "192.0.2.1");
    let of_roles = inputs.roles.iter().flat_map(|role| role.policies.iter().chain(&role.trust).chain(&role.boundary));
    for named in inputs.policies.iter().chain(of_roles) {
        place(named.span());
        let Ok(policy) = named.policy() else { continue };
        let set = PolicySet::from(policy);
        let decision = set.decide(&request);
        assert_eq!(decision, set.explain(&request).decision);
        assert!(
            named.kept_elsewhere().is_none() || named.managed().is_some() || decision == Decision::Unknown,
            "a text that is not at hand decided"
        );
    }
}

fn place(span: &Span) {
    black_box((span.line(), span.column(), &span.file().text()[span.range()]));
}
