//! Reads a Spec Kit feature as a spec for each user story, since each is meant to be built and tested alone.

mod story;
mod tasks;

use self::story::Story;
use self::tasks::Tasks;
use super::item::{Item, Skip};
use super::markdown;
use super::markdown::Section;
use super::source::Source;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::factory::Draft;

/// Each story's spec quotes the whole feature.
const MAX_STORIES: usize = 100;

/// What the stories of one feature share.
struct Feature<'a> {
    name: &'a str,
    place: &'a str,
    title: &'a str,
    context: &'a str,
    tasks: &'a Tasks,
}

/// Whether a `spec.md` is a feature's: by its headings or, in any language, by its numbered folder.
pub fn is_feature(spec: &Source<'_>) -> bool {
    let folder = spec.parent();
    if folder.parent().name() == "specs" && markdown::is_numbered(&folder.name()) && spec.path.exists() {
        return true;
    }
    let content = spec.text_to_guess_by();
    ["# feature specification", "## user scenarios"].iter().any(|mark| content.contains(mark))
}

pub fn read(folder: &Source<'_>) -> Result<Vec<Item>> {
    let name = folder.name();
    let place = folder.shown();
    let content = folder.join("spec.md").text()?;
    let tasks = Tasks::read(&folder.join("tasks.md").text()?);
    let sections = markdown::sections(&content);
    let heading = sections.iter().find(|section| section.level == 1).map_or(name.as_str(), |section| &section.heading);
    let title = markdown::after_label(heading, &["feature specification"]);
    let context = format!("From {place}\n\n{content}");
    let requirements = items_under(&sections, &["functional requirements", "success criteria"]);
    let mut unmapped = Vec::new();
    for file in ["plan.md", "tasks.md"] {
        if folder.has(file) {
            unmapped.push(format!("{file} is not copied"));
        }
    }

    let stories = story::all_in(&sections);
    if stories.len() > MAX_STORIES {
        return Err(Error::usage(Code::TooLarge, format!("{place}/spec.md has more than {MAX_STORIES} stories"))
            .hint("split the feature, and import again"));
    }
    if stories.is_empty() {
        let criteria = [items_under(&sections, &["acceptance scenarios"]), requirements].concat();
        let draft = Draft { id: Some(name.clone()), title: title.into(), criteria, context, ..Draft::default() };
        let skip = tasks.whole.is_finished().then_some(Skip::Ticked);
        unmapped.extend(tasks.whole.remark());
        return Ok(vec![Item { key: format!("speckit:{name}"), place, skip, draft, unmapped, ..Item::default() }]);
    }
    let feature = Feature { name: &name, place: &place, title, context: &context, tasks: &tasks };
    let mut items: Vec<Item> = stories.into_iter().map(|story| feature.item_of(story)).collect();
    // What holds for the whole feature is said once.
    if let Some(first) = items.iter_mut().find(|item| item.skip.is_none()) {
        first.unmapped.extend(unmapped);
        first.unmapped.extend(remarks_on(&requirements));
    }
    Ok(items)
}

impl Feature<'_> {
    fn key_of(&self, story: &str) -> String {
        format!("speckit:{}/us{story}", self.name)
    }

    fn item_of(&self, story: Story) -> Item {
        let Story { number, label, title, priority, scenarios } = story;
        let key = self.key_of(&label);
        let progress = self.tasks.progress_of(number);
        if progress.is_finished() {
            return Item::skipped(key, Skip::Ticked);
        }
        Item {
            key,
            place: format!("{}/spec.md, story \"{title}\"", self.place),
            after: self.tasks.waited_for_by(number).iter().map(|other| self.key_of(&other.to_string())).collect(),
            skip: None,
            draft: Draft {
                id: Some(format!("{}-us{label}", self.name)),
                title: if title.is_empty() { self.title.to_owned() } else { title },
                criteria: scenarios,
                priority,
                context: format!("This is user story {label} of the feature below. {}", self.context),
                ..Draft::default()
            },
            unmapped: progress.remark().into_iter().collect(),
        }
    }
}

/// The list items below the headings that open with any of these words.
fn items_under(sections: &[Section<'_>], openings: &[&str]) -> Vec<String> {
    let found = markdown::within(sections, |section| section.is_named(openings));
    found.into_iter().flat_map(Section::items).map(|item| item.replace("**", "")).collect()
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
