//! When a loop runs.

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, civil};

const MINUTE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Clone)]
pub enum Trigger {
    Cron(String, Box<Cron>),
    Once(Timestamp),
    Event(&'static str),
    Manual,
}

impl Trigger {
    pub const EVENTS: [&'static str; 3] = ["push", "pull_request.opened", "pull_request.merged"];

    /// A time with no offset is in UTC.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let line = crate::base::text::one_line(typed);
        let time = || line.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(line.parse().ok()?).ok());
        let is_cron =
            line.split(' ').count() == 5 && line.chars().all(|c| c.is_ascii_alphanumeric() || " */,-".contains(c));
        match Self::EVENTS.into_iter().find(|event| *event == line) {
            Some(event) => Ok(Self::Event(event)),
            None if line == "manual" => Ok(Self::Manual),
            None if is_cron => line
                .parse()
                .map(|cron| Self::Cron(line.clone(), Box::new(cron)))
                .map_err(|cause| format!("`{line}` is no cron line: {cause}")),
            None => time().map(Self::Once).ok_or(format!("`{line}` is no trigger")),
        }
    }
}

/// The latest minute after `since`, up to `now`, at which a cron line is due.
///
/// A local time that the clocks skip is due as they change, and one that they repeat is due only the first time.
pub fn latest_due(cron: &Cron, since: Timestamp, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let last = Timestamp::from_second(now.as_second() - now.as_second().rem_euclid(60)).ok()?;
    let mut minutes = std::iter::successors(Some(last), |minute| minute.checked_sub(MINUTE).ok())
        .take_while(|minute| *minute > since);
    minutes.find(|&minute| {
        let local = zone.to_datetime(minute);
        let is_repeat = zone.to_timestamp(local).is_ok_and(|first| first < minute);
        let before = minute.checked_sub(MINUTE).map_or(local, |before| zone.to_datetime(before));
        let passed = std::iter::successors(Some(local), |time: &civil::DateTime| time.checked_sub(MINUTE).ok());
        !is_repeat && passed.take_while(|time| *time > before).any(|time| cron.is_time_matching(&time).unwrap_or(false))
    })
}
