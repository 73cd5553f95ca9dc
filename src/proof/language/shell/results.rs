//! What the test runners of shell report.

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[];
