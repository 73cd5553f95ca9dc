//! `board` shows the board, live on a terminal and once elsewhere.

use std::io::{IsTerminal, stdin, stdout};

use anstyle::Style;

use super::console::{ACCENT, BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN};
use super::context::until_a_signal;
use super::{Context, interview_page};
use crate::base::error::{Exit, Result};
use crate::features::board::{Board, Tone};
use crate::features::plan::{Status, Step};
use crate::host::env;
use crate::store::queue::State;
use crate::ui::tui;

/// Work from the live queue: plan, run, steer, approve and accept with a key; piped, it prints once
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory board")]
pub struct Args {}

const ARCHIVED_ROWS: usize = 10;

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let can_draw = stdout().is_terminal() && stdin().is_terminal() && env::var("TERM").as_deref() != Some("dumb");
    if can_draw && !context.console.json {
        return until_a_signal(tui::show(context.factory()?, plan_page).and(Ok(Exit::Done)));
    }
    let board = Board::load(&context.project()?);
    context.console.result(&board.view("", usize::MAX), |page| describe(page, &board));
    context.console.findings(&board.findings);
    Ok(Exit::Done)
}

/// What a plan asks comes first, since the pane may be short.
fn plan_page(status: &Status) -> String {
    Page::unstyled(|page| {
        interview_page::open_step(page, status);
        if status.step == Step::Question {
            interview_page::facts(page, status, 0);
        }
    })
}

fn describe(page: &mut Page, board: &Board) {
    let needs: Vec<String> = board.needs().into_iter().map(|need| need.phrase).collect();
    page.line(if needs.is_empty() { "nothing needs you".into() } else { format!("needs you: {}", needs.join(", ")) });
    for state in State::ALL {
        let cards = board.column(state, "");
        page.styled_line(BOLD, format!("{state} ({})", cards.len()));
        let most_rows = if state == State::Archive { ARCHIVED_ROWS } else { usize::MAX };
        for card in cards.iter().take(most_rows) {
            let note = match board.running.iter().find(|running| running.id == card.id) {
                Some(running) => format!("{} {}", running.headline, running.live.step),
                None => card.note.clone(),
            };
            page.put(PLAIN, format!("  {}: {}  ", card.id, card.title));
            page.put(style_of(card.tone), format!("[{}]", card.status));
            page.line(format!(" {note}").trim_end());
        }
    }
}

fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Warn => WARN,
        Tone::Bad => BAD,
        Tone::Busy => ACCENT,
        Tone::Quiet => DIM,
    }
}
