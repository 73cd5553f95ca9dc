//! Time limits and budgets. None can be zero, negative or endless.

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, Serialize, de};

use crate::base::shape::Either;

const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);

/// Seconds, or a length such as `90s`, `5m` or `1h 30m`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, JsonSchema)]
#[schemars(with = "Either<f64, String>")]
pub struct TimeLimit(pub Duration);

impl FromStr for TimeLimit {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let length = match typed.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => typed.parse::<jiff::SignedDuration>().ok().and_then(|signed| signed.try_into().ok()),
        };
        match length {
            Some(length) if !length.is_zero() && length <= LONGEST => Ok(Self(length)),
            _ => Err(format!("`{typed}` is not a time above zero and up to 30 days, such as 90s or 5m")),
        }
    }
}

impl Serialize for TimeLimit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_secs_f64())
    }
}

impl<'de> Deserialize<'de> for TimeLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AsTyped)?.parse().map_err(de::Error::custom)
    }
}

/// A finite number above zero: minutes or dollars.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Amount(pub f64);

impl FromStr for Amount {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match typed.parse() {
            Ok(number) if (f64::MIN_POSITIVE..=1e6).contains(&number) => Ok(Self(number)),
            _ => Err(format!("`{typed}` is not a number above zero and up to a million")),
        }
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AsTyped)?.parse().map_err(de::Error::custom)
    }
}

/// Takes a number or a string as its text, so that YAML, TOML and flags share one parser.
struct AsTyped;

impl Visitor<'_> for AsTyped {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_i64<E>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_u64<E>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_f64<E>(self, number: f64) -> Result<String, E> {
        Ok(number.to_string())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub iterations: Option<NonZeroU32>,
    pub minutes: Option<Amount>,
    pub tokens: Option<NonZeroU64>,
    pub usd: Option<Amount>,
}

impl Budget {
    /// Each limit as a number, with the word that messages use for it.
    pub fn figures(&self) -> [(&'static str, Option<f64>); 4] {
        [
            ("iterations", self.iterations.map(|count| count.get().into())),
            ("minutes", self.minutes.map(|minutes| minutes.0)),
            ("tokens", self.tokens.map(|count| count.get() as f64)),
            ("dollars", self.usd.map(|usd| usd.0)),
        ]
    }
}
