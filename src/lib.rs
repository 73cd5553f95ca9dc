//! Write a spec, get back a proven change.
//!
//! The public surface is the command line, its JSON and its files. The library is its entry point.

#![forbid(unsafe_code)]

mod agent;
mod base;
mod breaker;
mod config;
mod engine;
mod factory;
mod features;
#[cfg(fuzzing)]
pub mod fuzz;
mod host;
mod proof;
mod remote;
mod run;
mod spec;
mod store;
mod ui;

pub use ui::cli::main;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
