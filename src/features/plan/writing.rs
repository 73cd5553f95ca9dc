//! Writes what a person has agreed to: a chain's specs into the inbox, or a grill's answers into its spec.

use super::proposal::ProposedSpec;
use super::state::{Decision, Plan, Source, Stage, Subject};
use super::store::Held;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::{self, Text};
use crate::base::yaml;
use crate::config::project::{self, Project};
use crate::factory::grill::{self, Key};
use crate::factory::{self, Draft, Factory};
use crate::proof::toolchain::Toolchain;
use crate::spec::{Spec, SpecId, Topic, edit};
use crate::store::queue::{Entry, Queue};

/// So much of the idea is quoted in each spec.
const MAX_IDEA_CHARS: usize = 4000;

/// Killed at any point, it writes the rest when it is called again.
pub fn write(held: &mut Held, factory: &Factory) -> Result<()> {
    match &held.plan.subject {
        Subject::Idea(idea) => write_chain(&held.plan, idea, factory)?,
        Subject::Spec => write_answers(&held.plan, factory)?,
    }
    held.plan.stage = Stage::Done;
    held.save()
}

/// Whether there are no settings and no other specs. Without `init`, no regression check would guard the work.
fn begins_the_factory(plan: &Plan, factory: &Factory) -> bool {
    let is_planned = |entry: &Entry| plan.specs.iter().any(|spec| spec.id == entry.spec.id.as_str());
    !factory.project.path(project::SETTINGS).exists() && Queue::load(&factory.project).all().all(is_planned)
}

/// The commands that each spec will have to pass beside its own.
pub fn regression_checks(plan: &Plan, factory: &Factory) -> Vec<String> {
    if begins_the_factory(plan, factory) {
        return Vec::from_iter(Toolchain::detect(&factory.project.root).test);
    }
    factory.settings.regression.0.iter().map(|check| check.run.clone()).collect()
}

fn write_chain(plan: &Plan, idea: &str, factory: &Factory) -> Result<()> {
    if begins_the_factory(plan, factory) {
        factory::init(&factory.project.root, factory::Existing::Keep)?;
    }
    let locked_queue = factory.locked_queue()?;
    let mut unwritten = Vec::new();
    for spec in &plan.specs {
        let id = SpecId::parse(&spec.id).map_err(|why| Error::usage(Code::BadId, why))?;
        let text = text_of(spec, &id, plan, idea, &factory.project)?;
        match locked_queue.queue.find(id.as_str()) {
            None => unwritten.push((id, text)),
            Some(entry) if entry.spec.title == Spec::parse(&text.content, id.as_str()).title => {}
            Some(entry) => {
                let why = format!("the plan's id `{id}` has been taken by {}", entry.path);
                return Err(Error::refused(Code::DuplicateId, why).hint("give that spec another id and file name"));
            }
        }
    }
    locked_queue.remove_stale_copies()?;
    for (id, text) in unwritten {
        locked_queue.write_new(&id, &text)?;
    }
    Ok(())
}

fn text_of(spec: &ProposedSpec, id: &SpecId, plan: &Plan, idea: &str, project: &Project) -> Result<Text> {
    let draft = Draft {
        title: spec.title.clone(),
        risk: Some(spec.risk),
        criteria: spec.criteria.clone(),
        checks: spec.checks.clone(),
        after: spec.depends_on.clone(),
        context: context_of(spec, plan, idea),
        ..Draft::default()
    };
    let mut text = factory::draft_text(project, id, &draft)?;
    // A template's own protected paths stay.
    let protected = Spec::parse(&text.content, id.as_str()).scope.protected;
    let writable: Vec<String> = spec.scope.iter().map(|pattern| as_mere_bound(pattern)).collect();
    let mut scope = String::new();
    for (key, patterns) in [("writable", writable), ("protected", protected)] {
        if !patterns.is_empty() {
            scope += &format!("\n  {key}:");
            scope.extend(patterns.iter().map(|pattern| format!("\n    - {}", yaml::quote(pattern))));
        }
    }
    edit::set_key(&mut text, "scope", &scope);
    for topic in Topic::ALL {
        let Some(decision) = plan.standing_answer(topic) else { continue };
        let is_of_the_whole = topic == Topic::SmallestAcceptable && plan.specs.len() > 1;
        let opening = if is_of_the_whole { "This spec's criteria. Of the whole plan: " } else { "" };
        edit::set_answer(&mut text, topic, &format!("{opening}{}", with_source(decision)));
    }
    for decision in plan.decisions.iter().filter(|decision| spec.decisions.contains(&decision.key)) {
        edit::add_decision(&mut text, &as_bullet(decision));
    }
    for bullet in requests_of(plan) {
        edit::add_decision(&mut text, &bullet);
    }
    for constraint in &spec.constraints {
        edit::add_constraint(&mut text, constraint);
    }
    edit::set_text(&mut text, "grill", "completed");
    Ok(text)
}

/// A pattern that covers the same paths, and names no file exactly.
///
/// A file that a scope names exactly is spared its flags. That is a person's to grant, and never a planner's.
pub fn as_mere_bound(pattern: &str) -> String {
    let path = pattern.trim_start_matches("./").trim_matches('/');
    if path.is_empty() || path == "." {
        "**".into()
    } else if path.contains(['*', '{']) {
        path.into()
    } else if pattern.ends_with('/') {
        format!("{}/**", globset::escape(path))
    } else {
        format!("{{{}}}", globset::escape(path).replace(',', "[,]"))
    }
}

fn context_of(spec: &ProposedSpec, plan: &Plan, idea: &str) -> String {
    let mut context = format!("{}\n\n", spec.context);
    for fact in &spec.facts {
        context += &format!("- {}\n", fact.in_words());
    }
    let ids: Vec<&str> = plan.specs.iter().map(|spec| spec.id.as_str()).collect();
    let share = match ids[..] {
        [_] => "It was planned from this idea:".to_owned(),
        _ => format!("It is one part of this idea, which was planned as {}:", ids.join(", ")),
    };
    format!("{}\n\n{share}\n\n{}", context.trim(), text::shorten(idea, MAX_IDEA_CHARS))
}

fn write_answers(plan: &Plan, factory: &Factory) -> Result<()> {
    let gate = Queue::load(&factory.project).resolve(&plan.id, &factory.cwd)?.spec.gate;
    let mut answers = Vec::new();
    for topic in Topic::ALL {
        // What a person wrote into the spec meanwhile outranks a draft.
        if let Some(decision) = plan.standing_answer(topic)
            && (decision.source == Source::Typed || gate.answer(topic).is_none())
        {
            answers.push((Key::Topic(topic), with_source(decision)));
        }
    }
    for bullet in plan.decisions.iter().map(as_bullet).chain(requests_of(plan)) {
        if !gate.decisions.contains(&bullet) {
            answers.push((Key::Question, bullet));
        }
    }
    grill::write_down(factory, &plan.id, &answers)?;
    Ok(())
}

/// The changes that the person asked for, in their own words.
fn requests_of(plan: &Plan) -> impl Iterator<Item = String> {
    let question = grill::wording_of("change");
    plan.requests.iter().map(move |words| grill::as_decision(question, &format!("{words} ({})", Source::Typed)))
}

fn as_bullet(decision: &Decision) -> String {
    grill::as_decision(&decision.question, &with_source(decision))
}

fn with_source(decision: &Decision) -> String {
    format!("{} ({})", decision.answer, decision.source)
}
