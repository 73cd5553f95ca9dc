//! Gives a macro's tokens the shape that the grammar leaves them without.

use crate::proof::code::{Effect, Node, Role, names};

/// Groups the tokens between brackets into arguments, entries or statements.
pub fn shape(tree: &mut Node) {
    let mut tokens = std::mem::take(&mut tree.children);
    tokens.pop();
    let opening = if tokens.is_empty() { String::new() } else { tokens.remove(0).text };
    let has_statements = tokens.iter().any(|token| token.is_token(";") || token.is_token("fn"));
    tree.role = match opening.as_str() {
        "{" if has_statements || tokens.get(1).is_some_and(|token| token.is_token("!")) => Role::Block,
        "(" => Role::Arguments,
        _ => Role::List,
    };
    let separator = if tree.role == Role::Block { ";" } else { "," };
    let mut piece = Vec::new();
    for token in tokens {
        let ends_block = tree.role == Role::Block && token.role == Role::Block;
        let is_separator = token.is_token(separator);
        if !is_separator {
            piece.push(token);
        }
        if is_separator || ends_block {
            tree.children.extend(join(std::mem::take(&mut piece)));
        }
    }
    tree.children.extend(join(piece));
}

fn join(mut tokens: Vec<Node>) -> Option<Node> {
    if tokens.len() == 1 && !tokens[0].is_token("return") {
        return tokens.pop();
    }
    let is_macro = matches!(&tokens[..], [name, bang, _] if name.role == Role::Name && bang.is_token("!"));
    let is_jump =
        ["return", "continue", "break"].contains(&tokens.first()?.text.as_str()) && tokens[0].role != Role::Text;
    let mut node = Node::joining(if is_jump { Role::Jump } else { Role::Other }, tokens)?;
    if is_macro {
        node.role = Role::Call;
        tidy(&mut node);
        node.effect = effect(&node, &node.path());
    }
    Some(node.sealed())
}

/// Ends a macro's name in `!`, since no function can hide it, and drops an assertion's message.
pub fn tidy(node: &mut Node) {
    if let Some(name) = node.children.iter_mut().find(|child| child.role == Role::Name) {
        name.text.push('!');
        name.seal();
    }
    let operands = match names::last(&node.path()).trim_end_matches('!').trim_start_matches("prop_") {
        "panic" | "unreachable" => 0,
        "assert" | "debug_assert" => 1,
        "assert_eq" | "assert_ne" | "debug_assert_eq" => 2,
        _ => return,
    };
    node.edit_arguments(|arguments| {
        // A comma also stands in `f::<A, B>()` and `|a, b|`, so a message is known by its string.
        let message = arguments.iter().skip(operands).position(|argument| argument.role == Role::Text);
        let is_split =
            |argument: &Node| argument.children.iter().any(|token| token.is_token("<") || token.is_token("|"));
        if let Some(place) = message.filter(|_| !arguments.iter().take(operands).any(is_split)) {
            arguments.truncate(operands + place);
        }
    });
}

pub fn effect(node: &Node, path: &str) -> Option<Effect> {
    let name = names::last(path);
    match name.trim_end_matches('!') {
        "" => None,
        "exit" | "_exit" if node.arguments().len() == 1 && node.arguments()[0].text == "0" => Some(Effect::Exit),
        "cfg" if node.mentions("test") => Some(Effect::DetectRunner),
        "panic" | "unreachable" => Some(Effect::Throw),
        "println" | "eprintln" | "print" | "eprint" | "dbg" => Some(Effect::Print),
        "prop_assume" => Some(Effect::Skip),
        "clear" | "pop" | "truncate" | "retain" | "remove" | "drain" => Some(Effect::Shrink),
        bare if bare.split('_').any(|word| word == "assert") => Some(Effect::Assert),
        _ => None,
    }
}
