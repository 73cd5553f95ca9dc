//! Write a spec, get back a proven change.
//!
//! The public surface is the command line, its JSON and its files. The library is its entry point.

#![forbid(unsafe_code)]

mod adapter;
mod agent;
mod architecture;
mod backprop;
mod board;
mod breaker;
mod catalog;
mod cli;
mod conversation;
mod demo;
mod doctor;
mod drift;
mod embedded;
mod engine;
mod error;
mod evidence;
mod factory;
mod finding;
mod forge;
#[cfg(fuzzing)]
pub mod fuzz;
mod graph;
mod grill;
mod hook;
mod host;
mod import;
mod instance;
mod lifecycle;
mod loopwright;
mod mask;
mod mcp;
mod memory;
mod mermaid;
mod nearest;
mod outside_gate;
mod policy;
mod project;
mod prompt;
mod publish;
mod queue;
mod record;
mod replay;
mod run;
mod scrutiny;
mod serve;
mod settings;
mod shape;
mod shell;
mod signature;
mod spec;
mod stats;
mod team_guards;
mod text;
mod toolchain;
mod tui;
mod validate;
mod webhook;
mod workspace;
mod yaml;

pub use cli::main;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
