//! A Spec Kit feature: a spec for each user story, since each is meant to be built and tested alone.

use super::item::Item;
use super::markdown;
use super::markdown::Section;
use super::source::Source;
use crate::base::error::Result;
use crate::base::text::count;
use crate::factory::Draft;

pub fn is_feature(spec: &Source<'_>) -> bool {
    let content = spec.text().unwrap_or_default().to_lowercase();
    ["# feature specification", "## user scenarios"].iter().any(|mark| content.contains(mark))
}

pub fn read(feature: &Source<'_>) -> Result<Vec<Item>> {
    let (name, content, tasks) = (feature.name(), feature.join("spec.md").text()?, feature.join("tasks.md").text()?);
    let sections = markdown::sections(&content);
    let heading = sections.iter().find(|section| section.level == 1).map_or(name.as_str(), |section| &section.heading);
    let title = markdown::after_label(heading, &["feature specification"]);
    let listed = |openings: &[&str]| -> Vec<String> {
        let found = markdown::within(&sections, |section| section.is_named(openings));
        found.iter().flat_map(|section| &section.items).map(|item| item.replace("**", "")).collect()
    };
    let requirements = listed(&["functional requirements", "success criteria"]);
    let mut unmapped = Vec::from_iter(
        ["plan.md", "tasks.md"].iter().filter(|file| feature.has(file)).map(|file| format!("{file} is not copied")),
    );
    let context = format!("From {}\n\n{content}", feature.shown());
    let stories: Vec<(u32, &Section<'_>)> =
        sections.iter().filter_map(|section| Some((story_number(&section.heading)?, section))).collect();
    if stories.is_empty() {
        let criteria = [listed(&["acceptance scenarios"]), requirements].concat();
        let draft = Draft { id: Some(name.clone()), title: title.into(), criteria, context, ..Draft::default() };
        return Ok(vec![Item { key: format!("speckit:{name}"), draft, unmapped, ..Item::default() }]);
    }
    if !requirements.is_empty() {
        unmapped.push(format!(
            "the feature's {} belong to no one story: they are quoted under Context",
            count(requirements.len(), "requirement")
        ));
    }
    unmapped.extend(
        requirements.iter().filter(|line| line.contains("[NEEDS CLARIFICATION")).map(|line| format!("open: {line}")),
    );
    let key = |number: u32| format!("speckit:{name}/us{number}");
    let item = |&(number, story): &(u32, &Section<'_>)| {
        let (named, priority) = story.heading.split_once("(Priority:").unwrap_or((&story.heading, ""));
        let named = named.split_once(['-', '–', '—', ':']).map_or(title, |(_, named)| named).trim();
        let draft = Draft {
            id: Some(format!("{name}-us{number}")),
            title: named.into(),
            criteria: story
                .items
                .iter()
                .filter(|item| !item.contains("[expected outcome]"))
                .map(|item| item.replace("**", ""))
                .collect(),
            priority: priority.split_once(')').map(|(priority, _)| priority.trim().to_owned()),
            context: format!("This is user story {number} of the feature below. {context}"),
            ..Draft::default()
        };
        // What holds for the whole feature is said once.
        let unmapped = std::mem::take(&mut unmapped);
        Item {
            key: key(number),
            after: waits_for(&tasks, number).into_iter().map(key).collect(),
            draft,
            unmapped,
            is_done: false,
        }
    };
    Ok(stories.iter().map(item).collect())
}

/// Of text that opens with `User Story 2` or `US2`.
fn story_number(text: &str) -> Option<u32> {
    let text = text.trim_start_matches(['-', '*', ' ']).to_lowercase();
    let rest = text.strip_prefix("user story").or(text.strip_prefix("us"))?.trim_start();
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// From lines of tasks.md such as `- **User Story 3 (P3)**: depends on US1 and US2`.
fn waits_for(tasks: &str, story: u32) -> Vec<u32> {
    let named = |line: &str| {
        let line = line.to_lowercase();
        let (_, rest) = line.split_once("depends on")?;
        let rest = rest.split(['.', ';']).next()?;
        Some(rest.match_indices("us").filter_map(|(place, _)| story_number(&rest[place..])).collect::<Vec<_>>())
    };
    tasks.lines().filter(|line| story_number(line) == Some(story)).filter_map(named).flatten().collect()
}
