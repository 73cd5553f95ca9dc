//! What a person means by what they type in answer to a question.

use super::question::{Question, is_same};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::{self, is_among};
use crate::spec::settles_nothing;

const ACCEPTANCES: &str = "accept ok okay sure fine agreed";
const LETTERS: &str = "a b c d e f";
const SKIPS: [&str; 6] = ["skip", "you decide", "up to you", "your call", "don't care", "i don't care"];
/// The words that open a question which "yes" or "no" can answer.
const AUXILIARIES: &str = "is are was were should shall does do did can could may must will would has have";

#[derive(Debug, PartialEq, Eq)]
pub enum Meaning<'q> {
    Option(&'q str),
    Skip,
    Enough,
    /// Their own words, with those of each option that they name by its letter.
    Own(String),
}

/// Fails for words that would not make sense in a spec, where the options are not beside them.
pub fn meaning_of<'q>(words: &str, question: &'q Question) -> Result<Meaning<'q>> {
    let bare = bare(words);
    // An option's own words come first: one of them may be "Skip" or "Accept".
    let own_words = question.options.iter().find(|option| is_same(option, words));
    let refuse = |hint: &str| Err(not_an_answer(words).hint(hint));
    if is_among(ACCEPTANCES, &bare) && own_words.is_some_and(|option| *option != question.recommendation) {
        return refuse("that is both an option and the word for the recommendation, so give an option's letter");
    }
    if let Some(option) = own_words.or_else(|| lettered(question, as_letter(&bare))) {
        return Ok(Meaning::Option(option));
    }
    match bare.as_str() {
        word if is_among(ACCEPTANCES, word) => Ok(Meaning::Option(&question.recommendation)),
        word if SKIPS.contains(&word) => Ok(Meaning::Skip),
        "enough" => Ok(Meaning::Enough),
        "yes" | "y" | "no" | "n" => {
            let word = if bare.starts_with('y') { "yes" } else { "no" };
            let opens_with_it = |option: &&String| first_word(option) == word;
            match question.options.iter().filter(opens_with_it).collect::<Vec<_>>()[..] {
                [option] => Ok(Meaning::Option(option)),
                [] if takes_yes_or_no(&question.question) => Ok(Meaning::Own(word.to_owned())),
                _ => refuse("say `accept` for the recommendation, or give an option's letter"),
            }
        }
        number if number.parse().is_ok_and(|place: usize| (1..=question.options.len()).contains(&place)) => {
            refuse("give an option's letter; if you mean that number, say what it counts")
        }
        word if settles_nothing(words) || is_among(LETTERS, word) => {
            refuse("state a decision, give an option's letter, or say `skip`")
        }
        _ => Ok(Meaning::Own(with_named_options(words, question))),
    }
}

/// Whether a reply means something only while its question is open, as "ok" and "b" do.
pub fn needs_its_question(words: &str) -> bool {
    let bare = bare(words);
    is_among(ACCEPTANCES, &bare)
        || SKIPS.contains(&bare.as_str())
        || bare == "enough"
        || is_among(LETTERS, as_letter(&bare))
}

fn as_letter(bare: &str) -> &str {
    bare.strip_prefix("option ").unwrap_or(bare)
}

/// A short reply in lower case, without the marks around it.
pub fn bare(words: &str) -> String {
    words.trim_matches(['.', '!', '(', ')', '`', ' ']).replace('’', "'").to_lowercase()
}

fn first_word(words: &str) -> String {
    words.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or(words).to_lowercase()
}

fn takes_yes_or_no(question: &str) -> bool {
    is_among(AUXILIARIES, &first_word(question)) && !question.contains(" or ")
}

/// Options have letters and not numbers, since a number may be the answer itself.
fn lettered<'q>(question: &'q Question, typed: &str) -> Option<&'q String> {
    let mut lettered = ('a'..='z').zip(&question.options);
    lettered.find(|(letter, _)| letter.to_string() == typed).map(|(_, option)| option)
}

/// "b, but log it" means nothing to an agent that never saw the options.
fn with_named_options(words: &str, question: &Question) -> String {
    let typed: Vec<&str> = words.split_whitespace().collect();
    let names = |letter: &str, place: usize| {
        let word = typed[place];
        let is_it = word.trim_matches(['(', ')', ',', '.', ';', ':']).eq_ignore_ascii_case(letter);
        // Before another word, "a" is mostly the article.
        let next_joins = typed.get(place + 1).is_none_or(|next| is_among("and or but with plus -", next));
        let follows_option = place > 0 && typed[place - 1].eq_ignore_ascii_case("option");
        is_it && (letter != "a" || word.len() > 1 || next_joins || follows_option)
    };
    let mut explained = words.to_owned();
    for (letter, option) in ('a'..='z').zip(&question.options) {
        if (0..typed.len()).any(|place| names(&letter.to_string(), place)) {
            explained += &format!(" (option {letter} was: {option})");
        }
    }
    explained
}

pub fn not_an_answer(words: &str) -> Error {
    Error::usage(Code::NotAnAnswer, format!("`{}` does not settle it", text::shorten(words, 80)))
}
