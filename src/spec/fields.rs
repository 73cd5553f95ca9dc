//! Reads the front matter's keys into a spec.

use super::gate::Declared;
use super::{Priority, Spec, SpecId, Verification, id, repair};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::yaml::{Field, Node, Value};
use crate::base::{suggest, text, yaml};

const KEYS: [&str; 12] = [
    "id",
    "title",
    "agent",
    "risk",
    "grill",
    "verification",
    "depends_on",
    "priority",
    "scope",
    "budget",
    "supersedes",
    "imported_from",
];

pub fn read(source: &str, first_line: usize, spec: &mut Spec) {
    let repaired = repair::quote_what_was_meant(source, first_line, &mut spec.findings);
    let fields = match yaml::parse(&repaired, first_line) {
        Ok(Node { value: Value::Map(fields), .. }) => fields,
        Ok(Node { value: Value::Null, .. }) => Vec::new(),
        Ok(Node { line, .. }) => {
            let finding = Finding::error(Code::BadFrontMatter, line, "the front matter is not a set of keys");
            return spec.findings.push(finding.hint("write one `key: value` a line"));
        }
        Err(finding) => {
            salvage(source, spec);
            return spec.findings.push(with_quoting_hint(finding, source, first_line));
        }
    };
    let mut seen = [false; KEYS.len()];
    for field in &fields {
        let Some(known) = KEYS.iter().position(|key| key.eq_ignore_ascii_case(&field.key)) else {
            spec.findings.extend(near_miss(field));
            continue;
        };
        if std::mem::replace(&mut seen[known], true) {
            spec.findings.push(yaml::duplicate_key(field));
        } else if field.node.value != Value::Null
            && let Err(finding) = read_field(KEYS[known], field, spec)
        {
            spec.findings.push(finding);
        }
    }
}

fn read_field(key: &str, Field { node, line, .. }: &Field, spec: &mut Spec) -> Result<(), Finding> {
    let text = || {
        let not_text = || Finding::error(Code::BadValue, *line, format!("`{key}` must be one piece of text"));
        node.text().map(str::trim).ok_or_else(|| not_text().hint("put quotes around the value"))
    };
    let in_key = |finding: Finding| Finding { message: format!("{key}: {}", finding.message), ..finding };
    let ignored = |hint: &str| Finding::warning(Code::BadValue, *line, format!("this `{key}` is ignored")).hint(hint);
    match key {
        "id" => {
            spec.lines.id = *line;
            spec.id = SpecId::parse(text()?).map_err(|reason| id::invalid(*line, &reason))?;
        }
        "title" => spec.title = text::one_line(text()?),
        "agent" => spec.agent = Some(text()?.to_lowercase()).filter(|name| name != "any" && !name.is_empty()),
        "risk" => spec.risk = node.read().map_err(|finding| in_key(finding).hint("use low, medium or high"))?,
        "grill" => {
            spec.gate.declared = node.read::<Option<Declared>>().map_err(|_| ignored("use required or completed"))?
        }
        "verification" => spec.verification = Verification::read(node)?,
        "depends_on" => {
            spec.lines.depends_on = *line;
            spec.depends_on = node.read().map_err(in_key)?;
        }
        "supersedes" => {
            spec.lines.supersedes = *line;
            spec.supersedes = node.read().map_err(in_key)?;
        }
        "imported_from" => spec.imported_from = node.text().map(str::to_owned),
        "priority" => {
            let priority = node.text().and_then(Priority::parse);
            spec.priority = priority.ok_or_else(|| ignored("use a number (lowest first), high, medium or low"))?;
        }
        // Other tools use `scope:` for a line of prose.
        "scope" if node.text().is_some() => return Err(ignored("give `scope` a `writable` or a `protected` list")),
        "scope" => spec.scope = node.read().map_err(in_key)?,
        _ => spec.budget = node.read().map_err(in_key)?,
    }
    Ok(())
}

fn near_miss(field: &Field) -> Option<Finding> {
    let meant = match field.key.to_lowercase().as_str() {
        "verify" | "checks" => "verification",
        "depends" | "dependencies" | "after" => "depends_on",
        typed => suggest::typo_of(typed, KEYS)?,
    };
    let message = format!("the key `{}` is not read", field.key);
    Some(Finding::warning(Code::NearMissKey, field.line, message).hint(format!("did you mean `{meant}`?")))
}

/// Takes the id and title from front matter that cannot be parsed.
pub fn salvage(source: &str, spec: &mut Spec) {
    let find = |key| source.lines().find_map(|line| repair::value_of(line, key));
    let unquoted = |value: &str| yaml::parse(value, 1).ok()?.text().map(str::to_owned);
    if let Some(id) = find("id").and_then(unquoted).and_then(|id| SpecId::parse(&id).ok()) {
        spec.id = id;
    }
    spec.title = find("title").map(|title| unquoted(title).unwrap_or_else(|| title.to_owned())).unwrap_or_default();
}

/// YAML notices an open bracket or quote only further on, so the fault is the nearest line that fails alone.
fn with_quoting_hint(finding: Finding, source: &str, first_line: usize) -> Finding {
    const LOOK_BACK: usize = 20;
    let lines: Vec<(usize, &str)> = (first_line..=finding.line).zip(source.lines().map(str::trim)).collect();
    let culprit = lines.into_iter().rev().take(LOOK_BACK).find(|(_, line)| yaml::parse(line, 1).is_err());
    let Some((number, line)) = culprit.filter(|_| finding.code == Code::BadYaml) else { return finding };
    let finding = Finding { line: number, ..finding };
    match line.strip_prefix("- ").map(|value| ("-", value)).or_else(|| Some(line.split_at(line.find(": ")? + 1))) {
        Some((lead, value)) => finding.hint(format!("if this is text, quote it: {lead} {}", yaml::quote(value.trim()))),
        None => finding,
    }
}
