//! What the test runners of Ruby report.

mod hook;
mod minitest;
mod rspec;

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[&rspec::RSpec, &minitest::Minitest];
