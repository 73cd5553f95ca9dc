//! Shows runs as they go: a live line a spec on a terminal, plain lines elsewhere.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anstyle::Style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::console::{BOLD, Console, DIM, WARN};
use super::outcome::styled;
use crate::agent::Activity;
use crate::base::text;
use crate::run::{Live, Progress};
use crate::spec::SpecId;

const TICK: Duration = Duration::from_millis(120);

pub struct Ticker {
    console: Console,
    screen: MultiProgress,
    rows: Mutex<HashMap<SpecId, Row>>,
}

struct Row {
    bar: ProgressBar,
    spoke_at: Option<Instant>,
}

impl Ticker {
    pub fn new(console: Console) -> Self {
        Self { console, screen: MultiProgress::new(), rows: Mutex::default() }
    }

    pub fn show(&self, id: &SpecId, progress: Progress<'_>) {
        let say = |style: Style, words: &str| {
            self.screen.suspend(|| {
                self.console.aside(|page| _ = page.put(BOLD, format!("{id}: ")).put(style, words).line(""))
            });
        };
        let is_live = !self.screen.is_hidden();
        match progress {
            Progress::Phase { iteration, name, usage } => {
                let phase = Live { iteration, phase: name.to_owned(), usage, ..Live::default() }.headline();
                if is_live {
                    self.with_row(id, |row| {
                        row.bar.set_prefix(format!("{}  {phase}", text::inert(id.as_str())));
                        row.bar.set_message("");
                    });
                } else {
                    say(DIM, &phase);
                }
            }
            Progress::Running(command) if is_live => self.with_row(id, |row| row.bar.set_message(plain(command))),
            Progress::Agent(activity @ Activity::Tool { .. }) if !is_live => say(DIM, &self.masked(activity)),
            Progress::Agent(activity) if is_live => self.with_row(id, |row| {
                // A flood of output is not worth formatting line by line.
                if matches!(activity, Activity::Tool { .. }) || row.spoke_at.is_none_or(|then| then.elapsed() > TICK) {
                    row.spoke_at = Some(Instant::now());
                    row.bar.set_message(plain(&self.masked(activity)));
                }
            }),
            Progress::Feedback(why) => say(WARN, why),
            Progress::Ended(report) => {
                if let Some(row) = self.rows.lock().unwrap_or_else(PoisonError::into_inner).remove(id) {
                    row.bar.finish_and_clear();
                }
                if report.run_id.is_some() {
                    let (style, outcome) = styled(Some(report.outcome));
                    say(style, &outcome);
                }
            }
            Progress::Running(_) | Progress::Agent(_) => {}
        }
    }

    /// Progress often ends up in a CI log.
    fn masked(&self, activity: &Activity) -> String {
        crate::host::mask::Mask::from_environment().apply(&activity.describe())
    }

    fn with_row(&self, id: &SpecId, update: impl FnOnce(&mut Row)) {
        let new_row = || {
            let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>4.dim} {prefix}  {wide_msg:.dim}");
            let bar = self
                .screen
                .add(ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner())));
            bar.enable_steady_tick(TICK);
            Row { bar, spoke_at: None }
        };
        update(self.rows.lock().unwrap_or_else(PoisonError::into_inner).entry(id.clone()).or_insert_with(new_row));
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.rows.get_mut().unwrap_or_else(PoisonError::into_inner).values().for_each(|row| row.bar.finish_and_clear());
    }
}

fn plain(words: &str) -> String {
    text::shorten(&text::one_line(&text::inert(words)), 200)
}
