//! How Ruby is broken on purpose.

use tree_sitter::Node;

use crate::proof::code::probing::{Probing, WayOut, has_body_of_kind};

pub const PROBING: Probing = Probing {
    comment: "#",
    functions: "method singleton_method",
    closures: "lambda",
    statement_lists: "",
    expression_statement: "",
    passed_over: "",
    always: "{} if true",
    never: "({}) if false",
    false_condition: "({}) && false",
    failure: "raise \"probe\"",
    way_out,
    linters: "rubocop standardrb",
};

fn way_out(function: Node<'_>, _text: &str) -> WayOut {
    if has_body_of_kind(function, "body_statement") {
        WayOut::returning("")
    } else if function.kind() == "lambda" {
        WayOut::None
    } else {
        WayOut::Instead("true ? nil : ({})")
    }
}
