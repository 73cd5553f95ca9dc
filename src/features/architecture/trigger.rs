//! Says when a loop runs.

use std::iter::successors;

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, civil};

use crate::base::text;

const MINUTE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Clone)]
pub enum Trigger {
    /// A cron line, as text and parsed.
    Cron(String, Box<Cron>),
    Once(Timestamp),
    Event(&'static str),
    Manual,
}

impl Trigger {
    pub const EVENTS: [&'static str; 3] = ["push", "pull_request.opened", "pull_request.merged"];

    /// Reads an event's name, `manual`, a cron line or a time. A time with no offset is in UTC.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let line = text::one_line(typed);
        if let Some(event) = Self::EVENTS.into_iter().find(|event| *event == line) {
            return Ok(Self::Event(event));
        }
        if line == "manual" {
            return Ok(Self::Manual);
        }
        if looks_like_cron(&line) {
            let cron = line.parse().map_err(|cause| format!("`{line}` is no cron line: {cause}"))?;
            return Ok(Self::Cron(line, Box::new(cron)));
        }
        parse_time(&line).map(Self::Once).ok_or_else(|| format!("`{line}` is no trigger"))
    }
}

fn looks_like_cron(line: &str) -> bool {
    line.split(' ').count() == 5 && line.chars().all(|c| c.is_ascii_alphanumeric() || " */,-".contains(c))
}

fn parse_time(line: &str) -> Option<Timestamp> {
    if let Ok(with_offset) = line.parse() {
        return Some(with_offset);
    }
    TimeZone::UTC.to_timestamp(line.parse().ok()?).ok()
}

/// The latest minute after `since`, up to `now`, at which a cron line is due.
///
/// A local time that the clocks skip is due as they change, and one that they repeat is due only the first time.
pub fn latest_due(cron: &Cron, since: Timestamp, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let last = Timestamp::from_second(now.as_second() - now.as_second().rem_euclid(60)).ok()?;
    successors(Some(last), |minute| minute.checked_sub(MINUTE).ok())
        .take_while(|minute| *minute > since)
        .find(|&minute| is_due_at(cron, minute, zone))
}

/// Whether the line matches any local time that the clocks reached, or skipped, as this minute began.
fn is_due_at(cron: &Cron, minute: Timestamp, zone: &TimeZone) -> bool {
    let local = zone.to_datetime(minute);
    let is_repeat = zone.to_timestamp(local).is_ok_and(|first| first < minute);
    if is_repeat {
        return false;
    }
    let before = minute.checked_sub(MINUTE).map_or(local, |before| zone.to_datetime(before));
    successors(Some(local), |time: &civil::DateTime| time.checked_sub(MINUTE).ok())
        .take_while(|time| *time > before)
        .any(|time| cron.is_time_matching(&time).unwrap_or(false))
}
