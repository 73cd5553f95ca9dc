//! How Python is broken on purpose.

use tree_sitter::Node;

use crate::proof::code::probing::{Probing, WayOut, field};

pub const PROBING: Probing = Probing {
    comment: "#",
    functions: "function_definition",
    closures: "lambda",
    statement_lists: "",
    expression_statement: "expression_statement",
    passed_over: "import_statement import_from_statement future_import_statement assert_statement decorator",
    always: "{}",
    never: "if False: {}",
    false_condition: "({}) and False",
    failure: "raise RuntimeError",
    way_out,
    linters: "ruff flake8 pylint mypy pyright basedpyright ty black isort pycodestyle pyflakes",
};

fn way_out(function: Node<'_>, text: &str) -> WayOut {
    if function.kind() == "lambda" {
        let has_a_name = function.parent().is_some_and(|parent| parent.kind() == "assignment");
        return if has_a_name { WayOut::Instead("None if True else ({})") } else { WayOut::None };
    }
    let decorated = function.parent().filter(|parent| parent.kind() == "decorated_definition");
    let decorators = decorated.and_then(|whole| text.get(whole.start_byte()..function.start_byte())).unwrap_or("");
    let is_method = function.start_position().column > 0;
    let only_declares = decorators.contains("overload")
        || decorators.contains("abstract")
        || (is_method && field(function, "body", text).ends_with("..."));
    if only_declares { WayOut::None } else { WayOut::returning("") }
}
