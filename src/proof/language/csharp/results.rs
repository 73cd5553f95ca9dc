//! What the test runners of C# report.

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[];
