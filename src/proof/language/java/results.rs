//! What Maven and Gradle report. A test's id is `MODULE/CLASS::METHOD`.

mod gradle;
mod maven;
mod reports;

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[&maven::Maven, &gradle::Gradle];
