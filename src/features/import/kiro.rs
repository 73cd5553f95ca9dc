//! Reads a Kiro spec's folder as one spec, since its tasks cut across its requirements.

use super::checklist::Progress;
use super::item::{Item, Skip};
use super::markdown::{Block, Section};
use super::source::Source;
use super::{criteria, markdown};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::Draft;

pub const FILES: [&str; 4] = ["requirements.md", "bugfix.md", "design.md", "tasks.md"];

/// Kiro writes headings in the user's language.
const CRITERIA_HEADINGS: [&str; 5] = ["acceptance", "criteri", "critéri", "验收", "受け入れ"];

/// Whether a folder is a Kiro spec, by where it is or by what it holds.
pub fn is_spec(folder: &Source<'_>) -> bool {
    if is_specs_folder(&folder.parent()) || folder.has(".config.kiro") {
        return has_a_file(folder);
    }
    (folder.has("requirements.md") || folder.has("bugfix.md")) && folder.has("tasks.md")
}

pub fn has_a_file(folder: &Source<'_>) -> bool {
    FILES.iter().any(|file| folder.has(file))
}

pub fn is_specs_folder(folder: &Source<'_>) -> bool {
    folder.path.ends_with(".kiro/specs")
}

pub fn read(folder: &Source<'_>) -> Result<Item> {
    let name = folder.name();
    let key = format!("kiro:{name}");
    let place = folder.shown();
    let tasks = folder.join("tasks.md").text()?;
    let progress = Progress::of(&markdown::sections(&tasks));
    if progress.is_finished() {
        return Ok(Item::skipped(key, Skip::Ticked));
    }
    let requirements = folder.join("requirements.md").text()?;
    let bugfix = folder.join("bugfix.md").text()?;
    let mut quoted = vec!["requirements.md", "bugfix.md", "tasks.md"];
    let mut account = format!("{requirements}\n{bugfix}");
    // A spec may begin with its design.
    if account.trim().is_empty() {
        account = folder.join("design.md").text()?;
        quoted.push("design.md");
    }
    if account.trim().is_empty() && tasks.trim().is_empty() {
        return Err(Error::usage(Code::NothingToImport, format!("there is no work in {place}"))
            .hint("a Kiro spec needs a requirements.md, a bugfix.md or a design.md that says something"));
    }

    let mut criteria = criteria_of_requirements(&markdown::sections(&requirements));
    criteria.extend(criteria_of_bugfix(&markdown::sections(&bugfix)));
    let mut unmapped = Vec::new();
    for file in folder.children().iter().filter(|file| file.is_markdown()) {
        if !quoted.contains(&file.name().as_str()) {
            unmapped.push(format!("{} is not copied", file.name()));
        }
    }
    unmapped.extend(progress.remark());
    let draft = Draft {
        title: title_of(&account).unwrap_or_else(|| name.replace(['-', '_'], " ")),
        id: Some(name),
        criteria,
        context: format!("From {place}\n\n{}\n\n{tasks}", account.trim()),
        ..Draft::default()
    };
    Ok(Item { key, place, draft, unmapped, ..Item::default() })
}

/// What follows the label in `# Requirements Document: Dark mode`. Most first headings are only that label.
fn title_of(account: &str) -> Option<String> {
    let sections = markdown::sections(account);
    let heading = &sections.iter().find(|section| section.level == 1)?.heading;
    let (label, title) = [": ", " - ", " — "].iter().find_map(|separator| heading.split_once(separator))?;
    markdown::opens_with(label, &["requirements", "bugfix", "design"]).then(|| title.to_owned())
}

fn criteria_of_requirements(sections: &[Section<'_>]) -> Vec<String> {
    let headed = markdown::within(sections, |section| section.is_named(&CRITERIA_HEADINGS));
    let mut found: Vec<String> = headed.into_iter().flat_map(statements_of).collect();
    if found.is_empty() {
        found = sections.iter().flat_map(|section| criteria::after_label(section, &CRITERIA_HEADINGS)).collect();
    }
    if found.is_empty() {
        // In any language, they are the numbered items of the sections below `## Requirements`.
        let inner = sections.iter().filter(|section| section.level >= 3);
        found = inner.flat_map(|section| section.items_where(markdown::is_numbered)).collect();
    }
    found
}

/// What must hold after the fix, and what must go on holding. The defect itself is no criterion.
fn criteria_of_bugfix(sections: &[Section<'_>]) -> Vec<String> {
    let headed = markdown::within(sections, |section| section.is_named(&["expected", "unchanged"]));
    let mut found = Vec::new();
    for section in &headed {
        found.extend(statements_of(section));
    }
    if headed.is_empty() {
        // In any language, the defect's clauses are the ones numbered 1.
        let clauses = sections.iter().flat_map(clauses_of);
        found.extend(
            clauses
                .filter(|clause| clause.group.is_some_and(|group| group != 1))
                .map(|clause| text::one_line(&clause.words)),
        );
    }
    found
}

/// A section's list items and its clauses, in their order.
fn statements_of(section: &Section<'_>) -> Vec<String> {
    clauses_of(section).iter().map(|clause| text::one_line(&clause.words)).collect()
}

/// A statement such as `2.1 WHEN it starts THEN it SHALL greet`, whose group is 2. A plain list item has no group.
struct Clause {
    group: Option<u32>,
    words: String,
}

impl Clause {
    fn opened_by(line: &str) -> Option<Self> {
        let (number, words) = line.trim_start().split_once(' ')?;
        let (group, place) = number.trim_matches(['*', '.', ':']).split_once('.')?;
        if !markdown::is_numbered(place) {
            return None;
        }
        Some(Self { group: Some(group.parse().ok()?), words: words.to_owned() })
    }
}

/// Markdown takes `2.1` for no list marker, so clauses are lines of a paragraph, and may be wrapped.
fn clauses_of(section: &Section<'_>) -> Vec<Clause> {
    let mut clauses: Vec<Clause> = Vec::new();
    // Whether a line or a list that comes next belongs to the last clause.
    let mut is_open = false;
    for block in &section.blocks {
        match *block {
            Block::Paragraph(paragraph) => {
                is_open = false;
                for line in paragraph.lines() {
                    if let Some(clause) = Clause::opened_by(line) {
                        clauses.push(clause);
                        is_open = true;
                    } else if is_open && let Some(last) = clauses.last_mut() {
                        last.words += &format!(" {line}");
                    }
                }
            }
            Block::Item(item) => {
                // A number that opens an item is kept, since it may be a figure, as in "2.5 seconds at most".
                let words = markdown::words_of(item);
                let group = Clause::opened_by(&words).and_then(|clause| clause.group);
                match clauses.last_mut() {
                    Some(last) if is_open && group.is_none() => last.words += &format!(" {words}"),
                    _ => clauses.push(Clause { group, words }),
                }
            }
        }
    }
    clauses
}
