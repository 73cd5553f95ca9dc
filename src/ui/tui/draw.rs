//! Lays the screen out: what needs a person, who is running, four columns, the detail pane and the keys.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::detail;
use super::screen::{Asking, COLUMNS, Notice, Screen};
use super::style::{mark, plain, style};
use crate::base::text;
use crate::features::board::{Action, Board, Card, Need, NeedCount, Running, Tone};
use crate::store::queue::State;

const MOST_RUNNING: usize = 3;
const TALLEST_FOOTER: usize = 6;
/// The height of the screen from which a card has room for its title.
const ROOMY: u16 = 32;

pub fn draw(frame: &mut Frame<'_>, screen: &mut Screen) {
    let area = frame.area().inner(Margin::new(1, 0));
    let top = heading(&screen.board);
    let bottom = footer(screen, area.width.into());
    let bottom_height: usize = bottom.iter().map(|line| line.width().div_ceil(area.width.max(1).into()).max(1)).sum();
    let [top_area, columns, pane, bottom_area] = Layout::vertical([
        Constraint::Length(top.len() as u16 + 1),
        Constraint::Fill(if screen.is_zoomed { 0 } else { 1 }),
        Constraint::Fill(1),
        Constraint::Length(bottom_height.min(TALLEST_FOOTER) as u16),
    ])
    .areas(area);
    frame.render_widget(Paragraph::new(top), top_area);
    let areas: [Rect; COLUMNS] = Layout::horizontal([Constraint::Fill(1); COLUMNS]).spacing(2).areas(columns);
    for (place, column_area) in areas.into_iter().enumerate() {
        frame.render_widget(Paragraph::new(column(screen, place, column_area, area.height >= ROOMY)), column_area);
    }
    detail::draw(frame, pane, screen);
    frame.render_widget(Paragraph::new(bottom).wrap(Wrap { trim: false }), bottom_area);
}

fn heading(board: &Board) -> Vec<Line<'static>> {
    let needs = board.needs();
    let mut first = vec![plain(text::shorten(&board.name, 20)).bold(), Span::raw("  ")];
    if needs.is_empty() {
        let words = if board.edition == 0 { "reading the queue" } else { "nothing needs you" };
        first.push(words.dim());
    }
    for count in &needs {
        first.extend([need_label(count), Span::raw(" ")]);
    }
    let mut lines = vec![Line::from(first)];
    lines.extend(board.running.iter().take(MOST_RUNNING).map(running_line));
    if let Some(finding) = board.findings.first() {
        lines.push(Line::from(vec![mark(Tone::Warn), plain(finding.located())]));
    }
    lines
}

fn need_label(count: &NeedCount) -> Span<'static> {
    let tone = match count.need {
        Need::Review => Tone::Good,
        Need::Answer | Need::Grill => Tone::Warn,
        Need::Rescue | Need::Mend => Tone::Bad,
    };
    let label = Span::styled(format!(" {} ", count.phrase), style(tone));
    if count.need == Need::Grill { label } else { label.reversed() }
}

fn running_line(running: &Running) -> Line<'static> {
    let headline = plain(format!("  {}  ", running.headline)).style(style(Tone::Busy));
    Line::from(vec![mark(Tone::Busy), plain(running.id.as_str()), headline, plain(&running.live.step).dim()])
}

fn column(screen: &Screen, place: usize, area: Rect, is_roomy: bool) -> Vec<Line<'static>> {
    let cards = screen.cards(place);
    let row = screen.rows[place];
    let is_current = place == screen.column;
    let width = usize::from(area.width);
    let height = usize::from(area.height);
    // The heading takes two lines. The last of a roomy card's four is blank, and may be cut off.
    let room = if is_roomy { height.saturating_sub(1) / 4 } else { height.saturating_sub(2) / 2 };
    let room = room.max(1);
    let first = (row + 1).saturating_sub(room);

    let name = Span::raw(State::ALL[place].name().to_uppercase()).bold();
    let count = if cards.len() > room && is_current {
        format!(" {}/{}", row + 1, cards.len())
    } else {
        format!(" {}", cards.len())
    };
    let rule =
        if is_current { Span::styled("━".repeat(width), style(Tone::Busy)) } else { "─".repeat(width).dim() };
    let mut lines = vec![Line::from(vec![name, count.dim()]), rule.into()];
    for (number, card) in cards.iter().enumerate().skip(first).take(room) {
        lines.extend(card_lines(card, width, is_current && number == row, is_roomy));
    }
    lines
}

fn card_lines(card: &Card, width: usize, is_selected: bool, is_roomy: bool) -> Vec<Line<'static>> {
    let mut id = plain(format!("{:width$}", text::shorten(card.id.as_str(), width)));
    if is_selected {
        id = id.reversed().bold();
    } else if card.state != State::Archive {
        id = id.bold();
    }
    let status = match &card.accepted_at {
        // Its column says that it was accepted, which leaves room for the day.
        Some(time) => format!("{time:.10}"),
        None if card.note.is_empty() || !is_roomy => card.status.clone(),
        None => format!("{}: {}", card.status, card.note),
    };
    let status = plain(text::shorten(&status, width.saturating_sub(2)));
    let status = Line::from(vec![mark(card.tone), status.style(style(card.tone))]);
    if is_roomy {
        vec![id.into(), plain(text::shorten(&card.title, width)).into(), status, Line::default()]
    } else {
        vec![id.into(), status]
    }
}

fn footer(screen: &Screen, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(Notice { tone, words }) = &screen.notice {
        lines.push(Line::from(vec![mark(*tone), plain(text::one_line(words)).style(style(*tone))]));
    }
    match &screen.asking {
        Some(Asking::Filter) => lines.push(input_line("find", &screen.filter, width)),
        Some(Asking::Answer { question, .. }) => {
            lines.push(question_line(&question.wording));
            lines.push(input_line(&question.key.replace('_', " "), &screen.typed, width));
        }
        Some(Asking::Reason(id)) => {
            lines.push(question_line(&format!("Why does {id} go back? Esc cancels.")));
            lines.push(input_line("reason", &screen.typed, width));
        }
        Some(Asking::Confirmation { id, warnings: 0, .. }) => lines.push(question_line(&format!("Accept {id}? y/n"))),
        Some(Asking::Confirmation { id, warnings, .. }) => {
            lines.push(question_line(&format!("Accept {id}, with {}? y/n", text::count(*warnings, "flag"))));
        }
        None => lines.push(keys(screen)),
    }
    lines
}

fn question_line(words: &str) -> Line<'static> {
    Line::from(plain(words).bold())
}

/// A label, as much of the end of what was typed as fits, and a cursor.
fn input_line(label: &str, typed: &str, width: usize) -> Line<'static> {
    let room = width.saturating_sub(label.len() + 3);
    let hidden = typed.chars().count().saturating_sub(room);
    let end: String = typed.chars().skip(hidden).collect();
    Line::from(vec![Span::styled(format!("{label}: "), style(Tone::Busy)), plain(end), " ".reversed()])
}

fn keys(screen: &Screen) -> Line<'static> {
    let mut spans = Vec::new();
    let mut offer = |key: &'static str, does: &str| {
        spans.push(Span::styled(key, style(Tone::Busy)).bold());
        spans.push(format!(" {does}  ").dim());
    };
    if let Some(Ok(detail)) = &screen.detail {
        for action in &detail.actions {
            match action {
                Action::Grill => offer("g", "grill"),
                Action::Dispatch => offer("d", "dispatch"),
                Action::Accept => offer("a", "accept"),
                Action::Run | Action::Tell | Action::Cancel | Action::Approve => {}
                Action::Reject => offer("r", "reject"),
            }
        }
    }
    if screen.is_zoomed {
        offer("↑↓", "scroll");
        offer("esc", "back");
    } else {
        offer("←↑↓→", "move");
        offer("enter", "open");
    }
    offer("tab", "view");
    if screen.filter.is_empty() {
        offer("/", "find");
    } else {
        offer("esc", "show all");
    }
    offer("q", "quit");
    Line::from(spans)
}
