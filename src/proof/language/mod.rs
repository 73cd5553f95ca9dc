//! What is known of each language and its tools: one file for each, behind the `Language` trait.
//!
//! To add a language, write a file like `go.rs`, declare it here, and put it in `ALL`.

mod facts;
mod folder;
mod interface;
pub mod manifest;

mod c;
mod csharp;
mod go;
mod java;
mod javascript;
mod perl;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod swift;
mod task_runners;

pub use facts::{
    Cached, Commands, Interpreter, Overlooking, PackageScripts, Rebuild, ScriptCall, SettingsFile, TaskRunner, Tasks,
    Workplace,
};
pub use folder::ProjectFolder;
pub use interface::Language;
pub use python::UsersPython;
pub use task_runners::LEFTHOOK_FILES;

/// Every language. Where a project holds several, the first gives the test command, and set-up runs in this order.
pub const ALL: &[&dyn Language] = &[
    &rust::Rust,
    &javascript::JavaScript,
    &python::Python,
    &go::Go,
    &java::Java,
    &ruby::Ruby,
    &php::Php,
    &perl::Perl,
    &swift::Swift,
    &csharp::CSharp,
    &c::C,
    &shell::Shell,
    // Last, since a Makefile's `test` often only wraps a language's own runner.
    &task_runners::TaskRunners,
];

/// Joins one list from every language, in the order of `ALL`.
pub fn each<T: Copy + 'static>(list: impl Fn(&dyn Language) -> &'static [T]) -> impl Iterator<Item = T> {
    ALL.iter().flat_map(move |language| list(*language)).copied()
}
