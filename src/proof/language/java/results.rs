//! What the test runners of Java report.

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[];
