//! What `cargo test` and nextest share: cargo's targets, its failed builds, and the kinds of panic.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::shell::Command;
use crate::host::fs;
use crate::proof::results::{Line, Pattern, Request, Run, Site, Status};

static NOT_COMPILED: Pattern =
    Pattern::new("could not compile", r#"^error: could not compile `([^`]+)`(?: \((\w+)(?: "([^"]+)")?( test)?\))?"#);
static PANIC: Pattern = Pattern::new("panicked at", r"^\s*thread '.*' (?:\([0-9]+\) )?panicked at (.*)$");

/// How the messages start of the panics that no assertion makes.
const ERRORS: [&str; 12] = [
    "called `",
    "not yet implemented",
    "not implemented",
    "internal error",
    "index out of bounds",
    "attempt to ",
    "range ",
    "slice index",
    "byte index",
    "capacity overflow",
    "explicit panic",
    "RefCell already",
];

/// No variable undoes `-q`, or keeps a failure from stopping the other tests.
pub fn ask(request: &mut Request<'_>) -> Result<()> {
    if request.output_is_read { Ok(()) } else { request.wrap("cargo", include_str!("cargo.sh")) }
}

/// The first word after `cargo` that is no option and no toolchain.
pub fn subcommand(command: &Command) -> Option<&str> {
    if command.program() != "cargo" {
        return None;
    }
    command.words[1..].iter().map(String::as_str).find(|word| !word.starts_with(['-', '+']))
}

/// The run that cargo's own error stands for, if the line is one.
pub fn failure_before_tests(line: Line<'_>) -> Option<Run> {
    if line.text.starts_with("error: no test target named ") {
        return Some(Run::of_no_tests(line.number));
    }
    let [package, kind, name, as_test] = NOT_COMPILED.parts(line.text)?;
    let start = match kind {
        "lib" if !as_test.is_empty() => format!("{package}/lib::"),
        "bin" | "test" | "example" | "bench" => format!("{package}/{kind}/{name}::"),
        // Doc tests go by the library's name.
        _ => {
            return Some(Run::of_unbuilt(
                line.number,
                vec![format!("{package}/"), format!("{}/doc::", package.replace('-', "_"))],
            ));
        }
    };
    Some(Run::of_unbuilt(line.number, vec![start]))
}

/// Follows what one failed test printed, to tell how it was red.
#[derive(Default)]
pub struct Panics {
    /// The line before said where a thread panicked, so this one says why.
    message_is_next: bool,
}

impl Panics {
    pub fn read(&mut self, text: &str) -> Option<Status> {
        let of_message = |message: &str| match ERRORS.iter().any(|start| message.starts_with(start)) {
            true => Status::ERROR,
            false => Status::ASSERTION,
        };
        let text = text.trim_start();
        if std::mem::take(&mut self.message_is_next) {
            return Some(of_message(text));
        }
        if let Some([place]) = PANIC.parts(text) {
            // Before Rust 1.73 the message came first, in quotes.
            self.message_is_next = !place.starts_with('\'');
            return place.strip_prefix('\'').map(of_message);
        }
        if text.starts_with("note: test did not panic") || text.starts_with("note: panic did not contain") {
            return Some(Status::ASSERTION);
        }
        (text == "Couldn't compile the test.").then_some(Status::BUILD)
    }
}

/// `PACKAGE/TARGET`, for the test program that cargo says it built from a source file.
///
/// Cargo does not print the package, and two may each have a `tests/it.rs`. The program's dep-info file tells.
pub fn target_of(source: &str, program: &str, site: &Site) -> String {
    let source = source.replace('\\', "/");
    let stem = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();
    let crate_name = stem.rsplit_once('-').map_or(&*stem, |(name, _hash)| name);
    let manifest = manifest_of(&source, program, site).unwrap_or_default();
    let package = manifest.get("package").and_then(|package| package.get("name")?.as_str());
    let target = declared_target(&manifest, &source, crate_name)
        .unwrap_or_else(|| conventional_target(&source, package.unwrap_or(crate_name), crate_name));
    format!("{}/{target}", package.unwrap_or(crate_name))
}

fn manifest_of(source: &str, program: &str, site: &Site) -> Option<toml::Table> {
    let noted = fs::read_nofollow(&site.scratch, "cargo/folders", fs::MIB).unwrap_or_default();
    let text_of = |path: PathBuf| fs::read_nofollow(path.parent()?, path.file_name()?.to_str()?, fs::MIB);
    noted.lines().map(Path::new).chain([site.directory.as_path()]).find_map(|folder| {
        let program = folder.join(program);
        let dep_info = text_of(program.with_extension("d"))?.replace("\\ ", "\0").replace('\\', "/");
        let root_file = dep_info.split_once(": ")?.1.split_whitespace().next()?.replace('\0', " ");
        // It is written from the workspace's root, which is above the target folder or above where cargo ran.
        let package = root_file.strip_suffix(source)?;
        let mut roots = program.ancestors().chain(folder.ancestors());
        let root = roots.find(|root| root.join(&root_file).is_file())?;
        text_of(root.join(package).join("Cargo.toml"))?.parse().ok()
    })
}

fn declared_target(manifest: &toml::Table, source: &str, crate_name: &str) -> Option<String> {
    let has_source = |target: &toml::Value| {
        target.get("path").and_then(toml::Value::as_str).is_some_and(|path| path.trim_start_matches("./") == source)
    };
    if manifest.get("lib").is_some_and(has_source) {
        return Some("lib".into());
    }
    ["bin", "test", "example", "bench"].into_iter().find_map(|kind| {
        let targets = manifest.get(kind)?.as_array()?.iter().filter(|target| has_source(target));
        let mut names = targets.filter_map(|target| target.get("name")?.as_str());
        Some(format!("{kind}/{}", names.find(|name| name.replace('-', "_") == crate_name)?))
    })
}

fn conventional_target(source: &str, package: &str, crate_name: &str) -> String {
    let folders = [("src/bin/", "bin"), ("tests/", "test"), ("examples/", "example"), ("benches/", "bench")];
    for (folder, kind) in folders {
        if let Some(rest) = source.strip_prefix(folder) {
            return format!("{kind}/{}", rest.trim_end_matches("/main.rs").trim_end_matches(".rs"));
        }
    }
    match source {
        "src/lib.rs" => "lib".into(),
        "src/main.rs" => format!("bin/{package}"),
        _ => format!("test/{crate_name}"),
    }
}
