//! Files the specs that an agent job proposes in the inbox.

use serde::Deserialize;

use crate::base::text;
use crate::factory::{Draft, Factory};
use crate::host::{fs, mask};
use crate::run::checkouts::SandboxedCheckout;
use crate::run::steps::context::RunContext;
use crate::spec::SpecId;
use crate::store::queue::Queue;

/// The file that the agent leaves them in, one to a line.
pub const FILE: &str = "specs.jsonl";
const MAX_PROPOSALS: usize = 10;

/// It has no check, since that would be a command of the agent's for the user to run.
#[derive(Deserialize)]
struct Proposal {
    title: String,
    #[serde(default)]
    criteria: Vec<String>,
}

/// Returns the ids of those that were filed, and reports why any other was not.
pub fn file(factory: &Factory, context: &RunContext<'_>, checkout: &SandboxedCheckout<'_>) -> Vec<SpecId> {
    let Some(proposals) = fs::read_nofollow(&checkout.mail(), FILE, fs::MIB) else { return Vec::new() };
    let mut filed = Vec::new();
    for line in proposals.lines().filter(|line| !line.trim().is_empty()).take(MAX_PROPOSALS) {
        match file_one(factory, &mask::stored(line)) {
            Ok(id) => filed.push(id),
            Err(why) => context.progress.feedback(&format!("a spec was not filed: {why}")),
        }
    }
    filed
}

/// A title that is open already is not filed twice.
fn file_one(factory: &Factory, line: &str) -> Result<SpecId, String> {
    let Proposal { title, criteria } = serde_json::from_str(line).map_err(|cause| cause.to_string())?;
    let as_filed = text::one_line(&title);
    if Queue::load(&factory.project).open().iter().any(|entry| entry.spec.title == as_filed) {
        return Err(format!("`{title}` is in the queue already"));
    }
    let entry = factory.create(&Draft { title, criteria, ..Draft::default() }).map_err(|error| error.message)?;
    Ok(entry.spec.id)
}
