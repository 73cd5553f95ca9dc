//! The person's turn: what an answer does to a plan. It touches nothing outside the plan.

use super::question::Question;
use super::reading::{Meaning, bare, meaning_of, needs_its_question, not_an_answer};
use super::state::{Plan, Source, Stage, Subject};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::{self, is_among};
use crate::factory::grill::as_key;
use crate::host::mask;
use crate::spec::{Topic, settles_nothing};

const MAX_ANSWER_CHARS: usize = 4000;
const AGREEMENTS: &str = "accept approve confirm yes y ok";

impl Plan {
    /// Takes all of the answers or none. Each is to the open question, or corrects an earlier answer.
    pub fn answer(&mut self, answers: &[(String, String)]) -> Result<()> {
        let digest = text::sha256(format!("{answers:?}"));
        // A command that was cut short after saving them is being run again.
        if self.last_answers.as_ref() == Some(&digest) && !self.asks_any_of(answers) {
            return Ok(());
        }
        *self = Self { last_answers: Some(digest), ..self.with_answers(answers)? };
        Ok(())
    }

    fn asks_any_of(&self, answers: &[(String, String)]) -> bool {
        self.open_key().is_some_and(|open| answers.iter().any(|(key, _)| as_key(key) == open))
    }

    fn with_answers(&self, answers: &[(String, String)]) -> Result<Self> {
        let open_key = self.open_key();
        let mut answers: Vec<(String, &str)> = answers.iter().map(|(key, words)| (as_key(key), words.trim())).collect();
        // Corrections go first, since the open question's answer may end the stage that they belong to.
        answers.sort_by_key(|(key, _)| Some(key) == open_key.as_ref());
        let mut answered = self.clone();
        for (key, words) in answers {
            if words.chars().count() > MAX_ANSWER_CHARS {
                let why = format!("the answer to `{key}` is longer than {MAX_ANSWER_CHARS} characters");
                return Err(Error::usage(Code::TooLarge, why).hint("say it in a few sentences"));
            }
            let words = text::one_line(&mask::stored(&text::inert(words)));
            if answered.open_key().as_ref() == Some(&key) && open_key.as_ref() == Some(&key) {
                answered.answer_the_open_question(&words)?;
            } else {
                answered.correct(&key, words)?;
            }
        }
        Ok(answered)
    }

    fn answer_the_open_question(&mut self, words: &str) -> Result<()> {
        match self.stage.clone() {
            Stage::Asking(questions) => self.answer_a_question(&questions, words),
            Stage::Confirming => self.confirm(words),
            _ => self.judge_the_chain(words),
        }
    }

    fn answer_a_question(&mut self, questions: &[Question], words: &str) -> Result<()> {
        let [question, ..] = questions else { return Ok(()) };
        match meaning_of(words, question)? {
            Meaning::Option(option) => self.decide(question, option, Source::Accepted),
            Meaning::Own(own) => self.decide(question, &own, Source::Typed),
            Meaning::Skip => self.decide(question, &question.recommendation, Source::Assumed),
            Meaning::Enough => self.assume(questions),
        }
        self.asked += 1;
        self.stage = Stage::Reading;
        Ok(())
    }

    fn confirm(&mut self, words: &str) -> Result<()> {
        let word = bare(words);
        if is_among(AGREEMENTS, &word) {
            for drafted in self.standing.iter_mut().filter(|decision| decision.source == Source::Assumed) {
                drafted.source = Source::Accepted;
            }
            self.accept_revisions();
        } else if !is_among("skip enough", &word) {
            self.request_change(
                words,
                "say `accept`, correct one as in `owner=TEXT`, or say in a sentence what to change",
            )?;
            self.stage = Stage::Reading;
            return Ok(());
        }
        self.end_revising();
        self.stage = if self.subject == Subject::Spec { Stage::Writing } else { Stage::Proposing };
        Ok(())
    }

    fn judge_the_chain(&mut self, words: &str) -> Result<()> {
        if !is_among(AGREEMENTS, &bare(words)) {
            self.request_change(
                words,
                "say `approve`, or say in a sentence what to change; at a terminal, `edit` opens it",
            )?;
            self.stage = Stage::Proposing;
        } else if self.faults.is_empty() {
            self.accept_revisions();
            self.stage = Stage::Approved;
        } else {
            let why = format!("the plan has {}, so it cannot be approved", text::count(self.faults.len(), "fault"));
            return Err(
                Error::refused(Code::BadPlan, why).hint("say in a sentence what to change, or `edit` it at a terminal")
            );
        }
        Ok(())
    }

    fn request_change(&mut self, words: &str, hint: &str) -> Result<()> {
        // A mistyped `approve` would otherwise pay for another round.
        if is_one_word(words) || (settles_nothing(words) && !words.ends_with('?')) {
            return Err(not_an_answer(words).hint(hint));
        }
        self.requests.push(words.to_owned());
        self.may_revise = true;
        Ok(())
    }

    /// Whether a key names an answer that can be given anew.
    fn can_correct(&self, key: &str) -> bool {
        let is_known = topic_of(key).is_some() || self.decisions.iter().any(|decision| decision.key == key);
        is_known && !matches!(self.stage, Stage::Writing | Stage::Done)
    }

    fn correct(&mut self, key: &str, words: String) -> Result<()> {
        if !self.can_correct(key) {
            return Err(Error::usage(Code::UnknownQuestion, format!("`{key}` is not what {} asks now", self.id))
                .hint(format!("run `{}` to see what it asks", self.command("--next"))));
        }
        // A relayed answer that is sent twice must not turn into a decision of that one word.
        if needs_its_question(&words) || settles_nothing(&words) {
            let hint =
                format!("`{key}` can only be changed in words; `{}` shows what is asked now", self.command("--next"));
            return Err(not_an_answer(&words).hint(hint));
        }
        let has_a_chain = self.stage.is_past_the_grill();
        if let Some(topic) = topic_of(key) {
            self.set_standing(topic, words, Source::Typed);
        } else if let Some(decision) = self.decisions.iter_mut().find(|decision| decision.key == key) {
            if decision.answer == words {
                return Ok(());
            }
            decision.answer = words;
            decision.source = Source::Typed;
            // What was drafted or asked since followed from the old answer.
            self.stage = Stage::Reading;
        }
        self.may_revise = true;
        self.revised.remove(key);
        self.corrected.insert(key.to_owned());
        if has_a_chain {
            self.stage = Stage::Proposing;
        }
        Ok(())
    }
}

fn topic_of(key: &str) -> Option<Topic> {
    Topic::ALL.into_iter().find(|topic| topic.key() == key)
}

/// Some scripts put no spaces between words, so only ASCII is judged.
pub fn is_one_word(words: &str) -> bool {
    words.is_ascii() && !words.contains(char::is_whitespace)
}
