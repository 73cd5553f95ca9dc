//! What the test runners of Python report.

mod hook;
mod pytest;
mod unittest;

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[&pytest::Pytest, &unittest::Unittest];
