//! Java and Kotlin, with JUnit, Maven and Gradle.

mod code;
mod gradle;
mod maven;
mod probes;
mod results;

use super::facts::{Commands, Files, Runners, SandboxNeeds, TaskRunner, Tasks};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

const GRADLE_SCRIPTS: &[&str] = &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub struct Java;

impl Language for Java {
    /// There is no set-up line, since neither tool has a command that fetches all that its tests will need.
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        let is_gradle = GRADLE_SCRIPTS.iter().any(|name| folder.has(name));
        let test = if folder.has("pom.xml") {
            if folder.has("mvnw") {
                "./mvnw --batch-mode --fail-at-end test"
            } else {
                "mvn --batch-mode --fail-at-end test"
            }
        } else if is_gradle {
            if folder.has("gradlew") { "./gradlew test --continue" } else { "gradle test --continue" }
        } else {
            return None;
        };
        Some(Commands { test: Some(test), setup: None })
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        ["pom.xml", "libs.versions.toml"].contains(&file_name) || file_name.contains(".gradle")
    }

    fn manifests(&self) -> &'static [Manifest] {
        &[
            Manifest { files: "pom.xml", read: maven::pom, is_judged_when_new: false },
            Manifest { files: ".mvn/{maven,jvm}.config", read: maven::options, is_judged_when_new: true },
            Manifest { files: "*.gradle *.gradle.kts", read: gradle::script, is_judged_when_new: true },
        ]
    }

    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files {
            extensions: &["java", "kt"],
            test_classes: &[
                "*{Test,Tests,TestCase}.{java,kt,scala,groovy}",
                "*[a-z0-9]IT.{java,kt,scala,groovy}",
                "Test[A-Z]*.{java,kt}",
            ],
            never_tests: &["src/main/{java,kotlin,scala,groovy,resources}/**"],
            runner_settings: &[
                "junit-platform.properties",
                "testng.xml",
                ".mvn/extensions.xml",
                "META-INF/services/org.junit.*",
            ],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        // A build runs the linters that its file has plugins for.
        Runners {
            task_runners: &[
                TaskRunner { program: "mvn", files: &["pom.xml"], tasks: Tasks::InSettings },
                TaskRunner { program: "mvnw", files: &["pom.xml"], tasks: Tasks::InSettings },
                TaskRunner { program: "gradle", files: GRADLE_SCRIPTS, tasks: Tasks::InSettings },
                TaskRunner { program: "gradlew", files: GRADLE_SCRIPTS, tasks: Tasks::InSettings },
            ],
            ..Runners::default()
        }
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds { variables: &["JAVA_HOME"], build_output: &[".gradle"], ..SandboxNeeds::default() }
    }
}
