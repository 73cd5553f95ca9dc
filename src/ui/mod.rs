//! The ways in: each parses a request, calls a use case, and shows the result.

pub mod cli;
pub mod hook;
pub mod mcp;
pub mod serve;
pub mod tui;
