//! How a shell script is broken on purpose.

use tree_sitter::Node;

use crate::proof::code::probing::{Probing, WayOut, has_body_of_kind};

pub const PROBING: Probing = Probing {
    comment: "#",
    functions: "function_definition",
    closures: "",
    statement_lists: "if_statement elif_clause else_clause case_item subshell",
    expression_statement: "",
    passed_over: "",
    always: "{}",
    never: ": || {}",
    false_condition: "{ {}; } && false",
    failure: "exit 97",
    way_out,
    linters: "shellcheck shfmt",
};

fn way_out(function: Node<'_>, _text: &str) -> WayOut {
    if has_body_of_kind(function, "compound_statement") { WayOut::returning("0") } else { WayOut::None }
}
