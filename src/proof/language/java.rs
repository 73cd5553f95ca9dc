//! Java and Kotlin, with JUnit and Gradle.

use super::Language;
use super::facts::{Files, SandboxNeeds, Syntax};

pub struct Java;

impl Language for Java {
    fn files(&self) -> Files {
        Files { extensions: &["java", "kt"], ..Files::default() }
    }

    fn syntax(&self) -> Syntax {
        Syntax {
            skips: &["@(Disabled|Ignore)"],
            imports: &[r"^import\b"],
            groups: &["^(pub |public )?class "],
            definitions: &["class", "interface", "enum", "static", "void"],
            modifiers: &["public", "private", "static", "void"],
            ..Syntax::default()
        }
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds { variables: &["JAVA_HOME"], build_output: &[".gradle"], ..SandboxNeeds::default() }
    }
}
