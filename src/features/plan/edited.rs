//! A chain as a file for a person's editor, and what they made of it.

use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::faults;
use super::proposal::ProposedSpec;
use super::state::Plan;
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::factory::prompt;
use crate::host::fs;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    specs: Vec<ProposedSpec>,
}

pub fn to_yaml(plan: &Plan) -> Result<String> {
    let path = "templates/plan.yaml";
    let faults: Vec<&str> = plan.faults.iter().flat_map(|fault| fault.lines()).collect();
    let values = json!({"specs": plan.specs, "decisions": plan.decisions, "faults": faults});
    Ok(prompt::render(path, ADAPTERS.text(path), &values)?)
}

pub fn read(file: &Path) -> Result<Vec<ProposedSpec>> {
    let shown = file.to_string_lossy();
    let way_out = "say `edit` again to mend it; your changes are kept";
    let text = fs::read_text(file, fs::MIB).map_err(|finding| finding.at(&shown))?;
    let text = text.ok_or_else(|| Error::usage(Code::BadPlan, format!("{shown} is gone")).hint("say `edit` again"))?;
    let specs = parse(&text.with_lf()).map_err(|finding| Error::from(finding.at(&shown)).hint(way_out))?;
    match faults::of_form(&specs).first() {
        Some(fault) => Err(Error::usage(Code::BadPlan, format!("{shown}: {fault}")).hint(way_out)),
        None => Ok(specs),
    }
}

pub fn parse(source: &str) -> Result<Vec<ProposedSpec>, Finding> {
    let File { mut specs } = yaml::parse(source, 1)?.read()?;
    for spec in &mut specs {
        spec.tidy();
    }
    Ok(specs)
}
