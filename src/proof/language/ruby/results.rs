//! What the test runners of Ruby report.

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[];
