//! How Java is broken on purpose.

use tree_sitter::Node;

use crate::proof::code::probing::{Probing, WayOut, field};

pub const PROBING: Probing = Probing {
    comment: "//",
    functions: "method_declaration constructor_declaration",
    closures: "lambda_expression",
    statement_lists: "switch_block_statement_group",
    expression_statement: "expression_statement",
    passed_over: "import_declaration package_declaration modifiers assert_statement",
    always: "if (true) { {}; }",
    never: "if (false) { {}; }",
    false_condition: "({}) && false",
    failure: "throw new RuntimeException()",
    way_out,
    linters: "checkstyle pmd",
};

fn way_out(function: Node<'_>, text: &str) -> WayOut {
    match field(function, "type", text) {
        "" => WayOut::None,
        "void" => WayOut::returning(""),
        "boolean" => WayOut::returning("false"),
        "byte" | "short" | "int" | "long" | "char" | "float" | "double" => WayOut::returning("0"),
        _ => WayOut::returning("null"),
    }
}
