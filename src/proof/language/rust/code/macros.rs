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
    for place in 2..tokens.len() {
        if tokens[place - 2].text == "format" && tokens[place - 1].is_token("!") {
            spell_out_captures(&mut tokens[place].children);
            tokens[place].seal();
        }
    }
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
        "format" => return node.edit_arguments(spell_out_captures),
        "panic" | "unreachable" | "unimplemented" | "todo" => 0,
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

/// Makes `format!("{a}")` into `format!("{}", a)`, in which `a` is seen to be used.
fn spell_out_captures(arguments: &mut Vec<Node>) {
    let Some(template) = arguments.first().filter(|first| first.role == Role::Text).cloned() else {
        return;
    };
    let mut given = arguments.split_off(1).into_iter();
    let mut plain = String::new();
    let mut rest = template.text.as_str();
    while let Some((before, after)) = rest.split_once('{') {
        let length = after.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(after.len());
        plain.push_str(before);
        plain.push('{');
        rest = if let Some(escaped) = after.strip_prefix('{') {
            plain.push('{');
            escaped
        } else {
            arguments.extend(if length == 0 {
                given.next()
            } else {
                Some(template.leaf(Role::Name, &after[..length]))
            });
            &after[length..]
        };
    }
    arguments.extend(given);
    arguments[0] = template.leaf(Role::Text, plain + rest);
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
