//! Java and Kotlin, with JUnit and Gradle.

mod code;
mod results;

use super::Language;
use super::facts::{Files, SandboxNeeds};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct Java;

impl Language for Java {
    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files { extensions: &["java", "kt"], ..Files::default() }
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds { variables: &["JAVA_HOME"], build_output: &[".gradle"], ..SandboxNeeds::default() }
    }
}
