//! Steps about Terraform's Kubernetes providers on AKS.

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use seatrial_gate::CheckOptions;
use seatrial_inputs::Repository;
use seatrial_network::Target;
use seatrial_report::{Finding, Report, Severity};

use crate::{StepError, StepResult, World, ensure};

/// The cluster that the steps below write providers for.
const CLUSTER: &str = "azurerm_kubernetes_cluster.aks";

#[derive(Default)]
pub(crate) struct State {
    /// The root module's files, by name.
    pub(super) files: Vec<(String, String)>,
    pub(super) options: CheckOptions,
    report: Option<Report>,
}

impl State {
    fn add(&mut self, source: String) {
        self.files.push((format!("step-{}.tf", self.files.len() + 1), source));
    }

    fn inputs(&self) -> Result<Repository, StepError> {
        Ok(Repository::from_texts(self.files.iter().map(|(name, text)| (name.as_str(), text.as_str())))?)
    }

    fn report(&self) -> Result<&Report, StepError> {
        self.report.as_ref().ok_or_else(|| StepError::failed("the Terraform has not been checked yet"))
    }

    pub(super) fn check(&mut self) -> StepResult {
        self.report = Some(seatrial_gate::check(&self.inputs()?, &self.options)?);
        Ok(())
    }

    pub(super) fn expect_pass(&self) -> StepResult {
        let findings = &self.report()?.findings;
        ensure!(findings.iter().all(|it| it.severity < Severity::Unknown), "found:{}", list(findings));
        Ok(())
    }

    /// Files in which nothing talks to a cluster have no fault either.
    fn expect_simulate(&self) -> StepResult {
        let inputs = self.inputs()?.merged();
        let mut resources = inputs.configurations().flat_map(|configuration| configuration.resources());
        let applies = |kind: &str| ["helm_", "kubectl_", "kubernetes_"].iter().any(|start| kind.starts_with(start));
        ensure!(
            resources.any(|it| applies(&it.kind)),
            "the Terraform puts nothing into a cluster, so nothing was tried"
        );
        let has_actor = self.report()?.tables.iter().any(|table| !table.rows.is_empty());
        ensure!(has_actor, "no provider of the Terraform signs in to a cluster that it declares, so nothing was tried");
        Ok(())
    }

    /// That a finding of this severity says so, and that none is worse.
    pub(super) fn expect(&self, severity: Severity, text: &str) -> StepResult {
        let findings = &self.report()?.findings;
        let says = |it: &Finding| {
            it.severity == severity && it.notes.iter().chain([&it.message]).any(|line| line.contains(text))
        };
        let holds = findings.iter().any(says) && findings.iter().all(|it| it.severity <= severity);
        ensure!(
            holds,
            "expected {} that says `{text}` and nothing worse, and found:{}",
            severity.as_str(),
            list(findings)
        );
        Ok(())
    }
}

fn list(findings: &[Finding]) -> String {
    let lines: String = findings.iter().map(|it| format!("\n  {}: {}", it.severity.as_str(), it.message)).collect();
    if lines.is_empty() { " nothing".into() } else { lines }
}

#[given(expr = "the Terraform in {string}")]
fn folder(world: &mut World, name: String) -> StepResult {
    for path in world.inputs(&[&name])?.configurations().flat_map(|configuration| &configuration.files) {
        let name = path.file_name().unwrap_or_default();
        let text = seatrial_inputs::read_text(path)?.text().to_owned();
        world.aks.files.push((name.to_string_lossy().into_owned(), text));
    }
    Ok(())
}

#[given(expr = "the Terraform has {string} in place of {string}")]
fn edit(world: &mut World, new: String, old: String) -> StepResult {
    ensure!(world.aks.files.iter().any(|(_, text)| text.contains(&old)), "the Terraform does not hold `{old}`");
    world.aks.files.iter_mut().for_each(|(_, text)| *text = text.replace(&old, &new));
    Ok(())
}

#[given(expr = "the Terraform lacks {string}")]
fn remove(world: &mut World, old: String) -> StepResult {
    edit(world, String::new(), old)
}

#[given("the Terraform source:")]
fn source(world: &mut World, step: &Step) -> StepResult {
    let text = world.docstring(step)?.text().to_owned();
    world.aks.add(text);
    Ok(())
}

#[given(expr = "the Terraform provider {word} is at {string}")]
fn pin(world: &mut World, provider: String, version: String) {
    world.aks.add(format!(
        "terraform {{\n  required_providers {{\n    {provider} = {{ version = \"{version}\" }}\n  }}\n}}\n"
    ));
}

#[given("an AKS cluster with:")]
fn cluster(world: &mut World, step: &Step) -> StepResult {
    let arguments = world.docstring(step)?.text().to_owned();
    world.aks.add(format!("resource \"azurerm_kubernetes_cluster\" \"aks\" {{\nname = \"aks\"\n{arguments}}}\n"));
    Ok(())
}

#[given(expr = "the kubernetes provider takes its certificate from {word}")]
fn certificate(world: &mut World, config: String) {
    let field = |name| format!("  {name} = base64decode({CLUSTER}.{config}[0].{name})\n");
    let fields = ["client_certificate", "client_key", "cluster_ca_certificate"].map(field).concat();
    world.aks.add(format!("provider \"kubernetes\" {{\n  host = {CLUSTER}.{config}[0].host\n{fields}}}\n"));
}

#[given(expr = "the kubernetes provider signs in with kubelogin's {word} mode")]
fn kubelogin(world: &mut World, mode: String) {
    let exec =
        format!("exec {{\n    command = \"kubelogin\"\n    args = [\"get-token\", \"--login\", \"{mode}\"]\n  }}");
    world.aks.add(format!("provider \"kubernetes\" {{\n  host = {CLUSTER}.kube_config[0].host\n  {exec}\n}}\n"));
}

#[given(expr = "Terraform creates a {word} in the namespace {string}")]
fn resource(world: &mut World, kind: String, namespace: String) {
    let metadata = format!("metadata {{\n    name = \"web\"\n    namespace = \"{namespace}\"\n  }}");
    world.aks.add(format!("resource \"{kind}\" \"{namespace}\" {{\n  {metadata}\n}}\n"));
}

#[given(expr = "the AKS cluster binds the {word} {string} to {string} in the namespace {string}")]
fn binding(world: &mut World, kind: String, name: String, role: String, namespace: String) {
    let binding = serde_json::json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "RoleBinding",
        "metadata": {"name": role, "namespace": namespace},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
        "subjects": [{"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": name}],
    });
    world.aks.files.push((format!("binding-{}.json", world.aks.files.len() + 1), binding.to_string()));
}

#[given(expr = "Azure signs Terraform in as {string}")]
fn user(world: &mut World, name: String) {
    world.aks.options.as_user = Some(name);
}

#[given(expr = "Terraform's identity is in the group {string}")]
fn group(world: &mut World, id: String) {
    world.aks.options.as_groups.push(id);
}

#[given(expr = "Terraform's identity is in {int} other groups")]
fn other_groups(world: &mut World, count: u16) {
    world.aks.options.as_groups.extend((0..count).map(|number| format!("ffffffff-0000-0000-0000-{number:012}")));
}

#[when("I check the Terraform")]
fn check(world: &mut World) -> StepResult {
    world.aks.check()
}

#[then(expr = "{word} acts on AKS as {string}")]
fn acts_as(world: &mut World, actor: String, identity: String) -> StepResult {
    let rows = world.aks.report()?.tables.iter().flat_map(|table| &table.rows);
    let found: Vec<_> = rows
        .filter(|row| row.first().is_some_and(|name| name.ends_with(&actor)))
        .filter_map(|row| row.last())
        .collect();
    ensure!(found == [&identity], "{actor} acts as {found:?}");
    Ok(())
}

#[then("Terraform succeeds")]
fn succeeds(world: &mut World) -> StepResult {
    world.aks.expect_pass()?;
    world.aks.expect_simulate()
}

#[then(regex = "^Terraform fails with: (.+)$")]
fn fails(world: &mut World, text: String) -> StepResult {
    world.aks.expect(Severity::Error, &text)
}

#[then(regex = "^Terraform's outcome cannot be told: (.+)$")]
fn unknown(world: &mut World, text: String) -> StepResult {
    world.aks.expect(Severity::Unknown, &text)
}

#[then(regex = "^Terraform succeeds, with the warning: (.+)$")]
fn warns(world: &mut World, text: String) -> StepResult {
    world.aks.expect(Severity::Warning, &text)?;
    world.aks.expect_simulate()
}

#[then(regex = "^the fix for the Terraform has: (.+)$")]
fn fix(world: &mut World, text: String) -> StepResult {
    let fixes: Vec<_> = world.aks.report()?.findings.iter().filter_map(|finding| finding.fix.as_ref()).collect();
    ensure!(fixes.iter().any(|fix| fix.contains(&text)), "the fixes are {fixes:?}");
    Ok(())
}

#[then(regex = r"^the AKS API is (open|closed) to (\S+)$")]
fn reach(world: &mut World, expected: String, client: std::net::IpAddr) -> StepResult {
    let exposures = seatrial_gate::aks::exposures(&world.aks.inputs()?.merged());
    let [exposure] = &exposures[..] else { return Err(StepError::failed("the Terraform must declare one cluster")) };
    let found = match exposure.admits(client, Target::Api) {
        seatrial_network::Answer::Reachable(..) => "open",
        seatrial_network::Answer::Blocked => "closed",
        _ => "neither surely open nor surely closed",
    };
    ensure!(found == expected, "it is {found}");
    Ok(())
}
