//! What every layer shares, and what touches nothing outside: errors, text, YAML and graphs.

pub mod code;
pub mod embedded;
pub mod error;
pub mod finding;
pub mod graph;
pub mod ids;
pub mod paths;
pub mod shape;
pub mod shell;
pub mod signature;
pub mod suggest;
pub mod syntax;
pub mod text;
pub mod yaml;
