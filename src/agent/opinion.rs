//! A reviewer's structured verdict, and what its confidence lets the factory do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::host::mask::Mask;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Opinion {
    pub criteria: Vec<CriterionOpinion>,
    pub confidence: f64,
    #[serde(default)]
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CriterionOpinion {
    /// From 1.
    pub number: usize,
    pub met: bool,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    Approve,
    Reject,
    Confirm,
    Escalate,
}

/// The confidence at which a verdict is acted on, and below which it is of no help.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    pub act: f64,
    pub confirm: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { act: 0.8, confirm: 0.6 }
    }
}

impl Opinion {
    /// From the whole answer, or the JSON object that ends it. It must judge each criterion once.
    pub fn parse(answer: &str, criteria: usize, mask: &Mask) -> Result<Self, String> {
        let from = |start: usize| serde_json::Deserializer::from_str(&answer[start..]).into_iter::<Self>().next()?.ok();
        let found = answer.rmatch_indices('{').take(1000).find_map(|(start, _)| from(start));
        let mut opinion = found.ok_or("the reviewer gave no verdict in the form asked for")?;
        opinion.criteria.sort_by_key(|criterion| criterion.number);
        if !opinion.criteria.iter().map(|criterion| criterion.number).eq(1..=criteria) {
            return Err("the reviewer did not judge each criterion once".into());
        }
        if !(0.0..=1.0).contains(&opinion.confidence) {
            return Err("the reviewer's confidence is not between 0 and 1".into());
        }
        for words in opinion.criteria.iter_mut().map(|criterion| &mut criterion.evidence).chain([&mut opinion.summary])
        {
            *words = text::shorten(&text::one_line(&mask.apply(words)), 1000);
        }
        Ok(opinion)
    }

    pub fn route(&self, Thresholds { act, confirm }: Thresholds) -> Route {
        match self.confidence {
            sure if sure >= act && self.criteria.iter().all(|criterion| criterion.met) => Route::Approve,
            sure if sure >= act => Route::Reject,
            sure if sure >= confirm => Route::Confirm,
            _ => Route::Escalate,
        }
    }

    /// The unmet criteria, and then the summary.
    pub fn objections(&self) -> String {
        let unmet = self.criteria.iter().filter(|criterion| !criterion.met);
        let lines =
            unmet.map(|criterion| format!("Criterion {} is not met: {}\n", criterion.number, criterion.evidence));
        (lines.collect::<String>() + &self.summary).trim().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_decides_whether_a_verdict_acts() {
        let route = |met: bool, confidence: &str| {
            let answer = format!(
                "So {{:\n```json\n{{\"criteria\": [{{\"number\": 1, \"met\": {met}}}], \"confidence\": {confidence}}}\n```"
            );
            Opinion::parse(&answer, 1, &Mask::default()).map(|opinion| opinion.route(Thresholds::default())).ok()
        };
        assert_eq!(route(true, "0.8"), Some(Route::Approve));
        assert_eq!(route(false, "1"), Some(Route::Reject));
        assert_eq!(route(false, "0.79"), Some(Route::Confirm));
        assert_eq!(route(true, "0.6"), Some(Route::Confirm));
        assert_eq!(route(true, "0.59"), Some(Route::Escalate));
        assert_eq!(route(true, "80"), None);
        assert!(Opinion::parse(r#"{"criteria": [], "confidence": 1}"#, 1, &Mask::default()).is_err());
    }
}
