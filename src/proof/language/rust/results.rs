//! What the test runners of Rust report. Both give a test the id `PACKAGE/TARGET::PATH`.

mod cargo;
mod cargo_test;
mod nextest;

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[&cargo_test::CargoTest, &nextest::Nextest];
