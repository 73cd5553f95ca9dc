//! Divides a file into its functions, and finds the places in each where a fault could go.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use tree_sitter::Node;

use super::passed_over::{gets_no_fault, is_passed_over};
use super::source::{Source, Spot};
use crate::base::text::is_among;
use crate::proof::code::Role;
use crate::proof::code::probing::field;

/// Tokens that a formatter adds, drops or exchanges.
const LAYOUT: &str = "( ) { } , ; : -> ' \" string_start string_end parenthesized_expression typed_parameter";

/// The kinds of parameter that may have a default.
const DEFAULTS: &str =
    "default_parameter typed_default_parameter assignment_pattern required_parameter optional_parameter parameter";

/// A function, or a file less its functions.
pub struct Part<'t> {
    /// `None` for the file.
    pub function: Option<Spot<'t>>,
    pub name: String,
    /// Where a fault could go, in the order of the source.
    pub places: Vec<Place<'t>>,
    /// The file's constants, or the function's parameters that have a default, by their names.
    pub constants: HashMap<&'t str, Spot<'t>>,
    code: DefaultHasher,
}

#[derive(Clone, Copy)]
pub struct Place<'t> {
    pub spot: Spot<'t>,
    pub within: Within,
}

/// What stands between a node and its function.
#[derive(Clone, Copy, Default)]
pub struct Within {
    pub closure: bool,
    /// A loop that ends only when its body sees to that.
    pub open_loop: bool,
    pub loop_head: bool,
    faultless: bool,
}

impl Part<'_> {
    fn new<'t>(function: Option<Spot<'t>>, name: String) -> Part<'t> {
        Part { function, name, places: Vec::new(), constants: HashMap::new(), code: DefaultHasher::new() }
    }

    /// `None` for the file.
    pub fn function_name(&self) -> Option<String> {
        self.function.map(|_| self.name.clone())
    }

    /// Equal for two that differ only in what is passed over, in layout, and in the functions inside them.
    pub fn digest(&self) -> u64 {
        self.code.finish()
    }
}

enum Visit<'t> {
    Enter(Place<'t>),
    Leave,
}

/// The first is the file itself.
pub fn parts<'t>(source: &Source<'t>, root: Node<'t>) -> Vec<Part<'t>> {
    let probing = source.probing();
    let mut parts = vec![Part::new(None, String::new())];
    let mut pending = vec![(0, Visit::Enter(Place { spot: source.root(root), within: Within::default() }))];
    while let Some((mut owner, visit)) = pending.pop() {
        let Visit::Enter(Place { spot, mut within }) = visit else {
            "end".hash(&mut parts[owner].code);
            continue;
        };
        if is_passed_over(source, &spot) {
            continue;
        }
        let kind = spot.node.kind();
        let is_closure = spot.node.is_named() && is_among(probing.closures, kind);
        if (spot.node.is_named() && is_among(probing.functions, kind)) || (is_closure && owner == 0) {
            owner = parts.len();
            parts.push(Part::new(Some(spot), name_of(source, &spot)));
            within = Within::default();
        } else {
            within.closure |= is_closure;
        }
        let part = &mut parts[owner];
        if !is_among(LAYOUT, kind) {
            kind.trim_start_matches("typed_").hash(&mut part.code);
            if spot.node.child_count() == 0 || spot.role == Role::Text {
                source.of(spot.node).trim_matches(['"', '\'']).hash(&mut part.code);
            }
            pending.push((owner, Visit::Leave));
        }
        let is_default = is_among(DEFAULTS, kind) && source.of(spot.node).contains('=') && !within.closure;
        if is_default || (owner == 0 && matches!(spot.role, Role::Assignment | Role::Declaration)) {
            part.constants.insert(target_of(source, spot.node), spot);
        }
        within.faultless |= gets_no_fault(source, &spot);
        if !within.faultless {
            part.places.push(Place { spot, within });
        }
        for child in source.children(&spot).into_iter().rev() {
            pending.push((owner, Visit::Enter(Place { spot: child, within: within.below(&spot, &child) })));
        }
    }
    parts
}

impl Within {
    fn below(mut self, parent: &Spot<'_>, child: &Spot<'_>) -> Self {
        self.faultless |= parent.role == Role::Text;
        if parent.role == Role::Loop {
            self.loop_head = child.field != "body";
            let is_bounded = ["left", "name", "pattern", "variable", "increment", "update"]
                .iter()
                .any(|name| parent.node.child_by_field_name(name).is_some())
                || parent.node.named_child(0).is_some_and(|head| is_among("range_clause for_clause", head.kind()));
            self.open_loop |= !is_bounded;
        }
        self
    }
}

pub fn target_of<'t>(source: &Source<'t>, assignment: Node<'_>) -> &'t str {
    let mut named = ["left", "name", "pattern", "key"].into_iter().map(|name| field(assignment, name, source.text));
    named.find(|name| !name.is_empty()).unwrap_or_default()
}

/// A closure is called by what it is assigned to.
fn name_of(source: &Source<'_>, function: &Spot<'_>) -> String {
    let own = field(function.node, "name", source.text);
    let given = function.parent.map_or("", |parent| target_of(source, parent));
    let name = if own.is_empty() { given } else { own };
    name.rsplit('.').next().unwrap_or(name).to_owned()
}

/// Whether a constant has another value than before, in more than the functions that it holds.
pub fn is_other_data<'t>(old_source: &Source<'t>, old: &Spot<'t>, source: &Source<'t>, new: &Spot<'t>) -> bool {
    parts(old_source, old.node)[0].digest() != parts(source, new.node)[0].digest()
}
