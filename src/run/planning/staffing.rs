//! Who works on a spec: what was typed, else what the spec says, else what the settings say.

use super::agent_ref::{AgentRef, chosen_or_default};
use super::options::RunOptions;
use crate::agent::{Agent, BuiltIn};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project;
use crate::factory::Factory;
use crate::spec::{AgentAndModel, MOST_SUCCESSORS, Spec, Successors};

impl RunOptions {
    /// These options with the model, the reviewer and the successors filled in. They are not stored so, and a
    /// change to the spec or the settings therefore holds from the next run.
    pub fn staffed(&self, spec: &Spec, factory: &Factory) -> Result<Self> {
        let mut options = self.clone();
        // A taskpack or a contract names all of its own agents.
        if options.arrangement.is_some() {
            options.escalate.clear();
            return Ok(options);
        }
        options.model = self.model_for(Some(spec), factory)?;
        if let Some(reviewer) = reviewer_for(spec, factory).filter(|_| self.reviewer.is_none()) {
            options.reviewer = Some(AgentRef::Named(reviewer.agent.clone()));
            options.reviewer_model.clone_from(&reviewer.model);
        }
        options.reviewer.take_if(|reviewer| *reviewer == AgentRef::Named("none".into()));

        let of_the_spec = format!("the `escalate` of {}", spec.id);
        let (successors, source) = match &spec.staffing.escalate {
            _ if !self.escalate.is_empty() => (&self.escalate[..], "`--escalate`".to_owned()),
            Some(Successors::List(own)) => (&own[..], of_the_spec),
            Some(Successors::OneWord(own)) if counts(own, factory) => (std::slice::from_ref(own), of_the_spec),
            _ => (&factory.settings.escalate[..], format!("the `escalate` of {}", project::SETTINGS)),
        };
        options.escalate = successors.iter().filter(|next| !next.is_nobody()).cloned().collect();
        options.require_known_successors(spec, factory, &source)?;
        Ok(options)
    }

    /// A model belongs to the agent that it was named beside, so another agent does not get it.
    pub fn model_for(&self, spec: Option<&Spec>, factory: &Factory) -> Result<Option<String>> {
        if self.model.is_some() {
            return Ok(self.model.clone());
        }
        let agent = chosen_or_default(self.agent.as_ref(), spec, factory)?.name;
        let is_the_spec_s = agent == factory.agent_for(spec, None)?.name;
        let of_the_spec = spec.and_then(|spec| spec.staffing.model.clone()).filter(|_| is_the_spec_s);
        let of_the_settings = factory.settings.model.clone().filter(|_| agent == factory.settings.agent);
        Ok(of_the_spec.or(of_the_settings).filter(|model| !model.trim().is_empty()))
    }

    fn require_known_successors(&self, spec: &Spec, factory: &Factory, source: &str) -> Result<()> {
        if self.escalate.len() > MOST_SUCCESSORS {
            let message = format!("{source} names more than {MOST_SUCCESSORS} agents");
            return Err(Error::usage(Code::BadValue, message).hint("shorten the list"));
        }
        let Some(unknown) = self.escalate.iter().find(|next| !is_known(next, factory)) else { return Ok(()) };
        let first = chosen_or_default(self.agent.as_ref(), Some(spec), factory)?.name;
        let hint = format!(
            "name one of {} or an agent of the settings; for a model, write `{first}:{unknown}`",
            BuiltIn::names().join(", ")
        );
        Err(Error::usage(Code::UnknownAgent, format!("{source} names `{}`, which is no agent", unknown.agent))
            .hint(hint))
    }
}

pub fn reviewer_for<'a>(spec: &'a Spec, factory: &'a Factory) -> Option<&'a AgentAndModel> {
    let own = spec.staffing.reviewer.as_ref().filter(|reviewer| counts(reviewer, factory));
    own.or(factory.settings.reviewer.as_ref()).filter(|reviewer| !reviewer.is_nobody())
}

/// What to say of each of a spec's words that does not count.
pub fn ignored_words(spec: &Spec, factory: &Factory) -> Vec<String> {
    let mut words = Vec::from_iter(spec.staffing.reviewer.iter().map(|word| ("reviewer", word)));
    if let Some(Successors::OneWord(word)) = &spec.staffing.escalate {
        words.push(("escalate", word));
    }
    words.retain(|(_, word)| !counts(word, factory));
    words.iter().map(|(key, word)| format!("its `{key}: {word}` names no agent, so the run does not use it")).collect()
}

/// One word in a spec may be a person's name or a team's, so it counts only if it names an agent.
fn counts(word: &AgentAndModel, factory: &Factory) -> bool {
    word.is_nobody() || is_known(word, factory)
}

fn is_known(choice: &AgentAndModel, factory: &Factory) -> bool {
    Agent::named(&choice.agent, &factory.settings).and_then(Agent::require_known).is_ok()
}
