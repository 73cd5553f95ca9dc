//! Lays the screen out: what needs a person, who is running, four columns, the detail pane and the keys.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::detail;
use super::screen::{Asking, Screen};
use super::style::{mark, plain, style};
use crate::base::text;
use crate::features::board::{Action, Card, Need, Tone};
use crate::store::queue::State;

const MOST_RUNNING: usize = 3;
/// From this height on, a card has room for its title.
const ROOMY: u16 = 32;

pub fn draw(frame: &mut Frame<'_>, screen: &mut Screen) {
    let area = frame.area().inner(ratatui::layout::Margin::new(1, 0));
    let (top, bottom) = (heading(screen), footer(screen, area.width.into()));
    let bottom_height: usize = bottom.iter().map(|line| line.width().div_ceil(area.width.max(1).into()).max(1)).sum();
    let [top_area, columns, pane, bottom_area] = Layout::vertical([
        Constraint::Length(top.len() as u16 + 1),
        Constraint::Fill((!screen.is_zoomed).into()),
        Constraint::Fill(1),
        Constraint::Length(bottom_height.min(6) as u16),
    ])
    .areas(area);
    frame.render_widget(Paragraph::new(top), top_area);
    let areas: [Rect; 4] = Layout::horizontal([Constraint::Fill(1); 4]).spacing(2).areas(columns);
    for (place, column_area) in areas.into_iter().enumerate() {
        frame.render_widget(Paragraph::new(column(screen, place, column_area, area.height >= ROOMY)), column_area);
    }
    detail::draw(frame, pane, screen);
    frame.render_widget(Paragraph::new(bottom).wrap(Wrap { trim: false }), bottom_area);
}

fn heading(screen: &Screen) -> Vec<Line<'static>> {
    let (board, needs) = (&screen.board, screen.board.needs());
    let mut first = vec![plain(text::shorten(&board.name, 20)).bold(), Span::raw("  ")];
    first.extend(
        needs.is_empty().then(|| if board.edition == 0 { "reading the queue" } else { "nothing needs you" }.dim()),
    );
    for tally in needs {
        let tone = match tally.need {
            Need::Review => Tone::Good,
            Need::Answer | Need::Grill => Tone::Warn,
            Need::Rescue | Need::Mend => Tone::Bad,
        };
        let chip = Span::styled(format!(" {} ", tally.phrase), style(tone));
        first.extend([if tally.need == Need::Grill { chip } else { chip.reversed() }, Span::raw(" ")]);
    }
    let mut lines = vec![Line::from(first)];
    for running in board.running.iter().take(MOST_RUNNING) {
        let headline = plain(format!("  {}  ", running.headline)).style(style(Tone::Busy));
        lines.push(Line::from(vec![
            mark(Tone::Busy),
            plain(running.id.as_str()),
            headline,
            plain(&running.live.step).dim(),
        ]));
    }
    lines.extend(board.findings.first().map(|finding| Line::from(vec![mark(Tone::Warn), plain(finding.located())])));
    lines
}

fn column(screen: &Screen, place: usize, area: Rect, is_roomy: bool) -> Vec<Line<'static>> {
    let (cards, row, is_current) = (screen.cards(place), screen.rows[place], place == screen.column);
    let (width, card_height) = (usize::from(area.width), if is_roomy { 4 } else { 2 });
    let room = (usize::from(area.height).saturating_sub(if is_roomy { 1 } else { 2 }) / card_height).max(1);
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
    let cut = |words: &str, less: usize| plain(text::shorten(words, width.saturating_sub(less)));
    let id = plain(format!("{:width$}", text::shorten(card.id.as_str(), width)));
    let id = if is_selected {
        id.reversed().bold()
    } else if card.state == State::Archive {
        id
    } else {
        id.bold()
    };
    let status =
        if card.note.is_empty() || !is_roomy { card.status.clone() } else { format!("{}: {}", card.status, card.note) };
    let status =
        Line::from(vec![mark(card.tone), cut(status.trim_start_matches("accepted "), 2).style(style(card.tone))]);
    if is_roomy {
        vec![id.into(), cut(&card.title, 0).into(), status, Line::default()]
    } else {
        vec![id.into(), status]
    }
}

fn footer(screen: &Screen, width: usize) -> Vec<Line<'static>> {
    let notice = screen
        .notice
        .iter()
        .map(|(tone, words)| Line::from(vec![mark(*tone), plain(text::one_line(words)).style(style(*tone))]));
    let input = |label: &str, typed: &str| {
        let unseen = typed.chars().count().saturating_sub(width.saturating_sub(label.len() + 3));
        let end: String = typed.chars().skip(unseen).collect();
        Line::from(vec![Span::styled(format!("{label}: "), style(Tone::Busy)), plain(end), " ".reversed()])
    };
    let question = |words: String| Line::from(plain(words).bold());
    let asked = match &screen.asking {
        Some(Asking::Filter) => vec![input("find", &screen.filter)],
        Some(Asking::Answer { key, question: words, .. }) => {
            vec![question(words.clone()), input(&key.replace('_', " "), &screen.typed)]
        }
        Some(Asking::Reason(id)) => {
            vec![question(format!("Why does {id} go back? Esc cancels.")), input("reason", &screen.typed)]
        }
        Some(Asking::Confirmation { id, warnings: 0, .. }) => vec![question(format!("Accept {id}? y/n"))],
        Some(Asking::Confirmation { id, warnings, .. }) => {
            vec![question(format!("Accept {id}, with {}? y/n", text::count(*warnings, "flag")))]
        }
        None => vec![keys(screen)],
    };
    notice.chain(asked).collect()
}

fn keys(screen: &Screen) -> Line<'static> {
    let actions = screen.detail.iter().flatten().flat_map(|detail| &detail.actions).map(|action| match action {
        Action::Grill => ("g", "grill"),
        Action::Dispatch => ("d", "dispatch"),
        Action::Accept => ("a", "accept"),
        Action::Reject => ("r", "reject"),
    });
    let moving = if screen.is_zoomed {
        [("↑↓", "scroll"), ("esc", "back")]
    } else {
        [("←↑↓→", "move"), ("enter", "open")]
    };
    let finding = if screen.filter.is_empty() { ("/", "find") } else { ("esc", "show all") };
    let all = actions.chain(moving).chain([("tab", "view"), finding, ("q", "quit")]);
    all.flat_map(|(key, does)| [Span::styled(key, style(Tone::Busy)).bold(), format!(" {does}  ").dim()]).collect()
}
