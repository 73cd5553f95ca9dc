//! Takes out of Go's tests what only labels them: messages, and the names of subtests and rows.

use crate::proof::code::{Node, Role, names};

/// The usual names of a `*testing.T`.
pub const TESTERS: [&str; 8] = ["t", "b", "f", "tb", "tt", "st", "t1", "t2"];

/// Every way to fail a test is one, whatever its message; and a subtest's name is only a label.
pub fn tidy_call(call: &mut Node) {
    let path = call.path();
    let Some((tester, method)) = path.split_once('.').filter(|(tester, _)| TESTERS.contains(tester)) else {
        return;
    };
    // `f.Error()` may be any error's text.
    let has_message = !call.arguments().is_empty();
    if ["Fail", "FailNow"].contains(&method)
        || (has_message && ["Error", "Errorf", "Fatal", "Fatalf"].contains(&method))
    {
        let parts = [call.leaf(Role::Name, tester), call.leaf(Role::Token, "."), call.leaf(Role::Member, "Fail")];
        call.children = parts.into();
    } else if method == "Run" && call.arguments().len() == 2 {
        call.edit_arguments(|arguments| arguments[0] = arguments[0].leaf(Role::Token, "label"));
    }
}

/// A loop's body is the same with or without a `t.Run` around all of it.
pub fn unwrap_subtest(node: &mut Node) {
    let Some(body) = node.children.iter_mut().find(|child| child.field == "body") else {
        return;
    };
    if let [only] = &body.children[..]
        && only.path() == "t.Run"
        && let Some(inner) = only.arguments().last().and_then(|function| function.child("body"))
    {
        *body = inner.clone();
    }
}

pub fn drop_unused_parameters(function: &mut Node) {
    let Some((body, signature)) = function.children.split_last_mut() else {
        return;
    };
    for list in signature.iter_mut().filter(|child| child.role == Role::Parameters) {
        list.rewrite(&mut |node| node.children.retain(|name| !name.binds || body.mentions(&name.text)));
    }
}

/// A row's `name` is only a label, unless the test reads it.
pub fn drop_labels(function: &mut Node) {
    let read = names::used(function);
    let is_label = |key: &str| {
        ["name", "desc", "description"].contains(&key)
            && !read.iter().any(|path| path.split('.').skip(1).any(|part| part == key))
    };
    function.rewrite(&mut |node| {
        let is_table =
            node.kind == "composite_literal" && node.child("type").is_some_and(|kind| kind.mentions("struct"));
        if let Some(rows) = node.children.last_mut().filter(|_| is_table) {
            for row in &mut rows.children {
                row.children.retain(|field| !is_label(field.text_of("key")));
                row.seal();
            }
            rows.seal();
        }
    });
}
