//! A script as a shell groups it: statements of pipelines of stages.
//!
//! The grammar nests `&&`, `|`, `!` and redirections in its own way, so those are laid flat and grouped again.

use std::ops::Range;

use tree_sitter::Node;

use super::command::{Command, Script};
use super::grammar::{Parsed, children};
use crate::base::text::is_among;

/// How deep compound commands may nest.
const MAX_NESTING: usize = 64;
/// No program has such a name, so a tree that says so is wrong.
const RESERVED: &str = "if then elif else fi do done while until for case esac { }";

/// Pipelines that are joined by `&&` and `||`.
#[derive(Debug, Default)]
pub struct Statement {
    /// Never empty.
    pub pipelines: Vec<Pipeline>,
    pub span: Range<usize>,
    /// Where the `&` ends that puts it in the background.
    pub ampersand: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Pipeline {
    /// It runs only if what came before it failed.
    pub follows_or: bool,
    pub is_negated: bool,
    /// Never empty.
    pub stages: Vec<Stage>,
    pub span: Range<usize>,
}

/// A simple or a compound command.
#[derive(Debug, Default)]
pub struct Stage {
    pub span: Range<usize>,
    /// Of a compound command, only its redirections.
    pub command: Command,
    /// The variables that it sets.
    pub assigned: Vec<String>,
    /// The statements inside a compound command.
    pub parts: Vec<(Part, Vec<Statement>)>,
    /// The scripts of its substitutions.
    pub substitutions: Vec<String>,
    /// Text in which substitutions are run, and which has not been searched for them.
    pub expanded: Vec<String>,
    /// What a here-document or a here-string gives it to read.
    pub fed: Option<String>,
    /// The ranges of the span that hold no words.
    cuts: Vec<Range<usize>>,
    is_simple: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Condition,
    /// Runs at most once, and then gives the command its status.
    Branch,
    LoopBody,
    Function(String),
}

/// The statements of a script, or `None` if it cannot be read.
pub fn statements(script: &str, parsed: &Parsed) -> Option<Vec<Statement>> {
    Reader { script, parsed }.list(&children(parsed.tree.as_ref()?.root_node()), 0)
}

struct Reader<'a> {
    script: &'a str,
    parsed: &'a Parsed,
}

impl Reader<'_> {
    fn list(&self, nodes: &[Node<'_>], depth: usize) -> Option<Vec<Statement>> {
        if depth > MAX_NESTING {
            return None;
        }
        let mut list: Vec<Statement> = Vec::new();
        for &node in nodes {
            if node.kind() == "&" {
                list.last_mut()?.ampersand = Some(node.end_byte());
            } else if node.is_named() && node.kind() != "comment" {
                list.push(self.statement(node, depth)?);
            }
        }
        Some(list)
    }

    fn statement(&self, node: Node<'_>, depth: usize) -> Option<Statement> {
        let mut pipelines = vec![Pipeline::default()];
        let mut pending = vec![node];
        let mut is_stage_open = false;
        while let Some(node) = pending.pop() {
            let pipeline = pipelines.last_mut()?;
            match node.kind() {
                "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                    pending.extend(children(node).into_iter().rev());
                }
                "comment" | "!" => {}
                "|" | "|&" => is_stage_open = false,
                joint @ ("&&" | "||") => {
                    pipelines.push(Pipeline { follows_or: joint == "||", ..Pipeline::default() });
                    is_stage_open = false;
                }
                _ => {
                    if !is_stage_open {
                        pipeline.stages.push(Stage { span: node.byte_range(), ..Stage::default() });
                        is_stage_open = true;
                    }
                    let stage = pipeline.stages.last_mut()?;
                    stage.span.end = node.end_byte();
                    self.add(node, stage, depth)?;
                }
            }
        }
        for pipeline in &mut pipelines {
            self.finish(pipeline)?;
        }
        let span = pipelines.first()?.span.start..pipelines.last()?.span.end;
        Some(Statement { pipelines, span, ampersand: None })
    }

    fn finish(&self, pipeline: &mut Pipeline) -> Option<()> {
        pipeline.span = pipeline.stages.first()?.span.start..pipeline.stages.last()?.span.end;
        while let Some(before) = self.script.get(..pipeline.span.start)?.trim_end_matches([' ', '\t']).strip_suffix('!')
        {
            pipeline.is_negated = !pipeline.is_negated;
            pipeline.span.start = before.len();
        }
        for stage in pipeline.stages.iter_mut().filter(|stage| stage.is_simple) {
            let text = self.without(stage.span.clone(), &stage.cuts)?;
            if text.split_whitespace().next().is_some_and(|word| is_among(RESERVED, word)) {
                return None;
            }
            // `shlex` takes a continued line between two words for an empty word.
            match shlex::split(&text.replace(" \\\n", " ")) {
                Some(words) => stage.command.set_words(words),
                None => stage.command.is_unknown = true,
            }
        }
        Some(())
    }

    /// Adds a command, or one of its redirections, to a stage.
    fn add(&self, node: Node<'_>, stage: &mut Stage, depth: usize) -> Option<()> {
        let inside = children(node);
        match node.kind() {
            "file_redirect" | "herestring_redirect" => self.add_redirect(node, stage)?,
            "variable_assignment" => {
                stage.assigned.push(self.text(node.child_by_field_name("name")?)?.to_owned());
                self.add_substitutions(node, stage)?;
                stage.cuts.push(node.byte_range());
            }
            "command" | "variable_assignments" => self.add_simple(&inside, stage, depth)?,
            "declaration_command" | "unset_command" => {
                stage.is_simple = true;
                self.add_substitutions(node, stage)?;
            }
            "test_command" => self.add_expression("[[", node, stage)?,
            "compound_statement" if inside.first()?.kind() == "((" => self.add_expression("((", node, stage)?,
            "compound_statement" | "subshell" => stage.parts.push((Part::Branch, self.list(&inside, depth + 1)?)),
            "if_statement" | "elif_clause" | "else_clause" => self.add_branches(&inside, stage, depth)?,
            "while_statement" | "for_statement" | "c_style_for_statement" => {
                let (body, head) = inside.split_last()?;
                if node.kind() == "while_statement" {
                    stage.parts.push((Part::Condition, self.list(head, depth + 1)?));
                } else {
                    head.iter().try_for_each(|word| self.add_substitutions(*word, stage))?;
                }
                stage.parts.push((Part::LoopBody, self.list(&children(*body), depth + 1)?));
            }
            "case_statement" => {
                self.add_substitutions(node.child_by_field_name("value")?, stage)?;
                for item in inside.iter().filter(|child| child.kind() == "case_item") {
                    let item = children(*item);
                    let (patterns, body) = item.split_at(item.iter().position(|child| child.kind() == ")")?);
                    patterns.iter().try_for_each(|word| self.add_substitutions(*word, stage))?;
                    stage.parts.push((Part::Branch, self.list(body, depth + 1)?));
                }
            }
            "function_definition" => {
                let name = self.text(node.child_by_field_name("name")?)?.to_owned();
                let body = self.list(&[node.child_by_field_name("body")?], depth + 1)?;
                stage.parts.push((Part::Function(name), body));
                if let Some(redirect) = node.child_by_field_name("redirect") {
                    self.add_redirect(redirect, stage)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn add_simple(&self, nodes: &[Node<'_>], stage: &mut Stage, depth: usize) -> Option<()> {
        stage.is_simple = true;
        for &node in nodes {
            match node.kind() {
                "variable_assignment" | "file_redirect" | "herestring_redirect" => self.add(node, stage, depth)?,
                // As in `time (a)`.
                "subshell" => {
                    self.add(node, stage, depth)?;
                    stage.cuts.push(node.byte_range());
                }
                kind => {
                    let known = stage.substitutions.len();
                    self.add_substitutions(node, stage)?;
                    stage.command.is_unknown |= kind == "command_name" && stage.substitutions.len() > known;
                }
            }
        }
        Some(())
    }

    /// Adds `[[ ... ]]` or `(( ... ))`, as a program with one argument.
    fn add_expression(&self, program: &str, node: Node<'_>, stage: &mut Stage) -> Option<()> {
        stage.command.words = vec![program.to_owned(), self.text(node)?.to_owned()];
        self.add_substitutions(node, stage)
    }

    fn add_branches(&self, nodes: &[Node<'_>], stage: &mut Stage, depth: usize) -> Option<()> {
        let then = nodes.iter().position(|node| node.kind() == "then").unwrap_or(0);
        let end = nodes.iter().position(|node| node.kind().ends_with("_clause")).unwrap_or(nodes.len());
        stage.parts.push((Part::Condition, self.list(&nodes[..then], depth + 1)?));
        stage.parts.push((Part::Branch, self.list(nodes.get(then..end)?, depth + 1)?));
        let mut clauses = nodes[end..].iter().filter(|node| node.kind().ends_with("_clause"));
        clauses.try_for_each(|clause| self.add(*clause, stage, depth))
    }

    fn add_redirect(&self, node: Node<'_>, stage: &mut Stage) -> Option<()> {
        let known = stage.cuts.len();
        self.add_substitutions(node, stage)?;
        let inside = children(node);
        let place = inside.iter().position(|child| !child.is_named())?;
        let operator = inside[place];
        // The grammar takes every further word for a target too.
        let Some(target) = inside.get(place + 1).filter(|_| !operator.kind().ends_with('-')) else {
            stage.cuts.push(node.start_byte()..operator.end_byte());
            return Some(());
        };
        let text = self.without(target.byte_range(), &stage.cuts[known..])?;
        let word = shlex::split(&text).map_or(text, |words| words.join(" "));
        stage.cuts.push(node.start_byte()..target.end_byte());

        let is_descriptor = word == "-" || word.parse::<u32>().is_ok();
        if let Some(document) = self.parsed.documents.get(&operator.start_byte()) {
            stage.expanded.extend(document.expands.then(|| document.text.clone()));
            stage.fed = Some(document.text.clone());
        } else if operator.kind() == "<<<" {
            stage.fed = Some(word);
        } else if operator.kind() == "<" {
            stage.command.input = Some(word);
        } else if word.is_empty() {
            // A substitution names the file.
            stage.command.is_unknown |= target.kind() != "process_substitution";
        } else if !(word.starts_with("/dev/") || operator.kind().ends_with('&') && is_descriptor) {
            stage.command.writes.push(word);
        }
        Some(())
    }

    fn add_substitutions(&self, node: Node<'_>, stage: &mut Stage) -> Option<()> {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            let text = self.text(node)?;
            match node.kind() {
                "command_substitution" | "process_substitution" => {
                    // In a string, the grammar gives it the blanks before it.
                    let text = text.trim_start();
                    if text.ends_with('`') {
                        // The grammar reads two that stand side by side as one.
                        stage.substitutions.extend(text.split('`').skip(1).step_by(2).map(str::to_owned));
                    } else {
                        stage.substitutions.push(text.get(2..text.len().checked_sub(1)?)?.to_owned());
                    }
                    stage.cuts.push(node.end_byte() - text.len()..node.end_byte());
                }
                "word" | "regex" if text.contains('`') || text.contains("$(") => stage.expanded.push(text.to_owned()),
                _ => pending.extend(children(node).into_iter().rev()),
            }
        }
        Some(())
    }

    fn text(&self, node: Node<'_>) -> Option<&str> {
        self.script.get(node.byte_range())
    }

    /// The text of a span, less some ranges in it.
    fn without(&self, span: Range<usize>, cuts: &[Range<usize>]) -> Option<String> {
        let mut cuts: Vec<_> = cuts.iter().filter(|cut| span.contains(&cut.start)).collect();
        cuts.sort_by_key(|cut| cut.start);
        let mut text = String::new();
        let mut place = span.start;
        for cut in cuts {
            text.push_str(self.script.get(place..cut.start.max(place))?);
            place = place.max(cut.end);
        }
        text.push_str(self.script.get(place..span.end.max(place))?);
        Some(text)
    }
}

impl Stage {
    /// The text that it gives to a shell to run, as in `sh -c TEXT` or `sh <<END`.
    pub fn inner_script(&self) -> Option<String> {
        if self.command.program() == "eval" {
            return Some(self.command.words[1..].join(" "));
        }
        match self.command.script()? {
            Script::Text(text) => Some(text.to_owned()),
            Script::Input => self.fed.clone(),
            Script::File(_) => None,
        }
    }
}
