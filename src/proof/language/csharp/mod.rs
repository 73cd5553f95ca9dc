//! C#, with `dotnet` and MSBuild.

mod code;
mod probes;
mod results;
mod settings;

use super::facts::{Commands, Files};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::proof::code::Code;
use crate::proof::file_names::extension;
use crate::proof::results::TestRunner;

pub struct CSharp;

impl Language for CSharp {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        let names = folder.names_in(".");
        let count = |kinds: &[&str]| names.iter().filter(|name| kinds.contains(&extension(name))).count();
        // With more than one, `dotnet` must be told which.
        let is_clear = count(&["sln", "slnx", "csproj", "fsproj", "vbproj"]) == 1;
        is_clear.then(|| Commands::new("dotnet test", "dotnet restore"))
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        ["csproj", "fsproj", "vbproj", "props", "sln", "slnx"].contains(&extension(file_name))
    }

    fn manifests(&self) -> &'static [Manifest] {
        settings::MANIFESTS
    }

    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files {
            extensions: &["cs"],
            test_classes: &["*{Test,Tests}.{cs,fs,vb}"],
            runner_settings: &["*.runsettings", "xunit.runner.json", "testconfig.json", "Directory.Build.rsp"],
            ..Files::default()
        }
    }
}
