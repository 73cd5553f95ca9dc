//! What a feature's `tasks.md` says of each story: how far it has got, and which stories it waits for.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::features::import::checklist::Progress;
use crate::features::import::{markdown, waiting};

/// `US2` or `User Story 2` in lower case, perhaps as the start of a range such as `US2-US4`.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(?:user story ?|story |us-?)([0-9]{1,3})(?:[-–](?:us)?([0-9]{1,2})\b)?")
        .expect("the pattern is valid")
});
/// How much of a task may hold its story's label, which follows its number.
const LABEL_CHARS: usize = 80;

#[derive(Default)]
pub struct Tasks {
    pub whole: Progress,
    by_story: HashMap<u32, Progress>,
    waits: HashMap<u32, Vec<u32>>,
}

impl Tasks {
    pub fn read(content: &str) -> Self {
        let mut tasks = Self::default();
        tasks.count(content);
        for line in content.lines() {
            tasks.read_dependencies(&spelt_alike(line));
        }
        tasks
    }

    /// A story with no task of its own has got as far as its feature.
    pub fn progress_of(&self, story: u32) -> Progress {
        match self.by_story.get(&story) {
            Some(own) => *own,
            None if self.whole.is_finished() => self.whole,
            None => Progress::default(),
        }
    }

    pub fn waited_for_by(&self, story: u32) -> &[u32] {
        self.waits.get(&story).map_or(&[], Vec::as_slice)
    }

    /// A task belongs to the stories of its label, such as `[US1]`, else to the one that its phase is named after.
    fn count(&mut self, content: &str) {
        let mut phase = None;
        for section in markdown::sections(content) {
            let named = stories_in(&spelt_alike(&section.heading)).first().copied();
            if section.level <= 2 {
                phase = named;
            }
            for checkbox in &section.checkboxes {
                self.whole.add(checkbox);
                let mut stories = labels_of(checkbox.rest);
                if stories.is_empty() {
                    stories.extend(named.or(phase));
                }
                for story in stories {
                    self.by_story.entry(story).or_default().add(checkbox);
                }
            }
        }
    }

    /// Reads a line such as `- **US3 (P3)**: depends on US1 and US2`. Each sentence that opens with a story is about it.
    fn read_dependencies(&mut self, line: &str) {
        let mut subject = None;
        for sentence in line.split_inclusive(['.', ';']) {
            subject = story_number(sentence.trim_start_matches(['-', '*', '+', '_', '|', ' '])).or(subject);
            if let Some(story) = subject {
                self.waits.entry(story).or_default().extend(waiting::waited_for(sentence, story_number));
            }
        }
    }
}

/// The text in lower case, with each story as a word such as `us2`.
fn spelt_alike(text: &str) -> String {
    let each_story = |mention: &Captures<'_>| {
        let number = |group: usize| mention.get(group)?.as_str().parse::<u32>().ok();
        let first = number(1).unwrap_or_default();
        let last = number(2).map_or(first, |last| last.max(first));
        (first..=last).map(|story| format!("us{story}")).collect::<Vec<_>>().join(" ")
    };
    MENTION.replace_all(&text.to_lowercase(), each_story).into_owned()
}

/// The number in text that opens with `us2`.
fn story_number(text: &str) -> Option<u32> {
    text.strip_prefix("us")?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn stories_in(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_alphanumeric()).filter_map(story_number).collect()
}

fn labels_of(task: &str) -> Vec<u32> {
    let opening: String = task.chars().take(LABEL_CHARS).collect();
    let opening = spelt_alike(&opening);
    let labels = opening.split('[').skip(1).filter_map(|rest| rest.split_once(']'));
    labels.flat_map(|(label, _)| stories_in(label)).collect()
}
