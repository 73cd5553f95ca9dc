//! Compiles what a team hands to `run` (a registry, a decision policy, gates, a taskpack or a contract) into a request.

use std::path::PathBuf;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::policy::Policy;
use crate::factory::Factory;
use crate::features::loopwright;
use crate::features::loopwright::Registry;
use crate::remote::outside_gate::OutsideGate;
use crate::run::{RunRequest, Selection};
use crate::spec::Spec;

/// The documents and gates that were named for a run.
pub struct RunDocuments {
    pub registry: Option<PinnedRegistry>,
    pub decisions: Option<PathBuf>,
    /// The names of outside gates that each candidate must pass.
    pub gates: Vec<String>,
    pub taskpack: Option<PathBuf>,
    /// A contract counts only with a registry, and with no taskpack.
    pub contract: Option<PathBuf>,
}

/// A registry's file, and the digest that it must have.
pub struct PinnedRegistry {
    pub file: PathBuf,
    pub sha256: String,
}

impl RunDocuments {
    /// Reads the documents into the request, and files the spec that a taskpack or a contract becomes.
    ///
    /// A dry run files nothing, and gives back the spec that it would have filed.
    pub fn apply(
        &self,
        request: &mut RunRequest,
        factory: &Factory,
        dry_run: bool,
        warn: &dyn Fn(&str),
    ) -> Result<Option<Spec>> {
        let registry = match &self.registry {
            Some(pinned) => Some(Registry::load(&pinned.file, &pinned.sha256, &factory.project)?),
            None => None,
        };
        request.options.allowlist = registry.as_ref().map(|registry| registry.allowlist.clone());
        request.options.thresholds = match &self.decisions {
            Some(file) => Some(loopwright::read_decisions(file, &factory.project)?),
            None => None,
        };
        for name in &self.gates {
            request.options.gates.push(find_gate(name, registry.as_ref())?);
        }

        let work = if let Some(file) = &self.taskpack {
            loopwright::compile_taskpack(file, factory, request.options.clone(), registry.as_ref())?
        } else if let (Some(file), Some(registry)) = (&self.contract, &registry) {
            loopwright::compile_contract(file, factory, request.options.clone(), registry)?
        } else {
            return Ok(None);
        };
        work.options.require_allowed(Some(&work.spec), factory)?;
        for warning in &work.warnings {
            warn(warning);
        }
        if !dry_run {
            work.file(factory)?;
        }
        request.selection = Selection::Named(vec![work.spec.id.to_string()]);
        request.options = work.options;
        Ok(if dry_run { Some(work.spec) } else { None })
    }
}

/// Looks a gate up in the registry, or in host policy if there is no registry.
fn find_gate(name: &str, registry: Option<&Registry>) -> Result<OutsideGate> {
    let endpoint = match registry {
        Some(registry) => registry.endpoints.get(name).cloned(),
        None => Policy::load()?.gates.remove(name),
    };
    let Some(endpoint) = endpoint else {
        return Err(Error::refused(Code::NotGranted, format!("no gate is named `{name}`"))
            .hint("describe it under `[gates]` in host policy, or in the registry"));
    };
    Ok(OutsideGate { id: name.to_owned(), endpoint, required: true })
}
