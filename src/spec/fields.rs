//! Reads the front matter's keys into a spec.

use serde::de::DeserializeOwned;

use super::gate::Declared;
use super::{Attachment, Priority, Spec, SpecId, Successors, Verification, id, misplaced, repair};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::yaml::{Field, Node, Value};
use crate::base::{suggest, text, yaml};

/// A key that the front matter may hold.
#[derive(Clone, Copy)]
enum Key {
    Id,
    Title,
    Agent,
    Risk,
    Grill,
    Verification,
    DependsOn,
    Priority,
    Scope,
    Budget,
    Supersedes,
    ImportedFrom,
    Tests,
    Model,
    Reviewer,
    Escalate,
    Attachments,
}

const KEYS: [(&str, Key); 17] = [
    ("id", Key::Id),
    ("title", Key::Title),
    ("agent", Key::Agent),
    ("risk", Key::Risk),
    ("grill", Key::Grill),
    ("verification", Key::Verification),
    ("depends_on", Key::DependsOn),
    ("priority", Key::Priority),
    ("scope", Key::Scope),
    ("budget", Key::Budget),
    ("supersedes", Key::Supersedes),
    ("imported_from", Key::ImportedFrom),
    ("tests", Key::Tests),
    ("model", Key::Model),
    ("reviewer", Key::Reviewer),
    ("escalate", Key::Escalate),
    ("attachments", Key::Attachments),
];
/// Keys that are too like those which users make up, such as `test` and `mode`, for a near miss to be a slip.
const COMMON_WORDS: [&str; 4] = ["tests", "model", "reviewer", "escalate"];

/// Reads the YAML between the two `---` lines. Whatever is wrong with it goes into the spec's findings.
pub fn read(source: &str, first_line: usize, spec: &mut Spec) {
    let repaired = repair::quote_what_was_meant(source, first_line, &mut spec.findings);
    match yaml::parse(&repaired, first_line) {
        Ok(Node { value: Value::Map(fields), .. }) => read_fields(&fields, spec),
        Ok(Node { value: Value::Null, .. }) => {}
        Ok(Node { line, .. }) => {
            let finding = Finding::error(Code::BadFrontMatter, line, "the front matter is not a set of keys");
            spec.findings.push(finding.hint("write one `key: value` a line"));
        }
        Err(finding) => {
            salvage(source, spec);
            spec.findings.push(with_quoting_hint(finding, source, first_line));
        }
    }
}

fn read_fields(fields: &[Field], spec: &mut Spec) {
    let mut seen = [false; KEYS.len()];
    for field in fields {
        let Some(place) = KEYS.iter().position(|(name, _)| name.eq_ignore_ascii_case(&field.key)) else {
            let dropped = misplaced::in_unknown(field);
            if dropped.is_empty() {
                spec.findings.extend(near_miss(field));
            }
            spec.findings.extend(dropped);
            continue;
        };
        if seen[place] {
            spec.findings.push(yaml::duplicate_key(field));
            continue;
        }
        seen[place] = true;
        if field.node.value == Value::Null {
            continue;
        }
        let (name, key) = KEYS[place];
        match key {
            Key::Scope => spec.findings.extend(misplaced::in_scope(field)),
            // Any other key refuses a map for its value.
            Key::Grill
            | Key::Priority
            | Key::ImportedFrom
            | Key::Tests
            | Key::Model
            | Key::Reviewer
            | Key::Attachments
            | Key::Escalate => spec.findings.extend(misplaced::under(&field.node)),
            _ => {}
        }
        let known = KnownField { key, name, line: field.line, node: &field.node };
        if let Err(finding) = known.read_into(spec) {
            spec.findings.push(finding);
        }
    }
}

/// A field whose key is one of [`KEYS`].
struct KnownField<'a> {
    key: Key,
    /// The key in lower case, however it was typed.
    name: &'static str,
    line: usize,
    node: &'a Node,
}

impl KnownField<'_> {
    fn read_into(&self, spec: &mut Spec) -> Result<(), Finding> {
        match self.key {
            Key::Id => {
                spec.lines.id = self.line;
                spec.id = SpecId::parse(self.text()?).map_err(|reason| id::invalid(self.line, &reason))?;
            }
            Key::Title => spec.title = text::one_line(self.text()?),
            Key::Agent => {
                let name = self.text()?.to_lowercase();
                spec.agent = if name == "any" || name.is_empty() { None } else { Some(name) };
            }
            Key::Risk => spec.risk = self.typed().map_err(|finding| finding.hint("use low, medium or high"))?,
            Key::Grill => {
                let declared = self.node.read::<Option<Declared>>();
                spec.gate.declared = declared.map_err(|_| self.ignored("use required or completed"))?;
            }
            Key::Verification => spec.verification = Verification::read(self.node)?,
            Key::DependsOn => {
                spec.lines.depends_on = self.line;
                spec.depends_on = self.typed()?;
            }
            Key::Supersedes => {
                spec.lines.supersedes = self.line;
                spec.supersedes = self.typed()?;
            }
            Key::Attachments => {
                // Other tools list theirs as maps, paths or links, and the key is then left to them.
                let Ok(names) = self.typed::<Vec<String>>() else { return Ok(()) };
                if names.iter().any(|name| name.contains('/')) {
                    return Ok(());
                }
                spec.lines.attachments = Some(self.line);
                spec.attachments = Attachment::all_named(&names).map_err(|reason| {
                    Finding::error(Code::BadAttachment, self.line, reason)
                        .hint("list the names of files in factory/attachments/ID")
                })?;
            }
            Key::ImportedFrom => spec.imported_from = self.node.text().map(str::to_owned),
            Key::Priority => {
                let priority = self.node.text().and_then(Priority::parse);
                spec.priority = priority.ok_or_else(|| self.ignored(Priority::HINT))?;
            }
            // Other tools use `scope:` for a line of prose.
            Key::Scope if self.node.text().is_some() => {
                return Err(self.ignored("give `scope` a `writable` or a `protected` list"));
            }
            Key::Scope => spec.scope = self.typed()?,
            Key::Tests => {
                let when = self.node.text().unwrap_or_default().trim();
                spec.tests_first = when.eq_ignore_ascii_case("first");
                // Any other value is the user's own note.
                if !spec.tests_first && suggest::typo_of(when, ["first"]).is_some() {
                    return Err(self.ignored("did you mean `tests: first`?"));
                }
            }
            Key::Budget => spec.budget = self.typed()?,
            // Any other value of these three is the user's own note.
            Key::Model => spec.staffing.model = self.one_word().map(str::to_owned),
            Key::Reviewer => spec.staffing.reviewer = self.one_word().and_then(|word| word.parse().ok()),
            Key::Escalate if self.node.text().is_some_and(|text| text.contains(',')) => {
                return Err(self.ignored("put the list in brackets, as in [codex, claude:opus]"));
            }
            Key::Escalate if self.node.text().is_some() => {
                spec.staffing.escalate = self.one_word().and_then(|word| word.parse().ok()).map(Successors::OneWord);
            }
            Key::Escalate => {
                let hint = "give a list such as [codex, claude:opus], with no space after a colon";
                spec.staffing.escalate = Some(Successors::List(self.typed().map_err(|_| self.ignored(hint))?));
            }
        }
        Ok(())
    }

    fn one_word(&self) -> Option<&str> {
        self.node.text().map(str::trim).filter(|text| !text.is_empty() && !text.contains(char::is_whitespace))
    }

    fn text(&self) -> Result<&str, Finding> {
        let Some(text) = self.node.text() else {
            let message = format!("`{}` must be one piece of text", self.name);
            return Err(Finding::error(Code::BadValue, self.line, message).hint("put quotes around the value"));
        };
        Ok(text.trim())
    }

    /// Reads the value into a type. A mismatch names the key.
    fn typed<T: DeserializeOwned>(&self) -> Result<T, Finding> {
        self.node
            .read()
            .map_err(|finding| Finding { message: format!("{}: {}", self.name, finding.message), ..finding })
    }

    fn ignored(&self, hint: &str) -> Finding {
        Finding::warning(Code::BadValue, self.line, format!("this `{}` is ignored", self.name)).hint(hint)
    }
}

/// Warns of an unknown key that was probably meant for a known one.
fn near_miss(field: &Field) -> Option<Finding> {
    let meant = match field.key.to_lowercase().as_str() {
        "verify" | "checks" => "verification",
        "depends" | "dependencies" | "after" => "depends_on",
        "tests_first" | "tests-first" => "tests: first",
        typed => suggest::typo_of(typed, KEYS.map(|(name, _)| name)).filter(|meant| !COMMON_WORDS.contains(meant))?,
    };
    let message = format!("the key `{}` is not read", field.key);
    Some(Finding::warning(Code::NearMissKey, field.line, message).hint(format!("did you mean `{meant}`?")))
}

/// Takes the id and title from front matter that cannot be parsed.
pub fn salvage(source: &str, spec: &mut Spec) {
    let value_of = |key| source.lines().find_map(|line| repair::value_of(line, key));
    if let Some(typed) = value_of("id").and_then(unquoted)
        && let Ok(id) = SpecId::parse(&typed)
    {
        spec.id = id;
    }
    if let Some(typed) = value_of("title") {
        spec.title = unquoted(typed).unwrap_or_else(|| typed.to_owned());
    }
}

/// The text that YAML reads a value as, if it reads it as text.
fn unquoted(value: &str) -> Option<String> {
    yaml::parse(value, 1).ok()?.text().map(str::to_owned)
}

/// Moves a syntax error to the line at fault, and shows how to quote that line.
///
/// YAML notices an open bracket or quote only further on, so the fault is the nearest line that fails alone.
fn with_quoting_hint(mut finding: Finding, source: &str, first_line: usize) -> Finding {
    const LOOK_BACK: usize = 20;
    if finding.code != Code::BadYaml {
        return finding;
    }
    let lines: Vec<(usize, &str)> = (first_line..=finding.line).zip(source.lines().map(str::trim)).collect();
    let at_fault = lines.into_iter().rev().take(LOOK_BACK).find(|(_, line)| yaml::parse(line, 1).is_err());
    let Some((number, line)) = at_fault else { return finding };
    finding.line = number;
    let value_start = if line.starts_with("- ") { Some(1) } else { line.find(": ").map(|colon| colon + 1) };
    let Some(value_start) = value_start else { return finding };
    let (lead, value) = line.split_at(value_start);
    finding.hint(format!("if this is text, quote it: {lead} {}", yaml::quote(value.trim())))
}
