//! What the files do not say about how they are deployed.

use std::path::PathBuf;

use crate::Inputs;

/// How Terraform source and CloudFormation templates are deployed. What neither they nor this say is unknown.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    pub account: Option<String>,
    pub region: Option<String>,
    /// Terraform's workspace.
    pub workspace: Option<String>,
    /// Values of Terraform's variables and CloudFormation's parameters. The last of a name wins, over any file.
    pub variables: Vec<(String, String)>,
    /// As Terraform's `-var-file`: from each root module's directory, or else from the current one.
    pub variable_files: Vec<PathBuf>,
    /// The variables that `TF_VAR_*` sets, whose values are unknown.
    pub set_by_environment: Vec<String>,
    /// The sources of Terraform modules that the user says grant nothing, and so need not be installed.
    pub skipped_modules: Vec<String>,
}

impl Inputs {
    /// Why each variable or variable file that was given serves none of these inputs. It may be misspelt.
    pub fn unused_options(all: &[&Inputs]) -> Vec<String> {
        let Some(Inputs { options, .. }) = all.first() else { return Vec::new() };
        let roots = || all.iter().flat_map(|inputs| &inputs.terraform);
        let declared = roots().flat_map(|root| &root.variables);
        let declared: Vec<_> = declared.chain(all.iter().flat_map(|inputs| &inputs.parameters.declared)).collect();
        let names = options.variables.iter().filter(|(name, _)| !declared.contains(&name));
        let files =
            options.variable_files.iter().filter(|file| roots().all(|root| !root.variable_files.contains(file)));
        let names = names.map(|(name, _)| format!("no root module or template declares the variable `{name}`"));
        let absent =
            |file: &PathBuf| format!("no root module finds the variable file `{}` in the repository", file.display());
        names.chain(files.map(absent)).collect()
    }
}
