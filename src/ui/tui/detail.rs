//! The detail pane: one spec's criteria, diff, receipts or trace.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};

use super::screen::{Screen, TABS};
use super::style::{mark, plain, style};
use crate::base::text;
use crate::features::board::{Proved, SpecDetail, Tone};

pub fn draw(frame: &mut Frame<'_>, area: Rect, screen: &mut Screen) {
    let tab = |(place, name): (usize, &&str)| {
        let name = Span::raw(format!(" {name} "));
        if place == screen.tab { name.style(style(Tone::Busy)).bold().underlined() } else { name.dim() }
    };
    let tabs = Line::from_iter(TABS.iter().enumerate().map(tab)).right_aligned();
    let room = usize::from(area.width).saturating_sub(tabs.width() + 6);
    let title = screen
        .selected()
        .map(|card| plain(format!(" {} ", text::shorten(&card.title, room))).bold())
        .unwrap_or_default();
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().dim())
        .padding(Padding::horizontal(1));
    let lines = match &screen.detail {
        Some(Ok(detail)) => [criteria, diff, receipts, trace][screen.tab](detail),
        Some(Err(error)) => vec![marked(Tone::Bad, &error.message), plain(&error.hint).into()],
        None if screen.board.cards.is_empty() && screen.board.edition > 0 => {
            vec!["Write a spec with: loop-factory new \"What should change\"".dim().into()]
        }
        None => Vec::new(),
    };
    screen.scroll = screen.scroll.min(lines.len().saturating_sub(1));
    let shown: Vec<Line<'_>> = lines.into_iter().skip(screen.scroll).take(area.height.into()).collect();
    let block = block.title_style(Style::new().not_dim()).title(title).title(tabs);
    frame.render_widget(Paragraph::new(shown).wrap(Wrap { trim: false }).block(block), area);
}

fn marked(tone: Tone, words: impl AsRef<str>) -> Line<'static> {
    Line::from(vec![mark(tone), plain(words).style(style(tone))])
}

fn or_else(lines: Vec<Line<'static>>, nothing: &'static str) -> Vec<Line<'static>> {
    if lines.is_empty() { vec![nothing.dim().into()] } else { lines }
}

fn check(check: &Proved) -> Line<'static> {
    let proof = if check.proves { "; red without the change" } else { "" };
    Line::from(vec![mark(check.tone), plain(&check.run), plain(format!("  {}{proof}", check.ending)).dim()])
}

fn criteria(detail: &SpecDetail) -> Vec<Line<'static>> {
    let SpecDetail { card, warnings, verdict, .. } = detail;
    let mut lines: Vec<_> =
        warnings.iter().map(|warning| marked(Tone::Warn, format!("{}: {}", warning.kind, warning.message))).collect();
    let says_more = !card.note.is_empty() && !warnings.iter().any(|warning| warning.message.starts_with(&card.note));
    lines.extend(says_more.then(|| marked(card.tone, format!("{}: {}", card.status, card.note))));
    lines.extend(
        verdict
            .map(|(tone, words)| marked(tone, words))
            .or_else(|| (!says_more).then(|| marked(card.tone, &card.status))),
    );
    for (number, criterion) in (1..).zip(&detail.criteria) {
        lines.push(Line::from(vec![format!("{number} ").dim(), plain(&criterion.text)]));
        lines.extend(criterion.reviewer.as_ref().map(|opinion| {
            let tone = if opinion.met { Tone::Good } else { Tone::Bad };
            Line::from(vec!["  ".into(), mark(tone), plain(format!("reviewer: {}", opinion.evidence)).dim()])
        }));
    }
    lines.extend(detail.checks.iter().map(check));
    lines.extend((!detail.decisions.is_empty()).then(Line::default));
    lines.extend(detail.decisions.iter().map(|decision| plain(decision).dim().into()));
    lines
}

fn diff(detail: &SpecDetail) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for file in &detail.files {
        let counts = format!("  +{} -{}  {}", file.added, file.removed, file.remarks.join(", "));
        lines.push(Line::from(vec![plain(&file.path).bold(), plain(counts).dim()]));
        lines.extend(file.lines.iter().map(|line| {
            Line::from(plain(line)).style(match line.as_bytes().first() {
                Some(b'+') => style(Tone::Good),
                Some(b'-') => style(Tone::Bad),
                Some(b'@') => style(Tone::Busy),
                _ => Style::new(),
            })
        }));
    }
    lines.extend(
        detail
            .truncated
            .then(|| marked(Tone::Warn, format!("cut short: read it all with `{}`", detail.card.id.command("diff")))),
    );
    or_else(lines, "No change to show.")
}

fn receipts(detail: &SpecDetail) -> Vec<Line<'static>> {
    let with_output = |each: &Proved| {
        let output: Vec<_> = each.output.lines().map(|line| Line::from(vec!["  │ ".dim(), plain(line)])).collect();
        std::iter::once(check(each)).chain(output)
    };
    or_else(detail.checks.iter().flat_map(with_output).collect(), "It has no check.")
}

fn trace(detail: &SpecDetail) -> Vec<Line<'static>> {
    let lines = detail.trace.iter().rev().map(|step| {
        let signal = plain(format!("{:9}", step.signal)).bold();
        let when = format!("{:.16}Z  {:11}", step.at.replace('T', " "), step.actor);
        Line::from(vec![
            plain(when).dim(),
            if step.refused { signal.style(style(Tone::Bad)) } else { signal },
            plain(&step.detail),
        ])
    });
    or_else(lines.collect(), "Nothing is recorded yet.")
}
