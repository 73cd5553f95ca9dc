//! Check: everything that is wrong with the queue, in one pass. It runs no command from a spec.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::{Finding, Severity};
use crate::base::{suggest, text};
use crate::config::project;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::archived_since;
use crate::factory::catalog::Catalog;
use crate::factory::team_guards::TeamGuards;
use crate::spec::Intent;
use crate::store::memory::Memory;
use crate::store::queue;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, Trace};

/// Each suggestion searches every id, so a queue full of mistakes gets only this many.
const MAX_SUGGESTIONS: usize = 50;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Report {
    pub ok: bool,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub specs: usize,
}

impl Report {
    pub fn errors(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_error()).count()
    }
}

/// Checks the whole queue. A spec archived since the revision `base` must have been accepted properly.
pub fn queue(queue: &Queue, base: Option<&str>, strict: bool) -> Result<Report> {
    let project = &queue.project;
    let entries: Vec<&Entry> = queue.all().collect();
    let newly_archived = match base {
        Some(base) => archived_since(queue, base)?,
        None => Vec::new(),
    };
    let newly_archived: HashSet<&str> = newly_archived.iter().map(|entry| entry.path.as_str()).collect();

    let of_entry = |entry: &&Entry| spec_findings(entry, queue, newly_archived.contains(entry.path.as_str()));
    let all: Vec<Finding> = queue::map_all(&entries, of_entry).into_iter().flatten().collect();
    let (unrecorded, mut findings): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|finding| finding.code == Code::ArchivedWithoutRecord);
    findings.extend(as_one_line(unrecorded));
    findings.extend(unknown_dependencies(queue));
    findings.extend(unknown_superseded(queue));
    findings.extend(dependency_cycles(queue));
    findings.extend(queue.unreadable().cloned());
    findings.extend(queue::strays(project));
    findings.extend(queue.dropped_twins());
    findings.extend(queue.stale_copies().iter().map(|stale| stale.finding(project)));
    match Settings::load(project) {
        Ok(settings) => {
            let (_, bad_lessons) = Memory { project, rules: &settings.memory }.kept();
            findings.extend(bad_lessons);
        }
        Err(finding) => findings.push(finding),
    }
    if project.path(project::LOOPS).exists() {
        findings.extend(Catalog::load(Some(project)).findings);
    }
    findings.extend(TeamGuards::load(project).err());
    findings.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
    findings.dedup();
    let ok = !findings.iter().any(|finding| strict || finding.is_error());
    Ok(Report { ok, findings, specs: entries.len() })
}

fn spec_findings(entry: &Entry, queue: &Queue, newly_archived: bool) -> Vec<Finding> {
    let project = &queue.project;
    let mut findings = entry.spec.findings.clone();
    if let Some(twin) = queue.twin(entry) {
        findings.push(queue::duplicate(entry, &twin));
        return findings;
    }
    let trace = match trace_of(entry, project) {
        Ok(trace) => trace,
        Err(finding) => {
            findings.push(finding);
            return findings;
        }
    };
    if entry.state.is_under_way() {
        findings.extend(trace.damaged_run(project));
    }
    if entry.state == State::Archive {
        if is_from_an_older_tool(&trace, newly_archived) {
            for finding in findings.iter_mut().filter(|finding| finding.code != Code::ConflictMarker) {
                finding.severity = Severity::Warning;
            }
        }
        findings.extend(acceptance_finding(entry, project, &trace, newly_archived));
    } else if entry.spec.first_error().is_none() {
        findings.extend(unrecorded_move(entry, &trace));
        findings.extend(changed_since_dispatch(entry, &trace));
    }
    findings.extend(fork(entry, &trace));
    findings.extend(trace.findings);
    findings
}

/// A spec's trace. Most specs are at rest where the file says, and nothing else need be read for those.
fn trace_of(entry: &Entry, project: &Project) -> Result<Trace, Finding> {
    if !entry.state.is_under_way() {
        let in_file = Trace::at(project, Trace::path(&entry.spec.id))?;
        if in_file.state() == Some(entry.state) {
            return Ok(in_file);
        }
    }
    Trace::read(project, &entry.spec.id)
}

/// Whether an archived spec was left by an older tool, so that its faults are only warnings.
fn is_from_an_older_tool(trace: &Trace, newly_archived: bool) -> bool {
    trace.events.is_empty() && !newly_archived
}

fn fork(entry: &Entry, trace: &Trace) -> Option<Finding> {
    if trace.tips().len() <= 1 {
        return None;
    }
    let hint = format!("read it with `{}`; the next act on the spec joins the two", entry.spec.id.command("log"));
    Some(Finding::warning(Code::ForkedTrace, 1, "two branches both added to this trace").at(&trace.path).hint(hint))
}

fn unrecorded_move(entry: &Entry, trace: &Trace) -> Option<Finding> {
    if trace.state() == Some(entry.state) {
        return None;
    }
    let finding =
        Finding::warning(Code::UnrecordedMove, 1, format!("there is no record of its move to {}", entry.state));
    Some(finding.at(&entry.path).hint("the folder counts, and the next act on the spec records the move"))
}

fn changed_since_dispatch(entry: &Entry, trace: &Trace) -> Option<Finding> {
    if !entry.state.is_under_way() {
        return None;
    }
    let parts = changed_parts(trace.intent()?, entry)?;
    let finding = Finding::error(Code::IntentChanged, 1, format!("its intent changed since dispatch ({parts})"));
    let hint = format!("undo the edit, or run `{}`", entry.spec.id.command("amend --reason TEXT"));
    Some(finding.at(&entry.path).hint(hint))
}

/// The parts in which a spec differs from a recorded intent. `None` if its intent is the same.
fn changed_parts(recorded: &Intent, entry: &Entry) -> Option<String> {
    recorded.changed_parts(&entry.spec.intent())
}

fn acceptance_finding(entry: &Entry, project: &Project, trace: &Trace, newly_archived: bool) -> Option<Finding> {
    let finding = match Acceptance::read(project, &entry.spec.id) {
        Err(damaged) if is_from_an_older_tool(trace, newly_archived) => {
            return Some(Finding { severity: Severity::Warning, ..damaged });
        }
        Err(damaged) => return Some(damaged),
        // `as_one_line` gives these their message.
        Ok(None) if trace.intent().is_none() && !newly_archived => Finding::warning(Code::ArchivedWithoutRecord, 1, ""),
        Ok(None) => not_accepted(entry, "it is in the archive, but was never accepted"),
        Ok(Some(_)) if entry.spec.first_error().is_some() => return None,
        Ok(Some(Acceptance { intent: Some(accepted), .. })) => {
            let parts = changed_parts(&accepted, entry)?;
            Finding::error(Code::IntentChanged, 1, format!("its intent changed since it was accepted ({parts})"))
                .hint("undo the edit, and write a new spec for the new intent")
        }
        // An older tool's record has no intent, only a digest of the whole file.
        Ok(Some(Acceptance { spec_sha256, .. })) if newly_archived => {
            let text = entry.text(project).ok()?;
            if [text::sha256(text.encode()), text::sha256(text.with_lf())].contains(&spec_sha256) {
                return None;
            }
            not_accepted(entry, "its acceptance record is for another text")
        }
        Ok(Some(_)) => return None,
    };
    Some(finding.at(&entry.path))
}

fn not_accepted(entry: &Entry, message: &str) -> Finding {
    let accept = entry.spec.id.command("archive --accepted");
    Finding::error(Code::ArchiveWithoutAcceptance, 1, message)
        .hint(format!("move it back to {}, then run `{accept}`", State::Review.folder()))
}

/// One finding for all of the archived specs that have no record.
fn as_one_line(unrecorded: Vec<Finding>) -> Option<Finding> {
    let message =
        format!("no acceptance record for {}, as after an older tool", text::count(unrecorded.len(), "archived spec"));
    let first = unrecorded.into_iter().next()?;
    Some(
        Finding { message, ..first }
            .hint(format!("nothing needs doing; new acceptances are recorded in {}", project::REVIEWS)),
    )
}

fn unknown_dependencies(queue: &Queue) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in queue.open() {
        for name in entry.spec.depends_on.iter().filter(|name| !queue.knows(name)) {
            let ids = queue.all().map(|other| other.spec.id.as_str());
            let nearest = if findings.len() < MAX_SUGGESTIONS { suggest::most_like(name, ids) } else { None };
            let hint = match nearest {
                Some(id) => format!("did you mean `{id}`?"),
                None => "remove it from `depends_on`".to_owned(),
            };
            let message = format!("no spec is named `{name}`");
            let finding = Finding::error(Code::UnknownDependency, entry.spec.lines.depends_on, message);
            findings.push(finding.at(&entry.path).hint(hint));
        }
    }
    findings
}

fn unknown_superseded(queue: &Queue) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in queue.all() {
        for name in entry.spec.supersedes.iter().filter(|name| !queue.knows(name)) {
            let message = format!("no spec is named `{name}`");
            let finding = Finding::warning(Code::UnknownSupersedes, entry.spec.lines.supersedes, message);
            findings.push(finding.at(&entry.path).hint("correct `supersedes`, or it retires nothing"));
        }
    }
    findings
}

fn dependency_cycles(queue: &Queue) -> Vec<Finding> {
    let mut findings = Vec::new();
    for cycle in queue.dependency_cycles() {
        let Some(first) = cycle.first() else { continue };
        let ids: Vec<&str> = cycle.iter().chain([first]).map(|entry| entry.spec.id.as_str()).collect();
        let message = format!("these specs wait for each other: {}", ids.join(" -> "));
        let finding = Finding::error(Code::DependencyCycle, first.spec.lines.depends_on, message);
        findings.push(finding.at(&first.path).hint("remove one of the links"));
    }
    findings
}
