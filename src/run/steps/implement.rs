//! One iteration of the implementing agent, and taking its work onto the candidate's branch.

use super::call_agent::AgentCall;
use crate::agent::{Fault, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::config::project;
use crate::factory::prompt;
use crate::factory::prompt::Iteration;
use crate::host::fs;
use crate::host::git::Author;
use crate::run::checkouts::{Role, SandboxedCheckout};
use crate::run::execution::attempt::Attempt;
use crate::run::status::journal::Next;

const NOTES: &str = "notes.md";
const QUESTION: &str = "question.md";
const LESSONS: &str = "lessons.md";
const MAX_NOTES_BYTES: u64 = 16 * 1024;

impl Attempt<'_> {
    pub fn implement(&mut self, place: usize) -> Result<()> {
        let number = self.journal.record.iterations + 1;
        self.context.iteration.set(number);
        self.context.phase("agent");
        let mut checkout = self.context.checkout(Role::Agent);
        self.prepare(&mut checkout)?;
        let (mail, started_at) = (checkout.mail(), self.candidate().commit.clone());
        fs::write_nofollow(&mail, NOTES, &self.journal.notes)?;
        fs::remove(&mail.join(QUESTION))?;
        fs::write_nofollow(
            &mail,
            LESSONS,
            self.journal.lessons.iter().map(|line| format!("{line}\n")).collect::<String>(),
        )?;

        let prompt = self.write_prompt(number, place, &checkout)?;
        let variables = vec![
            ("LOOP_FACTORY_NOTES", mail.join(NOTES)),
            ("LOOP_FACTORY_QUESTION", mail.join(QUESTION)),
            ("LOOP_FACTORY_LESSONS", mail.join(LESSONS)),
        ];
        let call =
            AgentCall { resolved: self.context.plan.agent_at(place)?, task: Task::Build, prompt: &prompt, variables };
        let answer = self.context.call_agent(&mut checkout, &call);
        // However the agent ended, its work and its notes are kept.
        let mask = answer.as_ref().map_or(&self.context.runner.environment.mask, |(_, mask)| mask);
        let left = |name| {
            fs::read_nofollow(&mail, name, MAX_NOTES_BYTES)
                .map(|words| mask.apply(words.trim()))
                .filter(|words| !words.is_empty())
        };
        let (notes, question) = (left(NOTES), left(QUESTION));
        self.journal.lessons = left(LESSONS)
            .unwrap_or_default()
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(str::to_owned)
            .collect();
        self.journal.notes = notes.unwrap_or_default();
        let taken = self.take_work(&mut checkout);
        let (report, mask) = answer?;
        taken?;

        let fault = report.fault.as_ref().map(|fault| mask.apply(fault.message()));
        self.journal.agent_idle = self.candidate().commit == started_at && self.journal.records_touched.is_empty();
        if matches!(report.fault, Some(Fault::Missing(_))) && self.journal.agent_idle {
            return Err(Error::failed(
                Code::NoAgent,
                format!("the agent did not start: {}", fault.unwrap_or_default()),
            )
            .hint(
                "a run sees committed files, programs on PATH, and files that `--agent-command` names by absolute path",
            ));
        }
        if let Some(Fault::Looped(reason)) = &report.fault {
            self.journal.loops.push(reason.clone());
        }
        self.context.meters.iter().for_each(|meter| meter.charge(1, Default::default()));
        (self.journal.agent_fault, self.journal.next) = (fault.clone(), Next::Judge);
        if let Some(question) = question.map(|question| text::shorten(&text::one_line(&question), 2000)) {
            let error = Error::refused(Code::NeedsHuman, format!("the agent asks: {question}"));
            self.question = Some(question);
            return Err(error.hint(format!("run `{}`", self.context.plan.id().command("grill"))));
        }
        if matches!(report.fault, Some(Fault::Spent(_))) {
            let spent = self.context.meters.iter().find_map(|meter| meter.out_of_funds());
            return Err(spent.unwrap_or_else(|| Error::new(Exit::Budget, Code::Budget, fault.unwrap_or_default())));
        }
        self.save()
    }

    /// The agent's folder is kept from one iteration to the next, with all that it has built.
    fn prepare(&self, checkout: &mut SandboxedCheckout<'_>) -> Result<()> {
        let candidate = self.candidate();
        if checkout.commit() == Some(&candidate.commit) {
            return Ok(());
        }
        match self.context.load(checkout, &candidate.commit) {
            // The candidate broke it, as a conflict in a manifest does, and the agent is there to mend that.
            Err(error) if error.code == Code::SetupFailed && candidate.commit != candidate.base => {
                checkout.mark(Some(&candidate.commit))
            }
            loaded => loaded,
        }
    }

    fn write_prompt(&mut self, number: u32, place: usize, checkout: &SandboxedCheckout<'_>) -> Result<String> {
        let (plan, environment) = (&self.context.plan, &self.context.runner.environment);
        let resolved = plan.agent_at(place)?;
        let iteration = Iteration {
            number,
            of: plan.allowance.iterations,
            has_earlier_work: self.candidate().commit != self.candidate().base,
            base: &self.candidate().base,
            regression: plan.suite.regression.iter().map(|check| check.run.as_str()).collect(),
            known_failures: plan.suite.known_failures(),
            feedback: self.journal.feedback.as_ref(),
            loops: &self.journal.loops,
            notes: &self.journal.notes,
            notes_path: checkout.mail().join(NOTES),
            question_path: checkout.mail().join(QUESTION),
            lessons_path: plan.memory.enabled.then(|| checkout.mail().join(LESSONS)),
            brief: &resolved.part.brief,
        };
        let rejections: Vec<&str> = self.rejections.iter().map(String::as_str).collect();
        let prompt = prompt::implement(
            &environment.project,
            &plan.entry,
            &plan.text,
            &resolved.agent,
            &rejections,
            &self.context.memory().recall(&plan.entry.spec, &plan.text.content),
            Some(&iteration),
        )?;
        let path = project::prompt_path(plan.id(), "implement", &resolved.agent.name);
        let mut mask = environment.mask.clone();
        mask.replace_path(&self.context.workspace, "<workspace>");
        let _guard = self.context.lease.guard()?;
        fs::write(&environment.project.path(&path), mask.apply(&prompt))?;
        self.manifest.prompt_path = Some(path);
        Ok(prompt)
    }

    /// Commits the agent's files, whatever it did with its own `.git`.
    pub fn take_work(&mut self, checkout: &mut SandboxedCheckout<'_>) -> Result<()> {
        drop(self.context.lease.guard()?);
        let (repository, tip) = (&self.context.runner.environment.repository, self.candidate().commit.clone());
        let (tree, records_touched) = checkout.code_since(&tip)?;
        self.journal.records_touched = records_touched;
        if repository.tree_of(&tip).as_ref() != Some(&tree) {
            let message = format!("{}: iteration {}", self.context.plan.id(), self.context.iteration.get());
            let commit = repository.commit(&tree, &[&tip], &message, Author::Factory)?;
            self.advance(&commit)?;
            checkout.mark(Some(&commit))?;
        }
        Ok(())
    }
}
