//! C#, with `dotnet` and MSBuild.

mod code;
mod probes;
mod results;
mod settings;

use std::path::{Path, PathBuf};

use super::facts::{Commands, Files, SandboxNeeds, Workplace};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::base::shell;
use crate::host::env;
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
            || ["nuget.config", "global.json"].contains(&file_name.to_lowercase().as_str())
    }

    fn only_installs(&self, command: &shell::Command) -> bool {
        command.program() == "dotnet" && command.operands().contains(&"restore")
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

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds {
            variables: &["DOTNET_ROOT", "DOTNET_ROLL_FORWARD", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"],
            // To a private home, each is a first use.
            fixed_variables: &[
                ("DOTNET_NOLOGO", "1"),
                ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
                ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"),
            ],
            // Without it NuGet moves its old folders, under a lock in `/tmp`.
            marks_in_home: &[".local/share/NuGet/Migrations/1"],
            programs: &["dotnet"],
            pins: &["global.json"],
            home_settings: &[".nuget/NuGet/NuGet.Config"],
            login_variables: &["NUGETPACKAGESOURCECREDENTIALS_"],
            ..SandboxNeeds::default()
        }
    }

    fn installed_with<'p>(&self, program: &'p Path) -> Option<&'p Path> {
        program.parent().filter(|folder| folder.join("host/fxr").is_dir())
    }

    fn package_caches(&self) -> Vec<PathBuf> {
        Vec::from_iter(env::folder("NUGET_PACKAGES", ".nuget/packages").filter(|folder| folder.is_dir()))
    }

    fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        if let Some(cache) = self.package_caches().pop().filter(|_| place.sees_caches) {
            variables.push(("NUGET_FALLBACK_PACKAGES".into(), cache.display().to_string()));
        }
        // The compiler's server and MSBuild's further processes meet in `/tmp`, whatever `TMPDIR` says.
        if place.is_tmp_shut {
            variables.push(("UseSharedCompilation".into(), "false".into()));
            variables.push(("DOTNET_PROCESSOR_COUNT".into(), "1".into()));
        }
        variables
    }
}
