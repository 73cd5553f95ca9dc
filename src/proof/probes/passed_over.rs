//! What is not probed, since no reviewer would want to hear that no test holds it.

use super::source::{Source, Spot};
use crate::base::text::{file_name, is_among};
use crate::proof::code::Role;
use crate::proof::code::probing::field;
use crate::proof::file_names::is_generated;

/// Folders whose code is for readers, or is someone else's.
const FOLDERS: &str = "doc docs example examples bench benches benchmark benchmarks fuzz vendor third_party dist";
/// Code that sets up a build or a tool.
const FILES: &str = "setup.py noxfile.py conftest.py build.rs gulpfile.js gruntfile.js";
const NAME_PARTS: [&str; 6] = [".config.", ".bench.", ".d.ts", ".min.js", ".stories.", "rc.js"];

const LOGGERS: &str = "log logs logger logging console tracing slog klog debug trace warnings";
const LOG_VERBS: &str = "debug info warn warning error trace log exception critical print printf println debugf infof \
    warnf errorf writeline logdebug loginformation logwarning logerror";
const LOG_MACROS: &str = "debug debug! info! warn! error! trace! debug_assert! debug_assert_eq! debug_assert_ne!";
/// Conditions that hold only for a type checker, or when a module is started as a program.
const ASIDES: [&str; 3] = ["TYPE_CHECKING", "__name__ ==", "require.main"];

pub fn is_passed_over_file(path: &str, text: &str) -> bool {
    let name = file_name(path).to_lowercase();
    // Below a folder of sources, `example` may be a package's name.
    let mut folders = path.split('/').take_while(|folder| !is_among("src lib app pkg internal", folder));
    folders.any(|folder| is_among(FOLDERS, folder))
        || is_among(FILES, &name)
        || NAME_PARTS.iter().any(|part| name.contains(part))
        || is_generated(text)
}

/// Whether nothing in a node is probed, and a change of it alone changes no function.
pub fn is_passed_over(source: &Source<'_>, spot: &Spot<'_>) -> bool {
    let line = spot.node.start_position().row + 1;
    let is_type = spot.role == Role::Ignored && !is_among("pass_statement type_arguments", spot.node.kind());
    spot.role == Role::Comment
        || is_type
        || (spot.node.is_named() && is_among(source.probing().passed_over, spot.node.kind()))
        || (spot.is_statement && source.test_lines.iter().any(|lines| lines.contains(&line)))
        || source.is_remark(spot)
        || (spot.is_statement && is_logging(source.of(spot.node)))
        || (spot.is_statement && is_aside(source, spot))
}

fn is_logging(statement: &str) -> bool {
    let Some((callee, _)) = statement.get(..statement.floor_char_boundary(80)).and_then(|head| head.split_once('('))
    else {
        return false;
    };
    let callee = callee.to_lowercase().replace("::", ".");
    let mut names = callee.rsplit('.').map(|name| name.trim_matches(['_', '@', '!']));
    let is_one_path = !callee.contains([' ', '=', '\n']);
    let is_logger_s = names.next().is_some_and(|verb| is_among(LOG_VERBS, verb))
        && names.next().is_some_and(|owner| is_among(LOGGERS, owner));
    is_one_path && (is_logger_s || is_among(LOG_MACROS, &callee))
}

/// Whether it is an `if` that no test is meant to enter, or that only logs.
fn is_aside(source: &Source<'_>, spot: &Spot<'_>) -> bool {
    let Some(block) = spot.node.child_by_field_name("consequence") else { return false };
    let condition = field(spot.node, "condition", source.text);
    let statements = source.statements(&Spot { node: block, role: Role::Block, ..*spot });
    let only_logs = !statements.is_empty() && statements.iter().all(|inner| is_logging(source.of(inner.node)));
    spot.node.child_by_field_name("alternative").is_none()
        && (only_logs || ASIDES.iter().any(|aside| condition.contains(aside)))
}

/// Whether a node is part of its function's meaning, and still gets no fault: an error's wording, passing one on,
/// or a choice by the language's version.
pub fn gets_no_fault(source: &Source<'_>, spot: &Spot<'_>) -> bool {
    let is_in_throw = spot.parent.is_some_and(|parent| is_throw(parent.kind()));
    let passes_error_on = spot.role == Role::Branch
        && field(spot.node, "condition", source.text) == "err != nil"
        && spot.node.child_by_field_name("initializer").is_none();
    let asks_for_a_version = spot.field == "condition"
        && ["TYPE_CHECKING", "version_info"].iter().any(|word| source.of(spot.node).contains(word));
    is_in_throw || asks_for_a_version || passes_error_on || spot.role == Role::Parameters
}

pub fn is_throw(kind: &str) -> bool {
    is_among("raise_statement throw_statement", kind)
}

/// Whether a constant says something about the code, and not what it does.
pub fn is_label(name: &str) -> bool {
    name.starts_with("__") || name.to_lowercase().ends_with("version") || name.contains("exports")
}
