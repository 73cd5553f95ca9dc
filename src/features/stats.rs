//! What the work took, from tracked records alone. What nobody reported is unknown, never zero.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::finding::Finding;
use crate::engine::EventKind;
use crate::host::clock;
use crate::spec::SpecId;
use crate::store::queue;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, Effort, Grade, Share, Signal, Sum, Trace};

pub const WEEKS: usize = 12;
const WEEK_MS: i64 = 7 * 24 * 3600 * 1000;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Stats {
    #[serde(flatten)]
    pub total: Figures,
    pub agents: Vec<AgentFigures>,
    pub spent: Spending,
    /// Acceptances in each of the last twelve weeks, oldest first.
    pub weekly: [usize; WEEKS],
    /// The accepted specs, latest first.
    pub specs: Vec<SpecFigures>,
    pub findings: Vec<Finding>,
}

/// All that was reported as spent on the specs of the queue, whether or not their work was accepted.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Spending {
    #[serde(flatten)]
    pub total: Sum,
    /// The part that went on specs which are not accepted.
    pub unaccepted: Sum,
    pub by_model: Vec<ModelFigures>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ModelFigures {
    #[serde(flatten)]
    pub share: Share,
    /// The specs that it built for or reviewed.
    pub specs: usize,
    /// Those whose latest run found its work proven.
    pub proven: usize,
    /// Those of them that were then accepted.
    pub accepted: usize,
}

impl Spending {
    fn of(specs: &[SpecFigures]) -> Self {
        let mut shares = Vec::new();
        let mut unaccepted = Vec::new();
        for spec in specs {
            for share in &spec.effort.spending {
                share.clone().add_to(&mut shares);
                if spec.accepted_at.is_none() {
                    share.clone().add_to(&mut unaccepted);
                }
            }
        }
        shares.sort_by(|left, right| (&left.agent, &left.model).cmp(&(&right.agent, &right.model)));
        Self {
            total: Sum::of(&shares),
            unaccepted: Sum::of(&unaccepted),
            by_model: shares.into_iter().map(|share| ModelFigures::of(share, specs)).collect(),
        }
    }
}

impl ModelFigures {
    fn of(share: Share, specs: &[SpecFigures]) -> Self {
        let who = share.spender();
        let worked_on = specs.iter().filter(|spec| spec.effort.spending.iter().any(|share| share.spender() == who));
        let proven = specs.iter().filter(|spec| spec.effort.proven_by.as_ref() == Some(&who));
        Self {
            specs: worked_on.count(),
            accepted: proven.clone().filter(|spec| spec.accepted_at.is_some()).count(),
            proven: proven.count(),
            share,
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct AgentFigures {
    pub agent: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Figures {
    pub accepted: usize,
    /// Those of them that were proven and unflagged.
    pub proven: usize,
    /// Those of them that the judge did not see as they were accepted.
    pub unjudged: usize,
    /// The share that needed one iteration, and was never sent back or red.
    pub first_pass_rate: Option<f64>,
    pub mean_iterations: Option<f64>,
    /// The mean cost of the specs whose cost is known.
    pub mean_usd: Option<f64>,
    pub mean_tokens: Option<f64>,
    pub cost_unknown: usize,
    /// The median time from the first dispatch to acceptance.
    pub median_lead_seconds: Option<f64>,
    /// The false claims of being done, in open specs as well.
    pub false_claims: u64,
    /// The loops that were stopped, in open specs as well.
    pub loops_stopped: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SpecFigures {
    pub id: SpecId,
    pub accepted_at: Option<String>,
    /// What the judge made of it. None if it was not judged.
    pub judgement: Option<Grade>,
    pub first_pass: bool,
    pub lead_seconds: Option<f64>,
    #[serde(flatten)]
    pub effort: Effort,
}

impl SpecFigures {
    /// Reads a spec's figures from its records. A spec that no agent was given has none.
    fn of(entry: &Entry, queue: &Queue) -> Result<Option<Self>, Finding> {
        let id = &entry.spec.id;
        let project = &queue.project;
        let trace = Trace::read(project, id)?;
        let acts = |signal: Signal| {
            trace.events.iter().filter(move |event| event.kind == EventKind::Executed && event.signal == signal)
        };
        let Some(dispatched) = acts(Signal::Dispatch).next() else { return Ok(None) };
        let record = if entry.state == State::Archive { Acceptance::read(project, id)? } else { None };
        let judgement = record.as_ref().and_then(Acceptance::judged).map(|judged| judged.grade());
        let accepted_at = record.map(|record| record.archived_at);
        let lead_seconds = match (dispatched.at_ms(), accepted_at.as_deref().and_then(clock::ms_of)) {
            (Some(start), Some(end)) => Some((end - start).max(0) as f64 / 1000.0),
            _ => None,
        };
        let mut effort = Effort::of(project, &trace);
        // Work in the user's checkout has no run to count them: each time that it was handed out is one.
        let in_place = acts(Signal::Dispatch).filter(|event| event.run_id.is_none()).count() as u32;
        effort.iterations = effort.iterations.saturating_add(in_place);
        let first_pass = effort.iterations <= 1
            && effort.red_checks == 0
            && trace.reopening().is_none()
            && acts(Signal::Reject).next().is_none();
        Ok(Some(Self { id: id.clone(), accepted_at, judgement, first_pass, lead_seconds, effort }))
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut count = 0.0;
    let mut sum = 0.0;
    for value in values {
        count += 1.0;
        sum += value;
    }
    if count > 0.0 { Some(sum / count) } else { None }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    let middle = &values[last / 2..=values.len() / 2];
    mean(middle.iter().copied())
}

impl Figures {
    fn of(specs: &[&SpecFigures]) -> Self {
        let accepted = || specs.iter().filter(|spec| spec.accepted_at.is_some());
        Self {
            accepted: accepted().count(),
            proven: accepted().filter(|spec| spec.judgement == Some(Grade::Proven)).count(),
            unjudged: accepted().filter(|spec| spec.judgement.is_none()).count(),
            first_pass_rate: mean(accepted().map(|spec| u8::from(spec.first_pass).into())),
            mean_iterations: mean(accepted().map(|spec| spec.effort.iterations.into())),
            mean_usd: mean(accepted().filter_map(|spec| spec.effort.usd)),
            mean_tokens: mean(accepted().filter_map(|spec| Some(spec.effort.tokens? as f64))),
            cost_unknown: accepted().filter(|spec| spec.effort.usd.is_none()).count(),
            median_lead_seconds: median(accepted().filter_map(|spec| spec.lead_seconds).collect()),
            false_claims: specs.iter().map(|spec| u64::from(spec.effort.false_claims)).sum(),
            loops_stopped: specs.iter().map(|spec| u64::from(spec.effort.loops_stopped)).sum(),
        }
    }
}

pub fn stats(queue: &Queue) -> Stats {
    let entries: Vec<&Entry> = queue.all().chain(queue.dropped()).collect();
    let read: Vec<_> = queue::map_all(&entries, |entry| SpecFigures::of(entry, queue));
    let mut specs = Vec::new();
    let mut findings = Vec::new();
    for result in read {
        match result {
            Ok(Some(figures)) => specs.push(figures),
            Ok(None) => {}
            Err(finding) => findings.push(finding),
        }
    }
    let total = Figures::of(&specs.iter().collect::<Vec<_>>());
    let agents = by_agent(&specs);
    let spent = Spending::of(&specs);
    let weekly = acceptances_by_week(&specs);
    specs.retain(|spec| spec.accepted_at.is_some());
    specs.sort_by(|left, right| right.accepted_at.cmp(&left.accepted_at));
    Stats { total, agents, spent, weekly, specs, findings }
}

fn by_agent(specs: &[SpecFigures]) -> Vec<AgentFigures> {
    let mut groups: BTreeMap<&str, Vec<&SpecFigures>> = BTreeMap::new();
    for spec in specs {
        groups.entry(spec.effort.agent.as_deref().unwrap_or("unknown")).or_default().push(spec);
    }
    groups
        .into_iter()
        .map(|(agent, specs)| AgentFigures { agent: agent.to_owned(), figures: Figures::of(&specs) })
        .collect()
}

fn acceptances_by_week(specs: &[SpecFigures]) -> [usize; WEEKS] {
    let mut weekly = [0; WEEKS];
    let now_ms = clock::now_ms();
    for spec in specs {
        let Some(accepted_ms) = spec.accepted_at.as_deref().and_then(clock::ms_of) else { continue };
        let weeks_ago = ((now_ms - accepted_ms).max(0) / WEEK_MS) as usize;
        if weeks_ago < WEEKS {
            weekly[WEEKS - 1 - weeks_ago] += 1;
        }
    }
    weekly
}
