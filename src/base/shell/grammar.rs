//! Gets a true tree from tree-sitter-bash, which misreads some valid scripts, at times with no error.
//!
//! It is given a copy of the script in which what it stumbles on is overwritten. The copy has the same length, so a
//! node's range holds for the script too.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use tree_sitter::{Node, Tree};

use crate::base::syntax;

/// How many bytes may be parsed for one script, counting each time that a part is parsed again.
const MAX_WORK: usize = 8 << 20;
/// Recovery from errors is not linear, so it has a limit of its own.
const MAX_TIME: Duration = Duration::from_secs(3);
/// Over how many lines the command that announces a here-document may go on.
const LONGEST_ANNOUNCEMENT: usize = 50;
/// The nodes in which a line's end cannot stand between two children.
const ONE_LINE: [&str; 9] = [
    "command",
    "concatenation",
    "declaration_command",
    "file_redirect",
    "herestring_redirect",
    "redirected_statement",
    "unset_command",
    "variable_assignment",
    "variable_assignments",
];
const OPENING_WORDS: [&str; 7] = ["{", "if", "for", "while", "until", "case", "!"];

/// What is left to spend on one script and those inside it.
pub struct Budget {
    bytes: usize,
    deadline: Instant,
}

impl Budget {
    pub fn new() -> Self {
        Self { bytes: MAX_WORK, deadline: Instant::now() + MAX_TIME }
    }
}

/// A here-document.
#[derive(Debug, Clone)]
pub struct Document {
    pub text: String,
    /// Its delimiter has no quotes, so the substitutions in it are run.
    pub expands: bool,
}

pub struct Parsed {
    /// `None` if the script is not valid, or is past the limits.
    pub tree: Option<Tree>,
    /// What was parsed. Here-documents are blank in it.
    pub copy: Vec<u8>,
    /// By the place of the `<<` that announces each.
    pub documents: BTreeMap<usize, Document>,
}

pub fn parse(script: &str, budget: &mut Budget) -> Parsed {
    let mut parsed = Parsed { tree: None, copy: with_plain_words(script), documents: BTreeMap::new() };
    let mut last_document = 0..0;
    while let Some(tree) = tree_of(&parsed.copy, budget) {
        let root = tree.root_node();
        // What follows a here-document cannot be trusted until that is taken out.
        if let Some(operator) = descendants(root).find(|(node, parent)| announces_document(*node, parent)) {
            let start = operator.0.start_byte();
            let Some(taken) = take_document(script, start, &last_document, &mut parsed) else { break };
            last_document = taken;
        } else if !mend(root, &mut parsed.copy) {
            parsed.tree = (!root.has_error()).then_some(tree);
            break;
        }
    }
    parsed
}

/// A node and all below it, in the order of the text, each with its parent's kind.
pub fn descendants(root: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str)> {
    let mut pending = vec![(root, "")];
    std::iter::from_fn(move || {
        let (node, parent) = pending.pop()?;
        pending.extend(children(node).into_iter().rev().map(|child| (child, node.kind())));
        Some((node, parent))
    })
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    if node.child_count() == 0 { Vec::new() } else { node.children(&mut node.walk()).collect() }
}

fn tree_of(text: &[u8], budget: &mut Budget) -> Option<Tree> {
    budget.bytes = budget.bytes.checked_sub(text.len())?;
    let is_late = || Instant::now() > budget.deadline;
    if is_late() {
        return None;
    }
    syntax::parse(&tree_sitter_bash::LANGUAGE.into(), text, |_| is_late())
}

/// Overwrites what is an ordinary letter to a shell, and special to the grammar. Inside quotes that does no harm.
fn with_plain_words(script: &str) -> Vec<u8> {
    let bytes = script.as_bytes();
    let mut copy = bytes.to_vec();
    let is_break = |byte: u8| b" \t\n;&|()`".contains(&byte);
    let mut place = 0;
    while let Some(&byte) = bytes.get(place) {
        let before = if place == 0 { b'\n' } else { bytes[place - 1] };
        let after = bytes.get(place + 1).copied().unwrap_or(b'\n');
        match byte {
            b'\\' if after.is_ascii_alphanumeric() => copy[place] = b'_',
            b'\\' => place += 1,
            // `[` is a program like any other. A `]` may close `$[`.
            b'[' if is_break(before) && b" \t".contains(&after) => copy[place] = b'_',
            b']' if before == b' ' && is_break(after) && !is_in_old_arithmetic(&bytes[..place]) => copy[place] = b'_',
            b'$' if after == b'$' => place += 1,
            b'$' if b" \t\n;&|)<>/.,:=+%^\\".contains(&after) => copy[place] = b'_',
            b'0' if before == b' ' && after == b'<' => copy[place] = b'3',
            b'<' if after == b'>' => copy[place] = b'>',
            _ => {}
        }
        place += 1;
    }
    copy
}

fn is_in_old_arithmetic(before: &[u8]) -> bool {
    let bracket = before.iter().rposition(|byte| b"[]".contains(byte));
    bracket.is_some_and(|place| before[..=place].ends_with(b"$["))
}

fn announces_document(node: Node<'_>, parent: &str) -> bool {
    ["<<", "<<-"].contains(&node.kind()) && ["heredoc_redirect", "ERROR"].contains(&parent)
}

/// Makes a plain `<` of the `<<` at this place, and blanks its document. Gives the range from the end of the
/// announcing line to the end of the document, or `None` if nothing ends it.
fn take_document(script: &str, operator: usize, last: &Range<usize>, parsed: &mut Parsed) -> Option<Range<usize>> {
    let announcement = script.get(operator..)?.strip_prefix("<<")?;
    let from_word = announcement.strip_prefix('-').unwrap_or(announcement);
    let word = first_word(from_word.trim_start_matches([' ', '\t']));
    let delimiter = shlex::split(word)?.pop()?;

    let mut line_ends = from_word.match_indices('\n').take(LONGEST_ANNOUNCEMENT).map(|(end, _)| end);
    let word_start = script.len() - from_word.len();
    let line_end = word_start + line_ends.find(|&end| shlex::split(&from_word[..end]).is_some())?;
    // The documents of one line follow each other.
    let start = if line_end == last.start { last.end } else { line_end } + 1;
    let (length, end) = end_of_document(script.get(start..)?, &delimiter)?;

    parsed.copy[operator + 1..word_start].fill(b' ');
    parsed.copy[start..start + end].fill(b' ');
    let document = Document { text: script[start..start + length].to_owned(), expands: word == delimiter };
    parsed.documents.insert(operator, document);
    Some(line_end..start + end)
}

fn first_word(text: &str) -> &str {
    let mut quote = None;
    let ends_word = |letter: char| {
        match quote {
            None if "'\"".contains(letter) => quote = Some(letter),
            Some(open) if open == letter => quote = None,
            _ => {}
        }
        letter == '\n' || (quote.is_none() && " \t;&|<>()".contains(letter))
    };
    &text[..text.find(ends_word).unwrap_or(text.len())]
}

/// Where the line that ends a document begins, and where its delimiter ends.
fn end_of_document(text: &str, delimiter: &str) -> Option<(usize, usize)> {
    let find = |is_end: &dyn Fn(&str) -> bool| {
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            if is_end(line) {
                return Some((start, start + line.find(delimiter)? + delimiter.len()));
            }
            start += line.len();
        }
        None
    };
    let is_exact = |line: &str| line.trim_start_matches('\t').trim_end_matches('\n') == delimiter;
    // Bash lets a substitution close on the same line.
    let closes = |line: &str| line.strip_prefix(delimiter).is_some_and(|rest| rest.starts_with(')'));
    find(&is_exact).or_else(|| find(&closes))
}

/// Overwrites what this tree shows to have been misread. Says whether there was any.
fn mend(root: Node<'_>, copy: &mut [u8]) -> bool {
    let mut is_mended = false;
    for (node, _) in descendants(root) {
        if ONE_LINE.contains(&node.kind()) {
            is_mended |= end_at_line_end(node, copy);
        } else if node.kind() == "negated_command" && node.named_child(0).is_some_and(|inner| is_compound(inner, copy))
        {
            // The grammar has no `!` before a compound command. It is still there to see in the script.
            copy[node.start_byte()] = b' ';
            is_mended = true;
        }
    }
    is_mended
}

fn is_compound(command: Node<'_>, copy: &[u8]) -> bool {
    let name = command.child_by_field_name("name").map(|name| &copy[name.byte_range()]);
    copy[command.byte_range()].starts_with(b"((") || OPENING_WORDS.iter().any(|word| name == Some(word.as_bytes()))
}

/// Puts a `;` for each line's end that a command was read across, as one is after `a | b | c` or `a=1 b=2`.
fn end_at_line_end(node: Node<'_>, copy: &mut [u8]) -> bool {
    let mut is_mended = false;
    let mut previous_end = node.start_byte();
    for child in children(node) {
        if child.kind() == "comment" {
            copy[child.byte_range()].fill(b' ');
            continue;
        }
        // A word may have been given the line's end as its first letter.
        let gap_end = child.start_byte() + usize::from(copy.get(child.start_byte()) == Some(&b'\n'));
        let is_line_end = |&place: &usize| copy[place] == b'\n' && !copy[..place].ends_with(b"\\");
        if previous_end > node.start_byte()
            && let Some(place) = (previous_end..gap_end).find(is_line_end)
        {
            copy[place] = b';';
            is_mended = true;
        }
        previous_end = child.end_byte();
    }
    is_mended
}
