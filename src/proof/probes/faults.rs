//! Makes the faults: one for a whole function, and one for a line.

use std::ops::Range;

use tree_sitter::Node;

use super::passed_over::{is_label, is_throw};
use super::probe::{Edit, ProbeKind, edited};
use super::source::{Source, Spot};
use super::units::{Place, target_of};
use crate::base::text::is_among;
use crate::proof::code::probing::{WayOut, field};
use crate::proof::code::{Role, Scoping};

/// What a function gives when it has nothing to give.
const NOTHING: [&str; 10] = ["", "None", "nil", "null", "undefined", "pass", "...", ":", "Ok(())", "default"];
/// The other values that an emptied function may give.
const ZEROS: [&str; 5] = ["false", "False", "0", "\"\"", "''"];
/// Shell commands that only arrange the script.
const ARRANGING: &str = "set shift . source trap cd : true";

/// A probe that does not know its function yet.
pub struct Fault {
    pub kind: ProbeKind,
    /// From 1.
    pub line: usize,
    pub change: String,
    pub edits: Vec<Edit>,
    pub inert_edits: Vec<Edit>,
}

impl Fault {
    /// The lines that `edit` touches are kept in a comment at the spot's anchor, for a test that reads the source.
    fn new(source: &Source<'_>, spot: &Spot<'_>, kind: ProbeKind, edit: Edit, change: String) -> Self {
        let lines = source.whole_lines(&edit.range);
        let original = &source.text[lines.clone()];
        let shifted = Edit { range: edit.range.start - lines.start..edit.range.end - lines.start, ..edit.clone() };
        let comment = |code: &str| {
            let opening = format!("{}{}", source.indentation_at(spot.anchor), source.probing().comment);
            Edit::insert(spot.anchor, code.lines().map(|line| format!("{opening} {line}\n")).collect())
        };
        let mut inert_edits = vec![comment(original), comment(&edited(original, [&shifted]))];
        // A test may look for several lines together, which the edit would part at either of its ends.
        let is_indentation =
            source.text[lines.start..edit.range.start].trim_start_matches('\u{feff}').trim().is_empty();
        if !edit.range.is_empty() {
            inert_edits.push(Edit::insert(edit.range.end, " ".into()));
        }
        if !is_indentation {
            inert_edits.push(Edit::insert(edit.range.start, " ".into()));
        }
        Self {
            kind,
            line: spot.node.start_position().row + 1,
            change,
            inert_edits,
            edits: vec![comment(original), edit],
        }
    }
}

fn filled(template: &str, code: &str) -> String {
    template.replacen("{}", code, 1)
}

fn wrap(source: &Source<'_>, node: Node<'_>, template: &str) -> Edit {
    Edit { range: node.byte_range(), text: filled(template, source.of(node).trim_end_matches(';')) }
}

/// Puts a statement before another.
fn put_before(source: &Source<'_>, spot: &Spot<'_>, statement: String) -> Edit {
    let text = match source.own_line(spot.node) {
        Some(start) => format!("{statement}\n{}", source.indentation_at(start)),
        None => format!("{statement}; "),
    };
    Edit::insert(spot.node.start_byte(), text)
}

fn returned_value(statement: &str) -> &str {
    statement.trim_start_matches("return").trim_end_matches(';').trim()
}

/// Has a function return at once. One that could not, or that does just that already, fails at once.
pub fn emptied(source: &Source<'_>, function: &Spot<'_>, title: &str) -> Option<Fault> {
    let probing = source.probing();
    let body = source.children(function).into_iter().find(|child| child.field == "body")?;
    let skipped = format!("the body of {title} was skipped");
    let way_out = match (probing.way_out)(function.node, source.text) {
        WayOut::None => return None,
        WayOut::Instead(template) => {
            let value = body.node.named_child(0).filter(|_| body.node.kind() == "arrow_expression_clause");
            let edit = wrap(source, value.unwrap_or(body.node), template);
            return Some(Fault::new(source, function, ProbeKind::Emptied, edit, skipped));
        }
        WayOut::Return(statement) => Some(statement),
        WayOut::Fail => None,
    };
    let statements = source.statements(&body);
    let is_the_same = |way_out: &String| match &statements[..] {
        [] => true,
        [only] => {
            let value = returned_value(source.of(only.node));
            NOTHING.contains(&value) || value == returned_value(way_out)
        }
        _ => false,
    };
    let (statement, change) = match way_out.filter(|way_out| !is_the_same(way_out)) {
        Some(statement) => (statement, skipped),
        None => (probing.failure.to_owned(), format!("{title} was made to fail when it is called")),
    };
    let guarded = filled(probing.always, &statement);
    let mut fault = match statements.first() {
        Some(first) => Fault::new(source, first, ProbeKind::Emptied, put_before(source, first, guarded), change),
        None if source.of(body.node).starts_with('{') => {
            let edit = Edit::insert(body.node.start_byte() + 1, guarded);
            Fault::new(source, function, ProbeKind::Emptied, edit, change)
        }
        None => return None,
    };
    if let Some(first) = statements.first().filter(|first| source.own_line(first.node).is_some()) {
        fault.inert_edits.push(put_before(source, first, filled(probing.never, &statement)));
    }
    Some(Fault { line: function.node.start_position().row + 1, ..fault })
}

/// Whether a function's one statement says that it is not implemented.
pub fn is_stub(source: &Source<'_>, function: &Spot<'_>) -> bool {
    let Some(body) = source.children(function).into_iter().find(|child| child.field == "body") else { return false };
    let [only] = source.statements(&body)[..] else { return false };
    let code = source.of(only.node).to_lowercase().replace([' ', '_'], "");
    let fails = ["raise", "throw", "panic", "todo!", "unimplemented!"].iter().any(|word| code.starts_with(word));
    fails && ["notimplemented", "notyet", "unimplemented", "todo"].iter().any(|words| code.contains(words))
}

/// Gives a constant its old value.
pub fn restored(source: &Source<'_>, constant: &Spot<'_>, old: &str) -> Fault {
    let change = format!("`{}` got its old value back", target_of(source, constant.node));
    let edit = Edit { range: constant.node.byte_range(), text: old.to_owned() };
    Fault::new(source, constant, ProbeKind::Restored, edit, change)
}

/// The fault that suits a node, if any does. `function` is the one that holds it.
pub fn small(source: &Source<'_>, place: &Place<'_>, function: Option<&Spot<'_>>) -> Option<Fault> {
    condition(source, place)
        .or_else(|| dropped(source, place))
        .or_else(|| operator(source, place))
        .or_else(|| returned(source, place, function?))
        .or_else(|| literal(source, place))
        .or_else(|| if function.is_none() { text_constant(source, &place.spot) } else { None })
}

fn condition(source: &Source<'_>, &Place { spot, within }: &Place<'_>) -> Option<Fault> {
    let is_choice = spot.parent.is_some_and(|parent| !parent.kind().contains("switch"));
    if spot.field != "condition" || !spot.node.is_named() || !is_choice || within.loop_head {
        return None;
    }
    let inner = spot.node.named_child(0).filter(|_| spot.node.kind() == "parenthesized_expression");
    let node = inner.unwrap_or(spot.node);
    // Rust's `if let` cannot stand in parentheses.
    if node.kind().starts_with("let_") {
        return None;
    }
    let change = format!("{} was made false", source.quote(node));
    Some(Fault::new(source, &spot, ProbeKind::Condition, wrap(source, node, source.probing().false_condition), change))
}

/// The bytes of the one statement that a condition guards. To drop it would be to force the condition again.
pub fn guarded_by(source: &Source<'_>, condition: &Spot<'_>) -> Option<Range<usize>> {
    let block = condition.parent?.child_by_field_name("consequence")?;
    let statements = source.statements(&Spot { node: block, role: Role::Block, ..*condition });
    let is_one_line = statements.first().is_some_and(|only| !source.of(only.node).contains('\n'));
    let is_one = statements.len() == 1 && (is_one_line || is_throw(statements[0].node.kind()));
    is_one.then(|| block.byte_range())
}

fn dropped(source: &Source<'_>, &Place { spot, within }: &Place<'_>) -> Option<Fault> {
    source.own_line(spot.node).filter(|_| spot.is_statement)?;
    let wrapper = source.probing().expression_statement;
    let is_wrapped = spot.node.kind() == wrapper;
    let inner = if is_wrapped { source.children(&spot).into_iter().next()? } else { spot };
    let code = source.of(inner.node);
    let kind = inner.node.kind();
    let can_go = match inner.role {
        // A loop might never end without it.
        Role::Assignment => !within.open_loop && changes_what_exists(source, inner.node),
        Role::Call if is_wrapped || wrapper.is_empty() => {
            let head = code.split([' ', '(']).next().unwrap_or_default();
            !is_among(ARRANGING, head) && !is_among("super this require require_relative private", head)
        }
        _ => {
            is_throw(kind)
                || kind == "pipeline"
                || (is_wrapped && is_among("await await_expression try_expression", kind))
        }
    };
    if !can_go {
        return None;
    }
    let change = format!("{} was dropped", source.quote(spot.node));
    Some(Fault::new(source, &spot, ProbeKind::Dropped, wrap(source, spot.node, source.probing().never), change))
}

/// To drop the line that first gives a name its value would only make the next one crash.
fn changes_what_exists(source: &Source<'_>, assignment: Node<'_>) -> bool {
    let target = target_of(source, assignment);
    let value = field(assignment, "right", source.text);
    let is_compound = !["", "="].contains(&field(assignment, "operator", source.text));
    // `T = TypeVar("T")` only names itself.
    let mut words = value
        .split(['"', '\''])
        .step_by(2)
        .flat_map(|code| code.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let is_export = target.contains("exports") || target.contains("prototype");
    !value.is_empty()
        && target != "_"
        && !is_export
        && (source.code.scoping() == Scoping::Declared
            || is_compound
            || target.contains(['.', '[', '@'])
            || words.any(|word| word == target))
}

fn operator(source: &Source<'_>, &Place { spot, within }: &Place<'_>) -> Option<Fault> {
    let operation = spot.parent.filter(|_| spot.field.starts_with("operator"))?;
    if !is_among("binary binary_expression binary_operator boolean_operator comparison_operator", operation.kind()) {
        return None;
    }
    let old = source.of(spot.node);
    let joins_text = || source.of(operation).contains(['"', '\'', '`']);
    let new = match old {
        "<" if within.loop_head => "<=",
        "<=" if within.loop_head => "<",
        ">" if within.loop_head => ">=",
        ">=" if within.loop_head => ">",
        _ if within.loop_head => return None,
        "==" => "!=",
        "!=" => "==",
        "===" => "!==",
        "!==" => "===",
        "<" => ">=",
        "<=" => ">",
        ">" => "<=",
        ">=" => "<",
        "&&" => "||",
        "||" => "&&",
        "and" => "or",
        "or" => "and",
        "is" => "is not",
        "is not" => "is",
        "not in" => "in",
        "in" if operation.kind() == "comparison_operator" => "not in",
        "+" if !joins_text() && !within.open_loop => "-",
        "-" | "*" if !joins_text() && !within.open_loop => "+",
        "/" if !joins_text() && !within.open_loop => "*",
        _ => return None,
    };
    let change = format!("`{old}` became `{new}` in {}", source.quote(operation));
    let edit = Edit { range: spot.node.byte_range(), text: new.to_owned() };
    Some(Fault::new(source, &spot, ProbeKind::Operator, edit, change))
}

fn returned(source: &Source<'_>, &Place { spot, within }: &Place<'_>, function: &Spot<'_>) -> Option<Fault> {
    let statement = source.of(spot.node);
    let is_return = statement.starts_with("return ") && spot.is_statement && !within.closure;
    let value = returned_value(statement);
    let is_nothing = |part: &str| NOTHING.contains(&part) || ZEROS.contains(&part) || part.ends_with("(nil)");
    if !is_return || value.split(", ").all(is_nothing) {
        return None;
    }
    let WayOut::Return(way_out) = (source.probing().way_out)(function.node, source.text) else { return None };
    let body = source.children(function).into_iter().find(|child| child.field == "body")?;
    let is_all_of_it = source.statements(&body).first().is_some_and(|first| first.node == spot.node);
    if is_all_of_it || value == returned_value(&way_out) {
        return None;
    }
    let change = format!("{} lost its value", source.quote(spot.node));
    let edit = put_before(source, &spot, filled(source.probing().always, &way_out));
    Some(Fault::new(source, &spot, ProbeKind::Returned, edit, change))
}

fn literal(source: &Source<'_>, &Place { spot, within }: &Place<'_>) -> Option<Fault> {
    // An argument is often a size or a time that no test is about.
    let is_argument = spot.parent.is_some_and(|parent| parent.kind().contains("argument"));
    if spot.role != Role::Literal || is_argument || within.loop_head || within.open_loop {
        return None;
    }
    let old = source.of(spot.node);
    let new = match old {
        "true" => "false".to_owned(),
        "false" => "true".to_owned(),
        "True" => "False".to_owned(),
        "False" => "True".to_owned(),
        number => number.parse::<u64>().ok()?.checked_add(1)?.to_string(),
    };
    let change = format!("`{old}` became `{new}` in {}", source.quote(spot.parent?));
    Some(Fault::new(source, &spot, ProbeKind::Literal, Edit { range: spot.node.byte_range(), text: new }, change))
}

/// Adds a letter to a string or a pattern that is a constant's value.
fn text_constant(source: &Source<'_>, spot: &Spot<'_>) -> Option<Fault> {
    let name = target_of(source, spot.parent?);
    if spot.role != Role::Text || !is_among("right value", spot.field) || is_label(name.trim_start_matches("exports."))
    {
        return None;
    }
    let is_quote = |letter| ['"', '\'', '`', '/'].contains(&letter);
    let quoted = source.of(spot.node).trim_start_matches(|letter| !is_quote(letter));
    let opening = quoted.chars().next()?;
    let inside = Some(quoted.trim_start_matches(opening)).filter(|inside| !inside.is_empty())?;
    let edit = Edit::insert(spot.node.end_byte() - inside.len(), "x".into());
    let fault =
        Fault::new(source, spot, ProbeKind::Literal, edit, format!("{} gained a letter", source.quote(spot.node)));
    // A space inside it would be a fault too.
    Some(Fault { inert_edits: fault.edits[..1].to_vec(), ..fault })
}
