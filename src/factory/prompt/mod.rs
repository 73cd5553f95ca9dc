//! Renders prompts from their templates. A spec's text is data in them, never a template.

mod commit;
mod diff;
mod render;
mod templates;
mod values;

pub use commit::commit_message;
pub use diff::Diff;
pub use render::render;
pub use templates::{backprop, implement, judgement, lessons, planning, pull_request, review, with_messages};
pub use values::{AgentValues, Built, CheckStatus, Evidence, Iteration, agent_values, delegation};
