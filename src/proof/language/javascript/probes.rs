//! How JavaScript or TypeScript is broken on purpose.

use tree_sitter::Node;

use crate::proof::code::probing::{Probing, WayOut, field, has_body_of_kind};

pub const PROBING: Probing = Probing {
    comment: "//",
    functions: "function_declaration generator_function_declaration method_definition",
    closures: "arrow_function function_expression generator_function",
    statement_lists: "switch_case switch_default",
    expression_statement: "expression_statement",
    passed_over: "import_statement export_clause ambient_declaration function_signature decorator",
    always: "if (true) { {}; }",
    never: "if (false) { {}; }",
    false_condition: "({}) && false",
    failure: "throw new Error()",
    way_out: |function, text| way_out(function, text, "", "true ? undefined : ({})"),
    linters: "eslint prettier biome oxlint xo standard jshint",
};

/// A plain `true` would tell the compiler what is never reached, and it would narrow no type there.
pub const TYPED: Probing = Probing {
    always: "if (true as boolean) { {}; }",
    never: "if (false as boolean) { {}; }",
    false_condition: "({}) && (false as boolean)",
    way_out: |function, text| {
        way_out(function, text, "undefined as never", "(true as boolean) ? (undefined as never) : ({})")
    },
    ..PROBING
};

fn way_out(function: Node<'_>, text: &str, value: &str, instead: &'static str) -> WayOut {
    if field(function, "name", text) == "constructor" {
        WayOut::None
    } else if has_body_of_kind(function, "statement_block") {
        WayOut::returning(value)
    } else {
        WayOut::Instead(instead)
    }
}
