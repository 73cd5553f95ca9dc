//! Lays the screen out: what needs a person, who is running, four columns, the detail pane and the keys.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::asking::Asking;
use super::detail;
use super::item::Item;
use super::keys::ACTION_KEYS;
use super::screen::{COLUMNS, Notice, Reading, Screen};
use super::style::{mark, plain, style};
use crate::base::text;
use crate::features::board::{Card, Need, NeedCount, PlanCard, Running, Tone};
use crate::store::queue::State;

const MOST_RUNNING: usize = 3;
const TALLEST_FOOTER: usize = 10;
/// In full rows. It leaves room for a question under it.
const TALLEST_NOTICE: usize = 5;
/// The height of the screen from which a card has room for its title.
const ROOMY: u16 = 32;

pub fn draw(frame: &mut Frame<'_>, screen: &mut Screen) {
    let area = frame.area().inner(Margin::new(1, 0));
    let top = heading(screen);
    let bottom = footer(screen, area.width.into());
    let bottom_height: usize = bottom.iter().map(|line| most_rows(line, area.width.into())).sum();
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

/// The rows to keep for a line, with some to spare if it wraps, since that is between words.
fn most_rows(line: &Line<'_>, width: usize) -> usize {
    if line.width() <= width { 1 } else { line.width().div_ceil((width * 7 / 8).max(1)) }
}

fn heading(screen: &Screen) -> Vec<Line<'static>> {
    let Screen { board, plans, .. } = screen;
    let needs = board.needs();
    let mut first = vec![plain(text::shorten(&board.name, 20)).bold(), Span::raw("  ")];
    if !plans.is_empty() {
        let label = Span::styled(format!(" {} ", text::count(plans.len(), "plan")), style(Tone::Warn));
        first.extend([label.reversed(), Span::raw(" ")]);
    } else if needs.is_empty() {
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
    let cards = screen.items(place);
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
    for (number, item) in cards.iter().enumerate().skip(first).take(room) {
        lines.extend(card_lines(*item, width, is_current && number == row, is_roomy));
    }
    lines
}

fn card_lines(item: Item<'_>, width: usize, is_selected: bool, is_roomy: bool) -> Vec<Line<'static>> {
    let (id, tone, status) = match item {
        Item::Plan(plan) => (plan.id.as_str(), Tone::Warn, plan_status(plan)),
        Item::Spec(card) => (card.id.as_str(), card.tone, spec_status(card, is_roomy)),
    };
    let mut id = plain(format!("{:width$}", text::shorten(id, width)));
    if is_selected {
        id = id.reversed().bold();
    } else if !matches!(item, Item::Spec(Card { state: State::Archive, .. })) {
        id = id.bold();
    }
    let status = plain(text::shorten(&status, width.saturating_sub(2)));
    let status = Line::from(vec![mark(tone), status.style(style(tone))]);
    if is_roomy {
        vec![id.into(), plain(text::shorten(item.title(), width)).into(), status, Line::default()]
    } else {
        vec![id.into(), status]
    }
}

fn plan_status(plan: &PlanCard) -> String {
    format!("plan {}", plan.need)
}

fn spec_status(card: &Card, is_roomy: bool) -> String {
    match &card.accepted_at {
        // Its column says that it was accepted, which leaves room for the day.
        Some(time) => format!("{time:.10}"),
        None if card.note.is_empty() || !is_roomy => card.status.clone(),
        None => format!("{}: {}", card.status, card.note),
    }
}

fn footer(screen: &Screen, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(Notice { tone, words }) = &screen.notice {
        lines.push(Line::from(vec![
            mark(*tone),
            plain(text::shorten(&text::one_line(words), width * TALLEST_NOTICE)).style(style(*tone)),
        ]));
    }
    match &screen.asking {
        Some(Asking::Filter) => lines.push(input_line("find", &screen.filter, width)),
        Some(Asking::Words(words)) => {
            lines.push(question_line(&words.question()));
            lines.push(input_line(&words.label(), &screen.typed, width));
        }
        Some(Asking::Choice(choice)) => lines.push(question_line(&choice.question())),
        None => lines.extend([item_keys(screen), general_keys(screen)]),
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

/// The keys that act on the selected item.
fn item_keys(screen: &Screen) -> Line<'static> {
    let mut spans = Vec::new();
    match &screen.detail {
        Some(Ok(Reading::Spec(detail))) => {
            for (letter, action) in ACTION_KEYS.iter().filter(|(_, action)| detail.actions.contains(action)) {
                spans.extend(offer(&letter.to_string(), &text::name_of(action)));
            }
            if detail.card.run_id.is_some() {
                spans.extend(offer("f", "follow"));
            } else if detail.stop.is_some() {
                spans.extend(offer("f", "log"));
            }
        }
        Some(Ok(Reading::Plan(..))) => spans.extend([offer("g", "go on"), offer("x", "discard")].concat()),
        Some(Err(_)) | None => {}
    }
    Line::from(spans)
}

fn general_keys(screen: &Screen) -> Line<'static> {
    let moving = if screen.is_zoomed {
        [offer("↑↓", "scroll"), offer("esc", "back")]
    } else {
        [offer("←↑↓→", "move"), offer("enter", "open")]
    };
    let finding = if screen.filter.is_empty() { offer("/", "find") } else { offer("esc", "show all") };
    let rest = [offer("n", "next"), offer("p", "plan"), offer("tab", "view"), finding, offer("q", "quit")];
    Line::from([moving.concat(), rest.concat()].concat())
}

fn offer(key: &str, does: &str) -> [Span<'static>; 2] {
    [Span::styled(key.to_owned(), style(Tone::Busy)).bold(), format!(" {does}  ").dim()]
}
