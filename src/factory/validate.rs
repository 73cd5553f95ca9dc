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

pub fn queue(queue: &Queue, base: Option<&str>, strict: bool) -> Result<Report> {
    let project = &queue.project;
    let entries: Vec<&Entry> = queue.all().collect();
    let newly_archived = base.map(|base| archived_since(queue, base)).transpose()?.unwrap_or_default();
    let newly_archived: HashSet<&str> = newly_archived.iter().map(|entry| entry.path.as_str()).collect();

    let of_entry = |entry: &&Entry| spec_findings(entry, queue, newly_archived.contains(entry.path.as_str()));
    let all: Vec<Finding> = queue::map_all(&entries, of_entry).into_iter().flatten().collect();
    let (unrecorded, mut findings): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|finding| finding.code == Code::ArchivedWithoutRecord);
    findings.extend(as_one_line(unrecorded));
    findings.extend(dependency_findings(queue));
    findings.extend(queue.unreadable().cloned());
    findings.extend(queue::strays(project));
    match Settings::load(project) {
        Ok(settings) => findings.extend(Memory { project, rules: &settings.memory }.kept().1),
        Err(finding) => findings.push(finding),
    }
    if project.path(project::LOOPS).exists() {
        findings.extend(Catalog::load(Some(project)).findings);
    }
    findings.extend(crate::factory::team_guards::TeamGuards::load(project).err());
    findings.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
    findings.dedup();
    let ok = !findings.iter().any(|finding| strict || finding.is_error());
    Ok(Report { ok, findings, specs: entries.len() })
}

fn spec_findings(entry: &Entry, queue: &Queue, newly_archived: bool) -> Vec<Finding> {
    let project = &queue.project;
    let mut findings = entry.spec.findings.clone();
    let trace = Trace::read(project, &entry.spec.id);
    if let Some(twin) = queue.twin(entry) {
        findings.push(queue::duplicate(entry, &twin));
        return findings;
    }
    let trace = match trace {
        Ok(trace) => trace,
        Err(finding) => return [findings, vec![finding]].concat(),
    };
    findings.extend(entry.state.is_under_way().then(|| trace.damaged_run(project)).flatten());
    let readable = entry.spec.first_error().is_none();
    if entry.state == State::Archive {
        let left_by_an_older_tool = trace.events.is_empty() && !newly_archived;
        for finding in
            findings.iter_mut().filter(|finding| left_by_an_older_tool && finding.code != Code::ConflictMarker)
        {
            finding.severity = Severity::Warning;
        }
        findings.extend(acceptance_finding(entry, project, &trace, newly_archived));
    } else if readable {
        findings.extend(trace_findings(entry, &trace));
    }
    if trace.tips().len() > 1 {
        let finding = Finding::warning(Code::ForkedTrace, 1, "two branches both added to this trace");
        findings.push(
            finding.at(&trace.path).hint(format!(
                "read it with `{}`; the next act on the spec joins the two",
                entry.spec.id.command("log")
            )),
        );
    }
    findings.extend(trace.findings);
    findings
}

fn trace_findings(entry: &Entry, trace: &Trace) -> Vec<Finding> {
    let mut findings = Vec::new();
    let id = &entry.spec.id;
    if trace.state().unwrap_or(State::Inbox.name()) != entry.state.name() {
        let finding =
            Finding::warning(Code::UnrecordedMove, 1, format!("there is no record of its move to {}", entry.state));
        findings.push(finding.at(&entry.path).hint("the folder counts, and the next act on the spec records the move"));
    }
    if let Some(dispatched) = trace.intent().filter(|_| entry.state.is_under_way()) {
        let now = entry.spec.intent();
        if now.digest != dispatched.digest {
            let message = format!("its intent changed since dispatch ({})", dispatched.changed_parts(&now));
            let hint = format!("undo the edit, or run `{}`", id.command("amend --reason TEXT"));
            findings.push(Finding::error(Code::IntentChanged, 1, message).at(&entry.path).hint(hint));
        }
    }
    findings
}

fn acceptance_finding(entry: &Entry, project: &Project, trace: &Trace, newly_archived: bool) -> Option<Finding> {
    let id = &entry.spec.id;
    let accept_properly =
        || format!("move it back to {}, then run `{}`", State::Review.folder(), id.command("archive --accepted"));
    let finding = match Acceptance::read(project, id) {
        Err(damaged) if trace.events.is_empty() && !newly_archived => {
            return Some(Finding { severity: Severity::Warning, ..damaged });
        }
        Err(damaged) => return Some(damaged),
        Ok(None) if trace.intent().is_none() && !newly_archived => Finding::warning(Code::ArchivedWithoutRecord, 1, ""),
        Ok(None) => Finding::error(Code::ArchiveWithoutAcceptance, 1, "it is in the archive, but was never accepted")
            .hint(accept_properly()),
        Ok(Some(_)) if entry.spec.first_error().is_some() => return None,
        Ok(Some(Acceptance { intent: Some(accepted), .. })) => {
            let now = Some(entry.spec.intent()).filter(|now| now.digest != accepted.digest)?;
            Finding::error(
                Code::IntentChanged,
                1,
                format!("its intent changed since it was accepted ({})", accepted.changed_parts(&now)),
            )
            .hint("undo the edit, and write a new spec for the new intent")
        }
        // An older tool's record has no intent, only a digest of the whole file.
        Ok(Some(Acceptance { spec_sha256, .. })) => {
            let text = newly_archived.then(|| entry.text(project).ok()).flatten()?;
            if [text::sha256(text.encode()), text::sha256(text.with_lf())].contains(&spec_sha256) {
                return None;
            }
            Finding::error(Code::ArchiveWithoutAcceptance, 1, "its acceptance record is for another text")
                .hint(accept_properly())
        }
    };
    Some(finding.at(&entry.path))
}

fn as_one_line(unrecorded: Vec<Finding>) -> Option<Finding> {
    let message =
        format!("no acceptance record for {}, as after an older tool", text::count(unrecorded.len(), "archived spec"));
    let first = unrecorded.into_iter().next()?;
    Some(
        Finding { message, ..first }
            .hint(format!("nothing needs doing; new acceptances are recorded in {}", project::REVIEWS)),
    )
}

fn dependency_findings(queue: &Queue) -> Vec<Finding> {
    let mut findings = Vec::new();
    let at_dependencies =
        |code, entry: &Entry, message| Finding::error(code, entry.spec.lines.depends_on, message).at(&entry.path);
    for entry in queue.open() {
        for name in entry.spec.depends_on.iter().filter(|name| queue.state_of(name).is_none()) {
            let ids = queue.all().map(|other| other.spec.id.as_str());
            let nearest = (findings.len() < MAX_SUGGESTIONS).then(|| suggest::most_like(name, ids)).flatten();
            let hint = nearest.map_or("remove it from `depends_on`".into(), |id| format!("did you mean `{id}`?"));
            findings
                .push(at_dependencies(Code::UnknownDependency, entry, format!("no spec is named `{name}`")).hint(hint));
        }
    }
    for entry in queue.all() {
        for name in entry.spec.supersedes.iter().filter(|name| queue.state_of(name).is_none()) {
            let finding = Finding::warning(
                Code::UnknownSupersedes,
                entry.spec.lines.supersedes,
                format!("no spec is named `{name}`"),
            );
            findings.push(finding.at(&entry.path).hint("correct `supersedes`, or it retires nothing"));
        }
    }
    for cycle in queue.dependency_cycles() {
        let ids: Vec<&str> = cycle.iter().chain(cycle.first()).map(|entry| entry.spec.id.as_str()).collect();
        let message = format!("these specs wait for each other: {}", ids.join(" -> "));
        findings.extend(
            cycle
                .first()
                .map(|first| at_dependencies(Code::DependencyCycle, first, message).hint("remove one of the links")),
        );
    }
    findings
}
