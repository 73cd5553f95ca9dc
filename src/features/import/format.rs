//! The tools whose files can be imported.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lowercase")]
pub enum Format {
    OpenSpec,
    SpecKit,
    Backlog,
    Ralph,
    Github,
    Markdown,
    Kiro,
    TaskMaster,
    Beads,
}
