//! Java and Kotlin, with JUnit, Maven and Gradle.

mod code;
mod gradle;
mod maven;
mod maven_settings;
mod probes;
mod results;

use std::path::PathBuf;

use super::facts::{Commands, Files, Runners, SandboxNeeds, TaskRunner, Tasks, Workplace};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::base::shell;
use crate::base::text::is_among;
use crate::host::env;
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

const GRADLE_SCRIPTS: &[&str] = &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
/// Neither tool has a command that fetches all that its tests need, so set-up asks for a test that nobody has.
const NO_MAVEN_TEST: &str = "-Dtest=*#noSuchTest";
const NO_GRADLE_TEST: &str = "no.SuchTest";

pub struct Java;

impl Language for Java {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        if folder.has("pom.xml") {
            let maven = if folder.has("mvnw") { "./mvnw" } else { "mvn" };
            let may_find_none = "-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false";
            Some(Commands::new(
                format!("{maven} --batch-mode --fail-at-end test"),
                format!("{maven} --batch-mode --quiet --fail-never test '{NO_MAVEN_TEST}' {may_find_none}"),
            ))
        } else if GRADLE_SCRIPTS.iter().any(|name| folder.has(name)) {
            let gradle = if folder.has("gradlew") { "./gradlew" } else { "gradle" };
            Some(Commands::new(
                format!("{gradle} test --continue"),
                format!("{gradle} test --continue --tests {NO_GRADLE_TEST} || true"),
            ))
        } else {
            None
        }
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        is_among("pom.xml libs.versions.toml gradle.properties", file_name)
            || file_name.contains(".gradle")
            || file_name.ends_with("-wrapper.properties")
    }

    fn only_installs(&self, command: &shell::Command) -> bool {
        let only_fetches =
            |word: &String| [NO_MAVEN_TEST, NO_GRADLE_TEST, "dependency:go-offline"].contains(&word.as_str());
        is_among("mvn mvnw gradle gradlew", command.program()) && command.words.iter().any(only_fetches)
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
        SandboxNeeds {
            variables: &["JAVA_HOME", "MAVEN_HOME", "MAVEN_OPTS", "MAVEN_ARGS", "GRADLE_OPTS"],
            writable_homes: &[("GRADLE_USER_HOME", ".gradle")],
            programs: &["java", "mvn", "gradle"],
            pins: &[".java-version"],
            home_settings: &[maven_settings::NAME, ".gradle/gradle.properties", ".gradle/init.gradle"],
            login_files: &[".m2/settings-security.xml"],
            login_variables: &["ORG_GRADLE_PROJECT_"],
            build_output: &[".gradle"],
            built_by_set_up: &["target", "build"],
            ..SandboxNeeds::default()
        }
    }

    fn adapt_settings(&self, name: &str, text: Option<String>) -> Option<String> {
        match maven_settings::users_repository() {
            Some(repository) if name == maven_settings::NAME => Some(maven_settings::reading(&repository, text)),
            _ => text,
        }
    }

    fn package_caches(&self) -> Vec<PathBuf> {
        [maven_settings::users_repository(), gradle_caches().map(|caches| caches.join("modules-2"))]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Java reads neither `HOME` nor `TMPDIR`.
    fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        let Some(home) = place.private_home else { return Vec::new() };
        let mut options = format!("\"-Duser.home={}\" \"-Djava.io.tmpdir={}\"", home.display(), place.temp.display());
        if cfg!(target_os = "macos") {
            // Seatbelt's `localhost` does not match an IPv4 address in IPv6 form.
            options += " -Djava.net.preferIPv4Stack=true";
        }
        let mut variables = vec![("JAVA_TOOL_OPTIONS".into(), options)];
        if let Some(caches) = gradle_caches().filter(|_| place.sees_caches) {
            variables.push(("GRADLE_RO_DEP_CACHE".into(), caches.display().to_string()));
        }
        variables
    }
}

fn gradle_caches() -> Option<PathBuf> {
    Some(env::folder("GRADLE_USER_HOME", ".gradle")?.join("caches")).filter(|caches| caches.join("modules-2").is_dir())
}
