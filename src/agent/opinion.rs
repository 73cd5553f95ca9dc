//! A reviewer's structured verdict, and what its confidence lets the factory do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::last_object;
use crate::host::mask;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Opinion {
    pub criteria: Vec<CriterionOpinion>,
    pub confidence: f64,
    #[serde(default)]
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CriterionOpinion {
    /// The criterion's place in the spec, counted from 1.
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
    /// Reads the verdict that is the whole answer, or the JSON object that ends it. It must judge each criterion once.
    pub fn parse(answer: &str, criteria: usize) -> Result<Self, String> {
        let mut opinion: Self =
            last_object(answer).map_err(|_| "the reviewer gave no verdict in the form asked for")?;
        opinion.criteria.sort_by_key(|criterion| criterion.number);
        if !opinion.criteria.iter().map(|criterion| criterion.number).eq(1..=criteria) {
            return Err("the reviewer did not judge each criterion once".into());
        }
        if !(0.0..=1.0).contains(&opinion.confidence) {
            return Err("the reviewer's confidence is not between 0 and 1".into());
        }
        let tidy = |words: &str| mask::excerpt(words, 1000);
        for criterion in &mut opinion.criteria {
            criterion.evidence = tidy(&criterion.evidence);
        }
        opinion.summary = tidy(&opinion.summary);
        Ok(opinion)
    }

    pub fn route(&self, thresholds: Thresholds) -> Route {
        if self.confidence >= thresholds.act {
            if self.criteria.iter().all(|criterion| criterion.met) { Route::Approve } else { Route::Reject }
        } else if self.confidence >= thresholds.confirm {
            Route::Confirm
        } else {
            Route::Escalate
        }
    }

    /// A line for each unmet criterion, and then the summary.
    pub fn objections(&self) -> String {
        let mut lines = String::new();
        for criterion in self.criteria.iter().filter(|criterion| !criterion.met) {
            lines += &format!("Criterion {} is not met: {}\n", criterion.number, criterion.evidence);
        }
        lines += &self.summary;
        lines.trim().to_owned()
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
            Opinion::parse(&answer, 1).map(|opinion| opinion.route(Thresholds::default())).ok()
        };
        assert_eq!(route(true, "0.8"), Some(Route::Approve));
        assert_eq!(route(false, "1"), Some(Route::Reject));
        assert_eq!(route(false, "0.79"), Some(Route::Confirm));
        assert_eq!(route(true, "0.6"), Some(Route::Confirm));
        assert_eq!(route(true, "0.59"), Some(Route::Escalate));
        assert_eq!(route(true, "80"), None);
        assert!(Opinion::parse(r#"{"criteria": [], "confidence": 1}"#, 1).is_err());
    }
}
