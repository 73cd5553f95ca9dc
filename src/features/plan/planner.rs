//! The factory's turn: it asks the planner, tests each reply, and sends faults back, until the person is needed.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::facts::tidy;
use super::findings::Findings;
use super::prompts::{Background, SentBack};
use super::proposal::{self, ProposedSpec};
use super::revisions::Revision;
use super::state::{Source, Stage};
use super::store::Held;
use super::{faults, writing};
use crate::agent;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::Factory;
use crate::run::{self, CheckTrial, Consultant, Consultation, Observer};
use crate::spec::{InnerPath, Topic};
use crate::store::queue::Queue;

/// How often a faulty reply is sent back, before the person is told.
const MOST_RETURNS: usize = 2;
/// The most faults that are kept of one reply.
const MOST_FAULTS: usize = 30;

/// Takes the plan to the person's next turn, or to its end. It is saved after each step, whatever happens.
pub fn advance(held: &mut Held, factory: &Factory, observe: Observer<'_>) -> Result<()> {
    if held.plan.stage.is_the_factory_s() && held.plan.stage != Stage::Writing {
        let queue = Queue::load(&factory.project);
        let background = Background::of(&held.plan, factory, &queue)?;
        let consultation = Consultation {
            name: &held.job_name(),
            options: &held.plan.options.clone(),
            files: &background.files(),
            spent: &held.plan.spent.clone(),
        };
        run::consult(factory, &consultation, observe, |consultant| {
            Planner { held, factory, queue: &queue, background: &background, consultant, tried: HashMap::new() }.work()
        })?;
    }
    if held.plan.stage == Stage::Writing {
        writing::write(held, factory)?;
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProposalReply {
    pub specs: Vec<ProposedSpec>,
    #[serde(default)]
    revised: Vec<Revision>,
}

struct Planner<'a> {
    held: &'a mut Held,
    factory: &'a Factory,
    queue: &'a Queue,
    background: &'a Background,
    consultant: &'a Consultant<'a>,
    /// How each check ended, so that one which comes back unchanged is not run again.
    tried: HashMap<String, CheckTrial>,
}

impl Planner<'_> {
    fn work(&mut self) -> Result<()> {
        loop {
            let done = match self.held.plan.stage {
                Stage::Reading => self.find_questions(),
                Stage::Proposing => self.propose(),
                Stage::Edited => self.test_edit(),
                Stage::Approved => self.test_again(),
                _ => return Ok(()),
            };
            self.save()?;
            done?;
        }
    }

    fn save(&mut self) -> Result<()> {
        self.held.plan.spent = self.consultant.spent();
        self.held.save()
    }

    /// Gives the reply's text, and what it holds or why it cannot be read.
    fn ask<T: DeserializeOwned>(&mut self, name: &str, sent_back: &SentBack) -> Result<(String, Result<T, String>)> {
        let prompt = self.background.prompt(&format!("{name}.md"), &self.held.plan, sent_back, self.factory)?;
        let reply = self.consultant.ask(&prompt, &format!("prompts/{name}.schema.json"))?;
        self.save()?;
        let read = agent::last_object(&reply).map_err(|why| format!("its reply cannot be read: {}", tidy(&why)));
        Ok((reply, read))
    }

    fn find_questions(&mut self) -> Result<()> {
        let consultant = self.consultant;
        let is_typed = |topic| self.held.plan.standing_answer(topic).is_some_and(|it| it.source == Source::Typed);
        let topics: Vec<Topic> =
            self.background.open_topics.iter().copied().filter(|topic| !is_typed(*topic)).collect();
        let mut sent_back = SentBack::default();
        for round in 0..=MOST_RETURNS {
            self.begin("reading the repository", round, &sent_back);
            let (reply, read) = self.ask::<Findings>("plan-grill", &sent_back)?;
            let plan = &mut self.held.plan;
            let mut faults = match read {
                Ok(mut findings) => {
                    findings.tidy(plan);
                    let faults = findings.faults(plan, &topics, &|path: &InnerPath| consultant.lines_in(path));
                    if faults.is_empty() {
                        findings.enter(plan, &topics);
                        return Ok(());
                    }
                    faults
                }
                Err(fault) => vec![fault],
            };
            faults.truncate(MOST_FAULTS);
            sent_back = SentBack::new(faults, Some(&reply));
        }
        Err(self.gave_up(&sent_back))
    }

    fn propose(&mut self) -> Result<()> {
        let mut sent_back = SentBack::new(self.held.plan.faults.clone(), None);
        let mut has_a_new_chain = false;
        for round in 0..=MOST_RETURNS {
            self.begin("drafting the specs", round, &sent_back);
            let (reply, read) = self.ask::<ProposalReply>("plan-specs", &sent_back)?;
            let faults = match read {
                Ok(proposal) => self.take_in(proposal),
                Err(fault) => vec![fault],
            };
            if !faults.is_empty() {
                sent_back = SentBack::new(faults, Some(&reply));
                continue;
            }
            has_a_new_chain = true;
            self.test(self.consultant.confines())?;
            if self.held.plan.faults.is_empty() {
                break;
            }
            sent_back = SentBack::new(self.held.plan.faults.clone(), None);
        }
        if !has_a_new_chain {
            return Err(self.gave_up(&sent_back));
        }
        // One that still has faults is shown with them, so that the person can mend what the planner could not.
        self.held.plan.show();
        Ok(())
    }

    /// Makes the proposal the plan's chain, unless it has faults that no person should be shown.
    fn take_in(&mut self, ProposalReply { mut specs, revised }: ProposalReply) -> Vec<String> {
        for spec in &mut specs {
            spec.tidy();
        }
        let mut faults = faults::of_form(&specs);
        if faults.is_empty() {
            faults = faults::of_citations(&specs, &|path: &InnerPath| self.consultant.lines_in(path));
        }
        faults.extend(self.held.plan.faults_of_revisions(&revised));
        if faults.is_empty() {
            self.held.plan.revise(&revised);
            self.held.plan.specs = specs;
        }
        faults.truncate(MOST_FAULTS);
        faults
    }

    fn test_edit(&mut self) -> Result<()> {
        self.test(self.consultant.confines())?;
        self.held.plan.show();
        Ok(())
    }

    /// The queue or the code may have changed since the chain was tested. With no sandbox, its checks first run now.
    fn test_again(&mut self) -> Result<()> {
        let tried_on = self.held.plan.tried_on.clone();
        let is_tried = tried_on == Some(self.consultant.code()?);
        self.test(!is_tried)?;
        let plan = &mut self.held.plan;
        if is_tried {
            plan.tried_on = tried_on;
        }
        plan.stage = if plan.faults.is_empty() { Stage::Writing } else { Stage::Proposing };
        Ok(())
    }

    /// Finds the chain's faults.
    fn test(&mut self, runs_checks: bool) -> Result<()> {
        let plan = &mut self.held.plan;
        plan.tried_on = None;
        proposal::give_free_ids(&mut plan.specs, self.queue);
        proposal::sort(&mut plan.specs);
        let mut found = faults::of_structure(plan, self.queue);
        if runs_checks {
            self.consultant.progress().phase("trying the checks");
            for spec in &plan.specs {
                for check in spec.commands() {
                    if !self.tried.contains_key(check) {
                        self.tried.insert(check.clone(), self.consultant.try_check(check)?);
                    }
                    found.extend(faults::of_trial(spec, check, &self.tried[check], plan, self.queue));
                }
            }
            plan.tried_on = Some(self.consultant.code()?);
        }
        found.truncate(MOST_FAULTS);
        plan.faults = found;
        Ok(())
    }

    fn begin(&self, phase: &str, round: usize, sent_back: &SentBack) {
        let progress = self.consultant.progress();
        if let Some(first) = sent_back.faults.first() {
            let faults = text::count(sent_back.faults.len(), "fault");
            progress.feedback(&format!("sent back with {faults}: {}", first.lines().next().unwrap_or(first)));
        }
        progress.phase(if round == 0 { phase } else { "mending its reply" });
    }

    fn gave_up(&self, sent_back: &SentBack) -> Error {
        let faults: String = sent_back.faults.iter().map(|fault| format!("\n  {fault}")).collect();
        Error::failed(Code::BadPlan, format!("the planner gave no sound reply in {} tries{faults}", MOST_RETURNS + 1))
    }
}
