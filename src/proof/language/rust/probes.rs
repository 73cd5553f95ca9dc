//! How Rust is broken on purpose.

use tree_sitter::Node;

use crate::base::text::is_among;
use crate::proof::code::probing::{Probing, WayOut, field, source};

pub const PROBING: Probing = Probing {
    comment: "//",
    functions: "function_item",
    closures: "closure_expression async_block",
    statement_lists: "",
    expression_statement: "expression_statement",
    passed_over: "use_declaration attribute_item inner_attribute_item macro_definition token_tree_pattern",
    always: "if true { {}; }",
    never: "if false { {}; }",
    false_condition: "({}) && false",
    failure: "panic!()",
    way_out,
    linters: "clippy fmt rustfmt cargo-clippy",
};

const WITH_DEFAULT: &str = "String Vec VecDeque Option HashMap HashSet BTreeMap BTreeSet PathBuf Duration";

fn way_out(function: Node<'_>, text: &str) -> WayOut {
    let Some(kind) = function.child_by_field_name("return_type") else {
        return if function.kind() == "function_item" { WayOut::returning("") } else { WayOut::None };
    };
    empty_value(kind, text, 0).map_or(WayOut::Fail, |value| WayOut::returning(&value))
}

/// A value of a type, where its name alone says how to make one.
fn empty_value(kind: Node<'_>, text: &str, depth: usize) -> Option<String> {
    let whole = if kind.kind() == "generic_type" { field(kind, "type", text) } else { source(kind, text) };
    let value = match whole.rsplit("::").next().unwrap_or(whole) {
        "bool" => "false",
        "f32" | "f64" => "0.0",
        "()" => "()",
        "Option" => "None",
        "Result" if kind.kind() != "generic_type" => "Ok(())",
        "Result" if depth == 0 => {
            let first = kind.child_by_field_name("type_arguments")?.named_child(0)?;
            return Some(format!("Ok({})", empty_value(first, text, depth + 1)?));
        }
        name if kind.kind() == "primitive_type" && name.starts_with(['u', 'i']) => "0",
        _ if kind.kind() == "reference_type" && field(kind, "type", text) == "str" => "\"\"",
        name if is_among(WITH_DEFAULT, name) => "Default::default()",
        _ => return None,
    };
    Some(value.to_owned())
}
