//! How C# is broken on purpose.

use tree_sitter::Node;

use crate::proof::code::probing::{Probing, WayOut, field, has_body_of_kind, source};

pub const PROBING: Probing = Probing {
    comment: "//",
    functions: "method_declaration constructor_declaration local_function_statement accessor_declaration operator_declaration",
    closures: "lambda_expression anonymous_method_expression",
    statement_lists: "switch_section",
    expression_statement: "expression_statement",
    passed_over: "using_directive attribute_list modifier",
    always: "if (\"\".Length == 0) { {}; }",
    never: "if (\"\".Length == 1) { {}; }",
    false_condition: "({}) && \"\".Length == 1",
    failure: "throw new System.Exception()",
    way_out,
    linters: "csharpier format",
};

fn way_out(function: Node<'_>, text: &str) -> WayOut {
    let returns = field(function, "returns", text);
    let kind = if returns.is_empty() { field(function, "type", text) } else { returns };
    let is_getter = function.kind() == "accessor_declaration" && field(function, "name", text) == "get";
    let head = source(function, text).split('(').next().unwrap_or_default();
    let gives_nothing = kind == "void" || (head.contains("async ") && ["Task", "ValueTask"].contains(&kind));
    if kind.is_empty() && !is_getter {
        WayOut::None
    } else if has_body_of_kind(function, "arrow_expression_clause") {
        if gives_nothing { WayOut::None } else { WayOut::Instead("\"\".Length == 0 ? default! : ({})") }
    } else if field(function, "body", text).contains("yield return") {
        WayOut::Return("yield break".into())
    } else {
        WayOut::returning(if gives_nothing { "" } else { "default!" })
    }
}
