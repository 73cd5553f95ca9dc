//! Shows runs as they go: a live line a spec on a terminal, plain lines elsewhere.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anstyle::Style;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::console::{BOLD, Console, DIM, WARN};
use super::outcome::styled;
use crate::agent::Activity;
use crate::base::text;
use crate::host::{mask, verbose};
use crate::run::{Live, Progress, RunReport};
use crate::spec::SpecId;

const TICK: Duration = Duration::from_millis(120);

/// Shows the progress of several specs at once. Its live lines are cleared when it is dropped.
pub struct ProgressDisplay {
    console: Console,
    screen: MultiProgress,
    rows: Mutex<HashMap<SpecId, Row>>,
}

struct Row {
    bar: ProgressBar,
    spoke_at: Option<Instant>,
}

impl ProgressDisplay {
    pub fn new(console: Console) -> Self {
        // Live rows would be drawn over the lines of `--verbose`.
        let target = if verbose::is_enabled() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        Self { console, screen: MultiProgress::with_draw_target(target), rows: Mutex::default() }
    }

    pub fn show(&self, id: &SpecId, progress: Progress<'_>) {
        let is_live = !self.screen.is_hidden();
        match progress {
            Progress::Phase { iteration, name, usage } => {
                let phase = Live { iteration, phase: name.to_owned(), usage, ..Live::default() }.headline();
                if is_live {
                    self.with_row(id, |row| {
                        row.bar.set_prefix(mask::words(&format!("{id}  {phase}")).into_owned());
                        row.bar.set_message("");
                    });
                } else {
                    self.print_line(id, DIM, &phase);
                }
            }
            Progress::Running(command) if is_live => {
                self.with_row(id, |row| row.bar.set_message(fit_on_a_line(command)))
            }
            Progress::Agent(activity) if is_live => self.with_row(id, |row| row.show_activity(activity)),
            Progress::Agent(activity @ Activity::Tool { .. }) => self.print_line(id, DIM, &activity.describe()),
            Progress::Feedback(why) | Progress::Warning(why) => self.print_line(id, WARN, why),
            Progress::Ended(report) => self.finish(id, report),
            Progress::Running(_) | Progress::Agent(_) => {}
        }
    }

    /// Prints a line that stays, above the live ones.
    fn print_line(&self, id: &SpecId, style: Style, words: &str) {
        self.screen.suspend(|| {
            self.console.on_stderr(|page| {
                page.put(BOLD, format!("{id}: ")).styled_line(style, verbose::mask_if_enabled(words));
            });
        });
    }

    fn finish(&self, id: &SpecId, report: &RunReport) {
        if let Some(row) = self.rows.lock().unwrap_or_else(PoisonError::into_inner).remove(id) {
            row.bar.finish_and_clear();
        }
        if report.run_id.is_some() {
            let (style, outcome) = styled(Some(report.outcome));
            self.print_line(id, style, &outcome);
        }
    }

    fn with_row(&self, id: &SpecId, update: impl FnOnce(&mut Row)) {
        let mut rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        update(rows.entry(id.clone()).or_insert_with(|| Row::add_to(&self.screen)));
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        for row in self.rows.get_mut().unwrap_or_else(PoisonError::into_inner).values() {
            row.bar.finish_and_clear();
        }
    }
}

impl Row {
    fn add_to(screen: &MultiProgress) -> Self {
        let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>4.dim} {prefix}  {wide_msg:.dim}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = screen.add(ProgressBar::new_spinner().with_style(style));
        bar.enable_steady_tick(TICK);
        Self { bar, spoke_at: None }
    }

    fn show_activity(&mut self, activity: &Activity) {
        // A flood of output is not worth formatting line by line.
        if matches!(activity, Activity::Tool { .. }) || self.spoke_at.is_none_or(|then| then.elapsed() > TICK) {
            self.spoke_at = Some(Instant::now());
            self.bar.set_message(fit_on_a_line(&activity.describe()));
        }
    }
}

fn fit_on_a_line(words: &str) -> String {
    text::shorten(&text::one_line(&mask::words(words)), 200)
}
