//! The driver for agents that speak the Agent Client Protocol, in the types of that protocol's own crate.
//!
//! It does no input or output, so the one process runner supervises these agents as it does any command.

mod calls;
mod client;
mod dialect;
#[cfg(test)]
mod tests;
mod turn;

pub use client::Client;
pub use dialect::Dialect;
