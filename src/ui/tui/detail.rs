//! The detail pane: one spec's criteria, diff, receipts, trace or log, or a plan.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};

use super::item::Item;
use super::screen::{Reading, Screen, Tab};
use super::style::{mark, plain, style};
use crate::base::text;
use crate::features::board::{CheckEvidence, SpecDetail, Tone};
use crate::proof::judge::CriterionStatus;
use crate::run::Stop;

const LONGEST_WORDS: usize = 300;

pub fn draw(frame: &mut Frame<'_>, area: Rect, screen: &mut Screen) {
    let border = border(screen, area.width);
    if let Some(id) = screen.followed() {
        let inner = border.inner(area);
        screen.scroll = screen.scroll.min(screen.log.most_scroll(inner.width.into(), inner.height.into()));
        let rows = screen.log.rows(&id, screen.scroll, inner.width.into(), inner.height.into());
        return frame.render_widget(Paragraph::new(rows).block(border), area);
    }
    let lines = content(screen);
    screen.scroll = screen.scroll.min(lines.len().saturating_sub(1));
    let shown: Vec<Line<'_>> = lines.into_iter().skip(screen.scroll).take(area.height.into()).collect();
    frame.render_widget(Paragraph::new(shown).wrap(Wrap { trim: false }).block(border), area);
}

/// The pane's border, with the spec's title and the tabs on top.
fn border(screen: &Screen, width: u16) -> Block<'static> {
    let selected = screen.selected();
    let tabs = if matches!(selected, Some(Item::Plan(_))) { &[][..] } else { &Tab::ALL };
    let tabs = Line::from_iter(tabs.iter().map(|tab| tab_label(*tab, *tab == screen.tab))).right_aligned();
    let room = usize::from(width).saturating_sub(tabs.width() + 6);
    let title = match selected {
        Some(item) => plain(format!(" {} ", text::shorten(item.title(), room))).bold(),
        None => Span::default(),
    };
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().dim())
        .padding(Padding::horizontal(1))
        .title_style(Style::new().not_dim())
        .title(title)
        .title(tabs)
}

fn tab_label(tab: Tab, is_current: bool) -> Span<'static> {
    let label = Span::raw(format!(" {} ", tab.name()));
    if is_current { label.style(style(Tone::Busy)).bold().underlined() } else { label.dim() }
}

fn content(screen: &Screen) -> Vec<Line<'static>> {
    match &screen.detail {
        Some(Ok(Reading::Plan(_, page))) if page.trim().is_empty() => {
            vec!["Its planner has not finished. Press g to go on.".dim().into()]
        }
        // The page is masked already, in a way that shows each check as it would run.
        Some(Ok(Reading::Plan(_, page))) => {
            page.trim().lines().map(|line| Line::raw(line.replace('\t', "    "))).collect()
        }
        Some(Ok(Reading::Spec(detail))) => match screen.tab {
            Tab::Criteria => criteria(detail),
            Tab::Diff => or_placeholder(diff(detail), "No change to show."),
            Tab::Receipts => or_placeholder(receipts(detail), "It has no check."),
            Tab::Trace => or_placeholder(trace(detail), "Nothing is recorded yet."),
            Tab::Log => Vec::new(),
        },
        Some(Err(error)) => vec![marked(Tone::Bad, &error.message), plain(&error.hint).into()],
        None if screen.board.cards.is_empty() && screen.board.edition > 0 => {
            vec!["Press p to plan an idea, or write a spec with: loop-factory new \"What should change\"".dim().into()]
        }
        None => Vec::new(),
    }
}

fn marked(tone: Tone, words: impl AsRef<str>) -> Line<'static> {
    Line::from(vec![mark(tone), plain(words).style(style(tone))])
}

fn or_placeholder(lines: Vec<Line<'static>>, placeholder: &'static str) -> Vec<Line<'static>> {
    if lines.is_empty() { vec![placeholder.dim().into()] } else { lines }
}

fn check_line(check: &CheckEvidence) -> Line<'static> {
    let proof = if check.proves { "; red without the change" } else { "" };
    Line::from(vec![mark(check.tone), plain(&check.run), plain(format!("  {}{proof}", check.ending)).dim()])
}

/// Why a run stopped, and what to do. The output that it quotes comes last, since it may be longer than the pane.
fn stopped(stop: &Stop, tone: Tone) -> Vec<Line<'static>> {
    let (headline, quoted) = stop.reason.split_once('\n').unwrap_or((&stop.reason, ""));
    let advice = Line::from(vec![Span::styled("next: ", style(Tone::Busy)).bold(), plain(&stop.advice)]);
    let mut lines = vec![marked(tone, format!("{}: {headline}", stop.outcome)), advice];
    lines.extend(quoted.lines().map(|line| Line::from(plain(line).dim())));
    lines
}

/// The lines on where a spec stands: its warnings, its status and the verdict, with nothing said twice.
fn summary(detail: &SpecDetail) -> Vec<Line<'static>> {
    let SpecDetail { card, warnings, verdict, .. } = detail;
    let mut lines = detail.stop.as_ref().map(|stop| stopped(stop, card.tone)).unwrap_or_default();
    if let Some(words) = &detail.last_words {
        lines.push(Line::from(vec![
            "The agent says: ".dim(),
            plain(text::shorten(&text::one_line(words), LONGEST_WORDS)),
        ]));
    }
    for warning in warnings {
        lines.push(marked(Tone::Warn, format!("{}: {}", warning.kind, warning.message)));
        for (label, words) in &warning.details {
            lines.push(Line::from(vec![format!("    {label:7}").dim(), plain(words)]));
        }
    }
    for line in &detail.unpinned {
        lines.push(Line::from(vec![mark(Tone::Warn), "no test failed at ".dim(), plain(line.to_string())]));
    }
    if detail.stop.is_some() {
        return lines;
    }
    let note_is_news = !card.note.is_empty() && !warnings.iter().any(|warning| warning.message.starts_with(&card.note));
    if note_is_news {
        lines.push(marked(card.tone, format!("{}: {}", card.status, card.note)));
    }
    if let Some(verdict) = verdict {
        lines.push(marked(verdict.tone, verdict.words));
    } else if !note_is_news {
        lines.push(marked(card.tone, &card.status));
    }
    lines
}

fn criteria(detail: &SpecDetail) -> Vec<Line<'static>> {
    let mut lines = summary(detail);
    for (number, criterion) in (1..).zip(&detail.criteria) {
        lines.push(Line::from(vec![format!("{number} ").dim(), plain(&criterion.text)]));
        let tone = if criterion.status == CriterionStatus::Uncovered { Tone::Warn } else { Tone::Good };
        for test in &criterion.tests {
            lines.push(Line::from(vec![
                "  ".into(),
                mark(tone),
                plain(&test.test),
                plain(format!("  {}", test.finding)).dim(),
            ]));
            for line in test.source.iter().flat_map(|source| source.lines()) {
                lines.push(Line::from(vec!["    │ ".dim(), plain(line)]));
            }
        }
        if let Some(opinion) = &criterion.reviewer {
            let tone = if opinion.met { Tone::Good } else { Tone::Bad };
            let evidence = plain(format!("reviewer: {}", opinion.evidence)).dim();
            lines.push(Line::from(vec!["  ".into(), mark(tone), evidence]));
        }
    }
    lines.extend(detail.checks.iter().map(check_line));
    for witness in &detail.witnesses {
        let red = format!("  red without the change, by {}", text::name_of(&witness.red));
        lines.push(Line::from(vec![mark(Tone::Good), plain(&witness.test), red.dim()]));
    }
    if !detail.decisions.is_empty() {
        lines.push(Line::default());
    }
    for decision in &detail.decisions {
        lines.push(plain(decision).dim().into());
    }
    lines
}

fn diff(detail: &SpecDetail) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for file in &detail.files {
        let counts = format!("  +{} -{}  {}", file.added, file.removed, file.remarks.join(", "));
        lines.push(Line::from(vec![plain(&file.path).bold(), plain(counts).dim()]));
        for line in &file.lines {
            lines.push(Line::from(plain(line)).style(diff_style(line)));
        }
        let all = detail.card.id.command("diff");
        if let Some(fold) = &file.folded {
            lines.push(marked(Tone::Warn, format!("folded ({}): press u, or run `{all}`", text::name_of(fold))));
        } else if file.is_cut {
            lines.push(marked(Tone::Warn, format!("cut short: read it all with `{all}`")));
        }
    }
    lines
}

fn diff_style(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => style(Tone::Good),
        Some('-') => style(Tone::Bad),
        Some('@') => style(Tone::Busy),
        _ => Style::new(),
    }
}

fn receipts(detail: &SpecDetail) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for check in &detail.checks {
        lines.push(check_line(check));
        for line in check.output.lines() {
            lines.push(Line::from(vec!["  │ ".dim(), plain(line)]));
        }
    }
    lines
}

fn trace(detail: &SpecDetail) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for step in detail.trace.iter().rev() {
        let when_and_who = format!("{:.16}Z  {:11}", step.at.replace('T', " "), step.actor);
        let mut signal = plain(format!("{:9}", step.signal)).bold();
        if step.refused {
            signal = signal.style(style(Tone::Bad));
        }
        lines.push(Line::from(vec![plain(when_and_who).dim(), signal, plain(&step.detail)]));
    }
    lines
}
