//! Renders prompts from their templates. A spec's text is data in them, never a template.

mod diff;
mod render;
mod templates;
mod values;

pub use diff::Diff;
pub use render::render;
pub use templates::{
    backprop, commit_message, implement, judgement, lessons, planning, pull_request, review, with_messages,
};
pub use values::{AgentValues, Built, CheckStatus, Evidence, Iteration, agent_values, delegation};
