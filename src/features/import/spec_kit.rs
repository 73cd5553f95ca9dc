//! Reads a Spec Kit feature as a spec for each user story, since each is meant to be built and tested alone.

use super::item::Item;
use super::markdown;
use super::markdown::Section;
use super::source::Source;
use crate::base::error::Result;
use crate::base::text::count;
use crate::factory::Draft;

/// What the stories of one feature share.
struct Feature<'a> {
    name: &'a str,
    title: &'a str,
    context: &'a str,
    /// The text of tasks.md.
    tasks: &'a str,
}

pub fn is_feature(spec: &Source<'_>) -> bool {
    let content = spec.text_to_guess_by();
    ["# feature specification", "## user scenarios"].iter().any(|mark| content.contains(mark))
}

pub fn read(folder: &Source<'_>) -> Result<Vec<Item>> {
    let name = folder.name();
    let content = folder.join("spec.md").text()?;
    let tasks = folder.join("tasks.md").text()?;
    let sections = markdown::sections(&content);
    let heading = sections.iter().find(|section| section.level == 1).map_or(name.as_str(), |section| &section.heading);
    let title = markdown::after_label(heading, &["feature specification"]);
    let context = format!("From {}\n\n{content}", folder.shown());
    let requirements = items_under(&sections, &["functional requirements", "success criteria"]);
    let mut unmapped = Vec::new();
    for file in ["plan.md", "tasks.md"] {
        if folder.has(file) {
            unmapped.push(format!("{file} is not copied"));
        }
    }

    let feature = Feature { name: &name, title, context: &context, tasks: &tasks };
    let mut stories = Vec::new();
    for section in &sections {
        if let Some(number) = story_number(&section.heading) {
            stories.push(feature.story(number, section));
        }
    }
    let Some(first) = stories.first_mut() else {
        let criteria = [items_under(&sections, &["acceptance scenarios"]), requirements].concat();
        let draft = Draft { id: Some(name.clone()), title: title.into(), criteria, context, ..Draft::default() };
        return Ok(vec![Item { key: format!("speckit:{name}"), draft, unmapped, ..Item::default() }]);
    };
    // What holds for the whole feature is said once.
    unmapped.extend(remarks_on(&requirements));
    first.unmapped = unmapped;
    Ok(stories)
}

impl Feature<'_> {
    fn key_of(&self, story: u32) -> String {
        format!("speckit:{}/us{story}", self.name)
    }

    fn story(&self, number: u32, section: &Section<'_>) -> Item {
        let (heading, priority) = section.heading.split_once("(Priority:").unwrap_or((&section.heading, ""));
        let title = heading.split_once(['-', '–', '—', ':']).map_or(self.title, |(_, title)| title);
        let scenarios = section.items.iter().filter(|item| !item.contains("[expected outcome]"));
        let draft = Draft {
            id: Some(format!("{}-us{number}", self.name)),
            title: title.trim().into(),
            criteria: scenarios.map(|item| item.replace("**", "")).collect(),
            priority: priority.split_once(')').map(|(priority, _)| priority.trim().to_owned()),
            context: format!("This is user story {number} of the feature below. {}", self.context),
            ..Draft::default()
        };
        let after = waits_for(self.tasks, number).into_iter().map(|other| self.key_of(other)).collect();
        Item { key: self.key_of(number), after, draft, ..Item::default() }
    }
}

/// The list items below the headings that open with any of these words.
fn items_under(sections: &[Section<'_>], openings: &[&str]) -> Vec<String> {
    let found = markdown::within(sections, |section| section.is_named(openings));
    found.iter().flat_map(|section| &section.items).map(|item| item.replace("**", "")).collect()
}

fn remarks_on(requirements: &[String]) -> Vec<String> {
    if requirements.is_empty() {
        return Vec::new();
    }
    let counted = count(requirements.len(), "requirement");
    let mut remarks = vec![format!("the feature's {counted} belong to no one story: they are quoted under Context")];
    for line in requirements.iter().filter(|line| line.contains("[NEEDS CLARIFICATION")) {
        remarks.push(format!("open: {line}"));
    }
    remarks
}

/// The number in text that opens with `User Story 2` or `US2`.
fn story_number(text: &str) -> Option<u32> {
    let text = text.trim_start_matches(['-', '*', ' ']).to_lowercase();
    let rest = text.strip_prefix("user story").or(text.strip_prefix("us"))?.trim_start();
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The stories that one waits for, from lines of tasks.md such as `- **User Story 3 (P3)**: depends on US1 and US2`.
fn waits_for(tasks: &str, story: u32) -> Vec<u32> {
    let mut others = Vec::new();
    for line in tasks.lines().filter(|line| story_number(line) == Some(story)) {
        let line = line.to_lowercase();
        let Some((_, rest)) = line.split_once("depends on") else { continue };
        let clause = rest.split(['.', ';']).next().unwrap_or(rest);
        others.extend(clause.match_indices("us").filter_map(|(place, _)| story_number(&clause[place..])));
    }
    others
}
