//! One line of `issues.jsonl`.

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::text;
use crate::factory::Draft;
use crate::features::import::item::{MAX_SHARED_CHARS, Skip, remark_on_status};
use crate::features::import::json::Record;
use crate::features::import::{criteria, markdown};

/// The keys that are read, and Beads' own bookkeeping.
const KNOWN_KEYS: &str = "_type id title description design acceptance_criteria notes comments status priority \
    issue_type dependencies parent pinned ephemeral is_template created_at created_by updated_at started_at owner \
    content_hash source_repo dependency_count dependent_count comment_count compaction_level original_size";
/// The types that Beads itself never offers as work.
const COORDINATION_TYPES: &str = "agent role rig message event gate molecule convoy merge-request";
const PROSE: [(&str, &str); 4] = [
    ("description", ""),
    ("design", "## Design\n\n"),
    ("acceptance_criteria", "## Acceptance criteria\n\n"),
    ("notes", "## Notes\n\n"),
];

#[derive(Default)]
pub struct Issue {
    pub id: String,
    pub place: String,
    pub updated_at: Option<Timestamp>,
    pub skip: Option<Skip>,
    pub is_epic: bool,
    pub parent: Option<String>,
    /// The ids of the issues that must close first.
    pub blockers: Vec<String>,
    /// What the issues in it quote of it.
    pub summary: String,
    pub draft: Draft,
    pub unmapped: Vec<String>,
}

impl Issue {
    pub fn read(record: &Record<'_>) -> Result<Self> {
        let record_type = record.name("_type")?;
        if !matches!(record_type.as_str(), "" | "issue") {
            let skip = Skip::NoWork(format!("it is a `{record_type}` record, and no issue"));
            return Ok(Self { id: record.place(), skip: Some(skip), ..Self::default() });
        }
        let status = record.text("status")?;
        let issue_type = record.text("issue_type")?;
        let mut issue = Self {
            id: record.id()?,
            place: record.place(),
            updated_at: record.text("updated_at")?.parse().ok(),
            skip: skip_of(record, &status, &issue_type)?,
            is_epic: text::is_among("epic milestone", &issue_type),
            unmapped: record.unmapped(KNOWN_KEYS),
            ..Self::default()
        };
        issue.unmapped.extend(remark_on_status(&status));
        for dependency in record.records("dependencies")? {
            issue.add_dependency(&dependency?)?;
        }
        let title = record.text("title")?;
        let prose = prose_of(record)?;
        issue.summary = text::shorten(&format!("{title}{prose}"), MAX_SHARED_CHARS);
        if issue.skip.is_none() {
            issue.draft = Draft {
                id: Some(issue.id.clone()),
                title,
                criteria: criteria_of(record)?,
                priority: Some(record.text("priority")?),
                context: format!("From {}, issue {}.{prose}", record.file(), issue.id),
                ..Draft::default()
            };
        }
        Ok(issue)
    }

    fn add_dependency(&mut self, dependency: &Record<'_>) -> Result<()> {
        let other = dependency.name("depends_on_id")?;
        if other.is_empty() {
            return Err(dependency.fault("a dependency has no `depends_on_id`"));
        }
        match dependency.text("type")?.as_str() {
            "blocks" | "waits-for" | "" => self.blockers.push(other),
            "conditional-blocks" => {
                self.unmapped.push(format!("it is wanted only if {other} fails, which a spec cannot say"));
                self.blockers.push(other);
            }
            "parent-child" => self.parent = Some(other),
            link => self.unmapped.push(format!("its `{link}` link to {other} does not block, so it is no dependency")),
        }
        Ok(())
    }
}

fn skip_of(record: &Record<'_>, status: &str, issue_type: &str) -> Result<Option<Skip>> {
    if let Some(skip) = Skip::of_status(status) {
        return Ok(Some(skip));
    }
    let reason = if text::is_among(COORDINATION_TYPES, issue_type) {
        format!("its type is `{issue_type}`")
    } else if status == "pinned" || record.flag("pinned")? {
        "it is pinned".to_owned()
    } else if record.flag("is_template")? {
        "it is a template".to_owned()
    } else if record.flag("ephemeral")? {
        "it is ephemeral".to_owned()
    } else {
        return Ok(None);
    };
    Ok(Some(Skip::NoWork(format!("{reason}, so it is no work to build"))))
}

/// Those in the field for them, else those that its description lists.
fn criteria_of(record: &Record<'_>) -> Result<Vec<String>> {
    let own = criteria::in_fields(record, &["acceptance_criteria"])?;
    if !own.is_empty() {
        return Ok(own);
    }
    Ok(criteria::in_document(&markdown::sections(&record.text("description")?)))
}

/// All that an issue says, each part after a blank line.
fn prose_of(record: &Record<'_>) -> Result<String> {
    let mut prose = String::new();
    for (key, heading) in PROSE {
        let part = record.texts(key)?.join("\n");
        if !part.is_empty() {
            prose.push_str(&format!("\n\n{heading}{part}"));
        }
    }
    for comment in record.records("comments")? {
        prose.push_str(&format!("\n\n## Comment\n\n{}", comment?.text("text")?));
    }
    Ok(prose)
}
