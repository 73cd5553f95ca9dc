//! Specs that are written in order to be run at once: by `run --new`, and by `loops run`.

use std::path::Path;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;
use crate::engine::Actor;
use crate::factory::catalog::Catalog;
use crate::factory::lifecycle::Caller;
use crate::factory::{Draft, Factory, Request, add_tool_files};
use crate::host::fs;
use crate::host::git::Repository;
use crate::run::planning::agent_ref::{AgentRef, chosen_or_default};
use crate::run::planning::stack;
use crate::spec::{Risk, SpecId, edit};
use crate::store::queue::State;

/// Opens the factory of a repository that has a commit. Where there is none, it makes just the folder that a spec needs.
pub fn open_or_begin_factory(cwd: &Path, caller: Caller) -> Result<Factory> {
    let repository = Repository::discover(cwd)?;
    stack::require_head(&repository)?;
    if Project::find(cwd).is_err() {
        fs::make_dir(&repository.root.join(State::Inbox.folder()))?;
    }
    Factory::open(cwd, caller)
}

/// Writes the spec of a quick fix, and returns its factory, its id and the waiver of its grill.
pub fn write_quick_spec(
    cwd: &Path,
    caller: Caller,
    title: &str,
    checks: Vec<String>,
    agent: Option<&AgentRef>,
) -> Result<(Factory, SpecId, Request)> {
    if caller.actor != Actor::Human {
        return Err(Error::refused(Code::Actor, format!("only a human may skip the grill, not {}", caller.actor))
            .hint("write the spec with `loop-factory new`, and have a person answer its grill"));
    }
    let is_new = Project::find(cwd).is_err();
    let factory = open_or_begin_factory(cwd, caller)?;
    if is_new {
        add_tool_files(&factory.project)?;
    }
    chosen_or_default(agent, None, &factory)?.require_installed()?;
    let criterion = title.trim().trim_end_matches('?').to_owned();
    let draft =
        Draft { title: title.to_owned(), risk: Some(Risk::Low), criteria: vec![criterion], checks, ..Draft::default() };
    let id = factory.create(&draft)?.spec.id;
    let waiver = Request {
        waive: Some(Code::Grilled.to_string()),
        reason: Some("a quick fix, with `run --new`".into()),
        ..Request::default()
    };
    Ok((factory, id, waiver))
}

/// Writes a spec for a loop of the catalog, whose definition stands in for the grill.
pub fn write_loop_spec(factory: &Factory, name: &str, agent: Option<&AgentRef>) -> Result<SpecId> {
    let catalog = Catalog::load(Some(&factory.project));
    let chosen = catalog.get(name)?;
    let agent = chosen_or_default(agent, None, factory)?;
    agent.require_installed()?;
    let quoted_prompt: String = catalog.prompt(chosen, &agent)?.lines().map(|line| format!("> {line}\n")).collect();
    let entry = factory.create(&Draft {
        title: format!("Loop: {}", chosen.id),
        criteria: vec![chosen.exit_condition.clone()],
        checks: vec![chosen.check.clone()],
        ..Draft::default()
    })?;
    let mut text = entry.text(&factory.project)?;
    edit::clear_section(&mut text, edit::Section::GrillGate);
    edit::add_decision(&mut text, &format!("Settled by the loop `{}` in the catalog.", chosen.id));
    edit::set_text(&mut text, "grill", "completed");
    edit::set_key(&mut text, "budget", &format!(" {{iterations: {}}}", chosen.max_iterations));
    let end = text.content.len();
    text.splice(end..end, &format!("\n# The Loop\n\n{quoted_prompt}"));
    fs::write(&factory.project.path(&entry.path), text.encode())?;
    Ok(entry.spec.id)
}
