//! The one YAML reader: a tree with line numbers, whose scalars stay the text that was typed.

mod node;
mod quoting;
mod reader;
mod typed;

pub use node::{Field, Node, Value};
pub use quoting::{quote, quote_strictly};
pub use reader::{duplicate_key, parse, parse_strictly};
