//! What a judge returns. It makes no verdict: that is settled from all of them.

use seatrial_inputs::{Aspect, Inputs, ItemId, digest_of_all};
use seatrial_report::{Finding, Table, Verdict};
use seatrial_source::{Digest, InputError};
use serde_json::{Map, Value};

#[derive(Default)]
pub(crate) struct Judgement {
    /// What was looked at. An aspect of an item that no judge claims is *not judged*.
    pub(crate) claims: Vec<(ItemId, Aspect)>,
    pub(crate) findings: Vec<Finding>,
    /// Input that could not be used. It is bad usage if the user named it, and else a *cannot tell*.
    pub(crate) errors: Vec<InputError>,
    /// What was judged, in words, such as `Ingress shop/web`.
    pub(crate) judged: Vec<String>,
    pub(crate) context: Vec<String>,
    pub(crate) tables: Vec<Table>,
    /// More fields for the JSON object.
    pub(crate) fields: Map<String, Value>,
    pub(crate) controllers: Vec<Controller>,
    /// The controllers that something needs or may install, and of which no installation was found.
    pub(crate) wanted: Vec<String>,
}

/// One installation of a controller.
pub(crate) struct Controller {
    pub(crate) name: String,
    /// The cluster, account and region that it was simulated in.
    pub(crate) whereabouts: Option<String>,
    pub(crate) release: Option<String>,
    pub(crate) role: Option<String>,
    /// Whether its calls were simulated under a policy. If not, it cannot pass.
    pub(crate) was_simulated: bool,
    /// Whether it gets its role, and that role serves it and its workloads.
    pub(crate) findings: Vec<Finding>,
    /// The items that say what it is and which role it gets.
    pub(crate) rests_on: Vec<ItemId>,
    /// What `findings` come to, once they are settled.
    pub(crate) verdict: Verdict,
}

impl Judgement {
    /// Records that something was judged.
    pub(crate) fn subject(&mut self, name: impl Into<String>) {
        self.judged.push(name.into());
    }

    pub(crate) fn push(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub(crate) fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// Claims one aspect of every item that has it, and gives the digest of those items.
    pub(crate) fn claim_all(&mut self, inputs: &Inputs, aspect: Aspect) -> Option<Digest> {
        let items = || inputs.items.iter().filter(|item| item.has(aspect));
        self.claims.extend(items().map(|item| (item.id(), aspect)));
        digest_of_all(items().map(|item| item.digest))
    }

    /// Says what each finding so far depends on, unless it says so itself.
    pub(crate) fn depends_on(&mut self, basis: Option<Digest>) {
        self.findings.iter_mut().for_each(|finding| finding.basis = finding.basis.or(basis));
    }

    /// The value, with bad input noted in place of one.
    pub(crate) fn ok<T>(&mut self, result: Result<T, Vec<InputError>>) -> Option<T> {
        result.map_err(|errors| self.errors.extend(errors)).ok()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        let Self { claims, findings, errors, judged, context, tables, fields, controllers, wanted } = other;
        self.claims.extend(claims);
        self.findings.extend(findings);
        self.errors.extend(errors);
        self.judged.extend(judged);
        self.context.extend(context);
        self.tables.extend(tables);
        self.fields.extend(fields);
        self.controllers.extend(controllers);
        self.wanted.extend(wanted);
    }

    /// Its own findings, and its controllers'.
    pub(crate) fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.controllers.iter().flat_map(|controller| &controller.findings).chain(&self.findings)
    }
}

impl std::fmt::Display for Controller {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "controller {}", self.name)?;
        let parts = [("@", &self.release), (" in ", &self.whereabouts), (", as role ", &self.role)];
        parts.into_iter().try_for_each(|(lead, part)| part.iter().try_for_each(|part| write!(f, "{lead}{part}")))?;
        write!(f, ": {}", self.verdict.in_words())
    }
}
