//! Which `provider` block a resource uses, and which versions of it may run.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use seatrial_source::Span;

use super::expression::within_limits;
use super::{Evaluator, Instance, Outcome, Scope};
use crate::module::Module;
use crate::providers::Location;
use crate::syntax::{self, Form};
use crate::{Provider, Versions};

/// The instance whose block configures a provider, and its name there.
fn home(instance: &Rc<Instance>, name: &str) -> Option<(Rc<Instance>, String)> {
    let key = format!("provider.{name}");
    let block = instance.module.block(&key);
    // A block with no settings only declares that the caller passes one in.
    let has_settings = block.is_some_and(|block| {
        !block.body.blocks.is_empty()
            || block.body.attributes.iter().any(|it| it.name != "alias" && it.name != "version")
    });
    let Some(caller) = instance.caller.as_ref().and_then(|scope| scope.instance.as_ref()).filter(|_| !has_settings)
    else {
        return block.map(|_| (instance.clone(), key));
    };
    let passed = match instance.call_block().and_then(|call| call.body.expr("providers")).map(|expr| &expr.form) {
        Some(Form::Object(pairs)) => pairs.iter().find(|(inner, _)| inner.dotted().as_deref() == Some(name)),
        _ => None,
    };
    home(caller, &passed.and_then(|(_, outer)| outer.dotted()).unwrap_or_else(|| name.to_owned()))
}

impl Evaluator<'_> {
    pub(super) fn provider(&mut self, instance: &Rc<Instance>, name: &str) -> Outcome<Option<Arc<Provider>>> {
        let Some((home, key)) = home(instance, name) else { return Ok(None) };
        let Some(block) = home.module.block(&key) else { return Ok(None) };
        if let Some(provider) = self.providers.get(&(home.id, key.clone())) {
            return Ok(Some(provider.clone()));
        }
        let body = self.body(&block.body, &["alias", "version"], &Scope::of(&home))?.finish(&block.span);
        let name = key.strip_prefix("provider.").unwrap_or(&key).to_owned();
        let provider =
            Arc::new(Provider { name, span: block.header.clone(), body: within_limits(body, &block.header)? });
        self.providers.insert((home.id, key), provider.clone());
        Ok(Some(provider))
    }

    /// Only the arguments that say where are evaluated, since the others may refer to resources of this provider.
    pub(super) fn aws_location(&mut self, instance: &Rc<Instance>, name: &str, span: &Span) -> Outcome<Location> {
        let (mut region, mut account) = (None, None);
        if let Some((home, key)) = home(instance, name)
            && let Some(block) = home.module.block(&key)
        {
            let scope = Scope::of(&home);
            let assumed = block.body.blocks.iter().rfind(|nested| nested.kind == "assume_role");
            let mut argument = |expr: Option<_>| expr.map(|expr| self.argument(expr, &scope)).transpose();
            region = argument(block.body.expr("region"))?;
            account = match argument(block.body.expr("allowed_account_ids"))?
                .as_ref()
                .map(|ids| ids.flattened())
                .as_deref()
            {
                Some([only]) if only.is_known() => only.to_text(),
                _ => argument(assumed.and_then(|nested| nested.body.expr("role_arn")))?
                    .and_then(|arn| Some(crate::Value::string(arn.as_str()?.split(':').nth(4)?, &arn.span))),
            };
        }
        Ok(Location::new(region, account, self.options, span))
    }

    pub(super) fn provider_versions<'m>(
        &self,
        modules: impl Iterator<Item = &'m Module>,
    ) -> BTreeMap<String, Versions> {
        let mut versions = BTreeMap::<String, Versions>::new();
        for (name, constraint) in modules.flat_map(|module| &module.constraints) {
            let range = versions.entry(name.clone()).or_default();
            *range = range.clone().within(constraint).unwrap_or_else(|| range.clone());
        }
        let lock = self.loader.files.read(&self.path(".terraform.lock.hcl")).ok();
        let lock = lock.and_then(|file| syntax::parse_body(&file, &self.loader.budget).ok()).unwrap_or_default();
        for block in &lock.blocks {
            let name = block.labels.first().and_then(|source| source.rsplit('/').next());
            let Some((name, locked)) = name.zip(block.body.literal("version")) else { continue };
            let range = versions.entry(name.to_owned()).or_default();
            // A lock file that the constraints have moved past is about to be replaced.
            if let Some(exact) = range.clone().within(locked).filter(|exact| !exact.is_empty()) {
                *range = exact;
            }
        }
        versions
    }
}
