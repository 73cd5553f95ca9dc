//! The end of a run's log, as the detail pane holds and shows it.

use std::collections::VecDeque;

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::style::{plain, style};
use crate::base::error::Result;
use crate::base::text;
use crate::features::board::{LogPart, Tone};
use crate::spec::SpecId;

const MOST_LINES: usize = 5000;
const LONGEST_LINE: usize = 1000;
/// The room for the line that says where the earlier ones are.
const ROWS_OF_THE_CUT: usize = 2;

#[derive(Default)]
pub struct LogView {
    /// Whose log it is. `None` until one has been read.
    id: Option<SpecId>,
    lines: VecDeque<String>,
    is_cut: bool,
    /// Why there are no lines.
    placeholder: String,
}

impl LogView {
    /// Takes the next part of a spec's log, and gives the number of lines that came after those that it had.
    pub fn take(&mut self, id: SpecId, part: Result<LogPart>) -> usize {
        let part = match part {
            Ok(part) => part,
            Err(error) => {
                *self = Self { id: Some(id), placeholder: error.message, ..Self::default() };
                return 0;
            }
        };
        if part.is_new {
            let placeholder =
                if part.next.is_some() { "Nothing is logged yet." } else { "It has no log on this machine." };
            *self = Self { id: Some(id), lines: VecDeque::new(), is_cut: part.is_cut, placeholder: placeholder.into() };
        }
        self.lines.extend(part.text.lines().map(|line| text::shorten(line, LONGEST_LINE)));
        let surplus = self.lines.len().saturating_sub(MOST_LINES);
        self.lines.drain(..surplus);
        self.is_cut |= surplus > 0;
        if part.is_new { 0 } else { part.text.lines().count() }
    }

    /// The most lines that can be below a pane: with those, its first line is at the top.
    pub fn most_scroll(&self, width: usize, height: usize) -> usize {
        let mut rows = if self.is_cut { ROWS_OF_THE_CUT } else { 0 };
        let fits = |line: &&String| {
            rows += rows_of(line, width).len();
            rows <= height
        };
        let in_sight = self.lines.iter().take_while(fits).count();
        self.lines.len().saturating_sub(in_sight.max(1))
    }

    /// The rows that fill a pane, with `below` lines of the log left under it.
    pub fn rows(&self, id: &SpecId, below: usize, width: usize, height: usize) -> Vec<Line<'static>> {
        if self.id.as_ref() != Some(id) {
            return Vec::new();
        }
        if self.lines.is_empty() {
            return vec![plain(&self.placeholder).dim().into()];
        }
        let earlier = format!("== `loop-factory runs logs {}` has the earlier lines", text::shell_word(id.as_str()));
        let upwards = self.lines.iter().rev().skip(below).chain(self.is_cut.then_some(&earlier));
        let mut rows: Vec<_> = upwards.flat_map(|line| rows_of(line, width).into_iter().rev()).take(height).collect();
        rows.reverse();
        rows
    }
}

/// A line, broken wherever the pane ends. A paragraph would not say how many rows it takes.
fn rows_of(line: &str, width: usize) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    let mut row = String::new();
    let mut used = 0;
    for letter in plain(line).content.chars() {
        let letter_width = Span::raw(letter.to_string()).width();
        if used + letter_width > width {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        row.push(letter);
        used += letter_width;
    }
    rows.push(row);
    let is_heading = line.starts_with("== ");
    rows.into_iter().map(|row| if is_heading { Line::styled(row, style(Tone::Busy)) } else { Line::raw(row) }).collect()
}
