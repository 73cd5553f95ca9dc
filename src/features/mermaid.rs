//! Mermaid diagrams. Nodes are numbered and labels escaped, so that no name is read as syntax.

use std::collections::HashMap;

use crate::base::text::one_line;
use crate::engine::Definition;

/// Puts text on one line, with each character that could be syntax as an entity.
pub fn label(text: &str) -> String {
    let mut label = String::new();
    for letter in one_line(text).chars() {
        if letter.is_alphanumeric() || " _-.,".contains(letter) {
            label.push(letter);
        } else {
            label += &format!("#{};", u32::from(letter));
        }
    }
    label
}

/// Draws a loop definition as a state diagram.
pub fn of_definition(definition: &Definition) -> String {
    let places: HashMap<&str, usize> = definition.states.iter().map(|state| state.id.as_str()).zip(0..).collect();
    let node = |id: &str| format!("s{}", places.get(id).unwrap_or(&0));
    let mut lines = vec!["stateDiagram-v2".to_owned()];
    for state in &definition.states {
        lines.push(format!("state \"{}\" as {}", label(&state.id), node(&state.id)));
    }
    lines.push(format!("[*] --> {}", node(&definition.initial_state)));
    for transition in &definition.transitions {
        lines.push(format!("{} --> {}: {}", node(&transition.from), node(&transition.to), label(&transition.id)));
    }
    for state in definition.states.iter().filter(|state| state.is_terminal) {
        lines.push(format!("{} --> [*]", node(&state.id)));
    }
    lines.join("\n    ") + "\n"
}
