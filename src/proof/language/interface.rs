//! The questions that the factory asks of a language.

use std::path::{Path, PathBuf};

use super::facts::{
    Cached, Commands, Files, Linter, NamedTask, Overlooking, PackageScripts, Rebuild, Runners, SandboxNeeds,
    SettingsFile, Workplace,
};
use super::folder::ProjectFolder;
use super::manifest::Manifest;
use crate::base::error::Result;
use crate::base::shell;
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

/// A language with its tools. Every method has a default that knows nothing.
///
/// Unless a method says otherwise, it is asked of every language, whatever the project or the file is written in.
pub trait Language: Sync {
    // Projects.

    /// Recognises a project, and gives its test and set-up commands.
    fn detect(&self, _folder: &ProjectFolder<'_>) -> Option<Commands> {
        None
    }

    /// Every script or target that a project has for its tools.
    fn named_tasks(&self, _folder: &ProjectFolder<'_>) -> Vec<NamedTask> {
        Vec::new()
    }

    /// The linters, formatters and type checkers that a project has settings for.
    fn linters(&self, _folder: &ProjectFolder<'_>) -> Vec<Linter> {
        Vec::new()
    }

    /// Whether a change to a file of this name calls for set-up to run again.
    fn lists_dependencies(&self, _file_name: &str) -> bool {
        false
    }

    /// Whether a command only installs what the manifests list, so that other sources would not change what it makes.
    fn only_installs(&self, _command: &shell::Command) -> bool {
        false
    }

    /// Whether a manifest has such a command build the project's own sources after all.
    fn installs_from_sources(&self, _file_name: &str, _text: &str) -> bool {
        false
    }

    /// Whether it has a part of the project installed as a copy, which a second install may take to be up to date.
    fn copies_sources(&self, _file_name: &str, _text: &str) -> bool {
        false
    }

    /// Its files with many purposes, of which only parts set how checks run.
    fn manifests(&self) -> &'static [Manifest] {
        &[]
    }

    /// The name of a file that takes its folder out of the project above it.
    fn module_root(&self) -> Option<&'static str> {
        None
    }

    // Files and what is in them.

    /// Which files are its sources, its tests and its runners' settings.
    fn files(&self) -> Files {
        Files::default()
    }

    /// How its code and its tests are read.
    fn code(&self) -> Option<&'static dyn Code> {
        None
    }

    /// The programs that run its tests.
    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        &[]
    }

    // Commands.

    /// The programs that run its tests and scripts, and what they print.
    fn runners(&self) -> Runners {
        Runners::default()
    }

    /// The named scripts that its package managers run.
    fn package_scripts(&self) -> Option<PackageScripts> {
        None
    }

    /// The file that a command runs without naming it by its path.
    fn file_run_by(&self, _command: &shell::Command) -> Option<String> {
        None
    }

    /// Whether a command's words pick out this test file in some other way than by its path.
    fn names_test(&self, _words: &[&str], _path: &str) -> bool {
        false
    }

    // The sandbox.

    /// The variables, folders and settings that its tools need in a sandbox.
    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds::default()
    }

    /// The user's settings files whose place is not fixed, as those in `SandboxNeeds::home_settings` are.
    fn movable_settings(&self) -> Vec<SettingsFile> {
        Vec::new()
    }

    /// Adapts the copy of one of the user's settings files, which is `None` if they have no such file.
    fn adapt_settings(&self, _name: &str, text: Option<String>) -> Option<String> {
        text
    }

    /// The user's settings files that a tool finds above a checkout, and fails on if it sees and cannot open them.
    fn settings_found_from_below(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The files that hold the user's logins to its registries. No sandbox shows them.
    fn credentials(&self, _home: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The whole toolchain that a folder on `PATH` belongs to, if its programs need all of that.
    fn toolchain_around<'p>(&self, _programs: &'p Path) -> Option<&'p Path> {
        None
    }

    /// The packages or the environment that an installed program is part of.
    fn installed_with<'p>(&self, _program: &'p Path) -> Option<&'p Path> {
        None
    }

    /// The program that runs those of such an environment, and is installed elsewhere.
    fn interpreter_of(&self, _environment: &Path) -> Option<PathBuf> {
        None
    }

    // The sandbox, in a project that `detect` recognised.

    /// How its tools are kept from seeing such files of the user's as a sandbox shows and keeps shut.
    fn overlook(&self, _files: &[PathBuf], _home: &Path) -> Option<Overlooking> {
        None
    }

    /// The variables that make a command test the files in its checkout and no others, and write only there.
    fn checkout_variables(&self, _place: &Workplace<'_>) -> Vec<(String, String)> {
        Vec::new()
    }

    /// The user's caches of packages, which its tools are set to read.
    fn package_caches(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Removes build output that its tools would leave in place, though the changes may have outdated it.
    fn remove_stale_output(&self, _rebuild: &Rebuild<'_>) -> Result<()> {
        Ok(())
    }

    /// What the user's caches hold of the packages in one of `SandboxNeeds::lockfiles`.
    fn cached_for(&self, _lockfile: &str, _text: &str) -> Vec<Cached> {
        Vec::new()
    }

    /// The variables that choose the tools which the user's shell gets in a folder, where no file there does.
    fn chosen_for(&self, _project: &Path) -> Vec<(String, String)> {
        Vec::new()
    }
}
