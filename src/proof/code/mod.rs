//! Reads source code with tree-sitter, into a model that is the same for every language.
//!
//! `parse` makes a tree of `Node`s that holds no layout. `Outline` sorts its statements into tests, helpers, imports
//! and the like. What differs between languages is behind `Code`.

mod interface;
mod item;
mod literals;
pub mod names;
mod node;
mod outline;
mod parse;
pub mod probing;
mod role;
pub mod suppression;
mod tree;

pub use interface::{Code, Scoping};
pub use item::{Item, Kind, Mark, MarkKind};
pub use node::Node;
pub use outline::Outline;
pub use parse::{Unreadable, parse_raw};
pub use role::{Effect, Role};
pub use tree::{Comment, Tree};
