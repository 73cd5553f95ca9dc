//! What an agent has spent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The tokens and dollars spent. `None` is unknown, which is not zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Input and output, less what was read from the cache.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

/// One of the two things that a `Usage` counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Figure {
    Tokens,
    Usd,
}

impl Figure {
    pub const ALL: [Self; 2] = [Self::Tokens, Self::Usd];

    /// Such as `tokens and dollars`.
    pub fn in_words(figures: &[Self]) -> String {
        let word = |figure: &Self| match figure {
            Self::Tokens => "tokens",
            Self::Usd => "dollars",
        };
        figures.iter().map(word).collect::<Vec<_>>().join(" and ")
    }
}

impl Usage {
    /// The same, for a sum that lacks some of the `unreported` figures.
    pub fn least_cost(self, unreported: &[Figure]) -> Option<String> {
        let shown = if self.usd.is_some() { Figure::Usd } else { Figure::Tokens };
        self.cost().map(|cost| if unreported.contains(&shown) { format!("at least {cost}") } else { cost })
    }

    pub fn unknown(self) -> Vec<Figure> {
        let is_unknown = |figure: &Figure| match figure {
            Figure::Tokens => self.tokens.is_none(),
            Figure::Usd => self.usd.is_none(),
        };
        Figure::ALL.into_iter().filter(is_unknown).collect()
    }

    /// What a running total has gained. One that is less than before has started again, and is all new.
    pub fn since(self, earlier: Self) -> Self {
        let tokens = self.tokens.map(|now| now.checked_sub(earlier.tokens.unwrap_or(0)).unwrap_or(now));
        let usd = self.usd.map(|now| now - earlier.usd.filter(|then| *then <= now).unwrap_or(0.0));
        Self { tokens, usd }
    }

    /// The cost in words: dollars if they are known, else tokens. `None` where the agent does not say.
    pub fn cost(self) -> Option<String> {
        match (self.usd, self.tokens) {
            (Some(usd), _) => Some(format!("${usd:.2}")),
            (None, Some(tokens)) => Some(format!("{tokens} tokens")),
            (None, None) => None,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let usd = [self.usd, other.usd].into_iter().flatten().reduce(|left, right| left + right);
        Self { tokens: sum_of_known([self.tokens, other.tokens]), usd }
    }
}

/// Adds up the counts that are known. `None` if none is.
pub fn sum_of_known(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
