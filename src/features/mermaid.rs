//! Mermaid diagrams. Nodes are numbered and labels escaped, so that no name is read as syntax.

use crate::engine::Definition;

pub fn label(text: &str) -> String {
    let escaped = |letter: char| {
        if letter.is_alphanumeric() || " _-.,".contains(letter) {
            letter.to_string()
        } else {
            format!("#{};", u32::from(letter))
        }
    };
    crate::base::text::one_line(text).chars().map(escaped).collect()
}

pub fn of_definition(definition: &Definition) -> String {
    let places: std::collections::HashMap<&str, usize> =
        definition.states.iter().map(|state| state.id.as_str()).zip(0..).collect();
    let node = |id: &str| format!("s{}", places.get(id).unwrap_or(&0));
    let mut lines = vec!["stateDiagram-v2".to_owned()];
    lines
        .extend(definition.states.iter().map(|state| format!("state \"{}\" as {}", label(&state.id), node(&state.id))));
    lines.push(format!("[*] --> {}", node(&definition.initial_state)));
    lines.extend(
        definition
            .transitions
            .iter()
            .map(|step| format!("{} --> {}: {}", node(&step.from), node(&step.to), label(&step.id))),
    );
    lines.extend(
        definition.states.iter().filter(|state| state.is_terminal).map(|state| format!("{} --> [*]", node(&state.id))),
    );
    lines.join("\n    ") + "\n"
}
