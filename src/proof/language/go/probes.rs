//! How Go is broken on purpose.

use tree_sitter::Node;

use crate::proof::code::probing::{Probing, WayOut, field, source};

pub const PROBING: Probing = Probing {
    comment: "//",
    functions: "function_declaration method_declaration",
    closures: "func_literal",
    statement_lists: "statement_list",
    expression_statement: "expression_statement",
    passed_over: "import_declaration type_declaration package_clause",
    always: "if true { {} }",
    never: "if false { {} }",
    false_condition: "({}) && false",
    failure: "panic(\"probe\")",
    way_out,
    linters: "gofmt goimports golangci-lint staticcheck golint vet",
};

fn way_out(function: Node<'_>, text: &str) -> WayOut {
    let Some(result) = function.child_by_field_name("result") else { return WayOut::returning("") };
    if result.kind() != "parameter_list" {
        return WayOut::returning(&zero(source(result, text)));
    }
    let mut values = Vec::new();
    for declared in result.named_children(&mut result.walk()).filter(|part| !part.is_extra()) {
        let names = declared.children_by_field_name("name", &mut declared.walk()).count();
        values.extend(vec![zero(field(declared, "type", text)); names.max(1)]);
    }
    WayOut::returning(&values.join(", "))
}

/// Spelt as people spell it where that is known, so that a function which returns just that is noticed.
fn zero(kind: &str) -> String {
    match kind {
        "bool" => "false".into(),
        "int" | "int64" | "uint" | "float64" => "0".into(),
        "string" => "\"\"".into(),
        _ if kind == "error" || kind.starts_with('*') || kind.starts_with("[]") => "nil".into(),
        _ => format!("*new({kind})"),
    }
}
