//! Draws the review screen: the queue above, the card below. It fits 80 by 24.

use cartographer_core::base::kind::Kind;
use cartographer_core::base::text::count;
use cartographer_core::features::cards::{CardDetail, CardView, Status};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, List, ListState, Paragraph, Wrap};

use super::state::{Prompt, Review};
use crate::ui::card_text::{byline, particulars};

const KEYS: [(&str, &str); 9] = [
    ("p", "promote"),
    ("e", "edit"),
    ("r", "reject"),
    ("s", "skip"),
    ("u", "undo"),
    ("/", "filter"),
    ("v", "view"),
    ("j/k", "move"),
    ("q", "quit"),
];
/// Lines of the source shown above the quote, so that the quote is never below the fold.
const LINES_ABOVE: usize = 2;

fn queue_row(card: &CardView) -> Line<'_> {
    let colour = match card.kind {
        Kind::Correction => Color::Red,
        Kind::Decision => Color::Blue,
        _ => Color::Yellow,
    };
    let label = if card.status == Status::Staged { card.kind.to_string() } else { card.status.to_string() };
    Line::from(vec![format!("{label:<12}").fg(colour), card.title.as_str().into()])
}

fn card_lines<'a>(detail: &'a CardDetail, preview: Option<&'a str>) -> Vec<Line<'a>> {
    let card = &detail.card;
    let mut lines = vec![Line::from(card.title.as_str().bold())];
    lines.extend(
        particulars(detail)
            .into_iter()
            .map(|(label, text)| Line::from(vec![format!("{label}: ").dim(), text.into()])),
    );
    if let Some(preview) = preview {
        lines.push("A promotion publishes exactly this, and nothing else of the source:".yellow().into());
        lines.extend(preview.lines().filter(|line| !line.is_empty()).map(Line::from));
    } else if let Some(source) = card.sources.first().filter(|_| !detail.excerpt.is_empty()) {
        let shown = detail
            .excerpt
            .iter()
            .filter(|(number, text)| number + LINES_ABOVE >= source.lines.0 && !text.trim().is_empty());
        lines.extend(shown.map(|(number, text)| {
            let is_quoted = (source.lines.0..=source.lines.1).contains(number);
            Line::from(vec![
                format!("{number:>4} {} ", if is_quoted { '>' } else { ' ' }).dim(),
                if is_quoted { text.as_str().into() } else { text.as_str().dim() },
            ])
        }));
    } else {
        lines.extend(card.quote.lines().map(|line| Line::from(format!("> {line}"))));
    }
    lines
}

fn draw_card(frame: &mut Frame<'_>, area: Rect, review: &mut Review<'_>) {
    let Some(detail) = &review.detail else {
        return frame.render_widget(
            Paragraph::new(if review.remaining > 0 {
                "Those were the ones that matter most. Press q to finish, or m for more."
            } else {
                "No card is left here. Press q to finish, or u to undo."
            })
            .block(Block::new().borders(Borders::TOP)),
            area,
        );
    };
    let card = &detail.card;
    let related = detail.related.first();
    let [own, beside] =
        Layout::horizontal([Constraint::Fill(3), Constraint::Fill(if related.is_some() { 2 } else { 0 })])
            .areas(area);
    let own = if related.is_some() { own } else { area };
    let mut lines = card_lines(detail, review.preview.as_deref());
    let grounds = review.questions.iter().flat_map(|questions| questions.shown().0);
    lines.splice(1..1, grounds.map(|line| Line::from(line.yellow())));
    // Wrapping at words takes a little more room than the widths alone say.
    let height: usize = lines
        .iter()
        .map(|line| (line.width() + line.width() / 10).div_ceil(own.width.max(1).into()).max(1))
        .sum();
    let most = u16::try_from(height.saturating_sub(own.height.saturating_sub(1).into())).unwrap_or(u16::MAX);
    let more = if review.scroll < most { " space: more " } else { "" };
    let block = Block::new()
        .borders(Borders::TOP)
        .title(format!(" {} · {} · {:.2} ", card.id.short(), byline(card), card.confidence))
        .title(Line::from(more).right_aligned());
    frame.render_widget(
        Paragraph::new(lines).wrap(Wrap { trim: false }).scroll((review.scroll.min(most), 0)).block(block),
        own,
    );
    if let Some(related) = related {
        let lines = [
            Some(related.title.as_str().bold()),
            Some(related.text.as_str().into()),
            related.caution.as_deref().map(Stylize::yellow),
        ];
        let block = Block::new()
            .borders(Borders::TOP | Borders::LEFT)
            .title(format!(" kept fact: {}? ", related.relation).yellow());
        frame.render_widget(
            Paragraph::new(lines.into_iter().flatten().map(Line::from).collect::<Vec<_>>())
                .wrap(Wrap { trim: false })
                .block(block),
            beside,
        );
    }
    review.scroll = review.scroll.min(most);
}

fn status_line(review: &Review<'_>) -> Line<'static> {
    if let Some(questions) = &review.questions {
        return Line::from(questions.shown().1.bold());
    }
    let earlier = review.detail.as_ref().map_or(0, |detail| detail.card.earlier.len());
    let offers = [
        review
            .detail
            .as_ref()
            .and_then(|detail| detail.card.wording.as_ref())
            .map(|_| "w: promote as the agent suggests".to_owned()),
        (earlier > 0 && !review.is_split).then(|| format!("settles {earlier} earlier too (o: one by one)")),
        review.wrong_form().map(|wrong| format!("x: promote and retire \"{wrong}\"")).or(review
            .detail
            .as_ref()
            .filter(|detail| detail.card.kind == Kind::Correction && !review.has_apter_guard())
            .map(|_| "x: promote and retire a phrase".into())),
        review
            .detail
            .as_ref()
            .and_then(|detail| detail.related.first())
            .map(|_| "S: promote in place of the kept fact".to_owned()),
    ];
    Line::from(match &review.input {
        Some((Prompt::Filter, text)) => format!("Filter: {text}_").bold(),
        Some((Prompt::Retire, text)) => format!("Retire (Enter promotes, Esc cancels): {text}_").bold(),
        None => offers.into_iter().flatten().collect::<Vec<_>>().join("   ").cyan(),
    })
}

pub(super) fn draw(frame: &mut Frame<'_>, review: &mut Review<'_>) {
    let rows = (frame.area().height / 5).clamp(1, 12);
    let [heading, queue, card, status, keys] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(rows),
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    let filter = if review.words.is_empty() { String::new() } else { format!(" with \"{}\"", review.words) };
    let more =
        if review.remaining > 0 { format!(", {} more remain (m)", review.remaining) } else { String::new() };
    let position = format!(
        "{} of {}{filter}{more}  ",
        (review.selected + 1).min(review.cards.len()),
        count(review.cards.len(), "card")
    );
    frame.render_widget(Line::from(vec![position.bold(), review.message.as_str().green()]), heading);
    let list = List::new(review.cards.iter().map(queue_row))
        .highlight_symbol("> ")
        .highlight_style(Style::new().reversed())
        .scroll_padding(1);
    frame.render_stateful_widget(list, queue, &mut ListState::default().with_selected(Some(review.selected)));
    draw_card(frame, card, review);
    frame.render_widget(status_line(review), status);
    frame.render_widget(
        Line::from(
            KEYS.iter()
                .flat_map(|(key, does)| [key.bold(), Span::from(format!(" {does}  ")).dim()])
                .collect::<Vec<_>>(),
        ),
        keys,
    );
}
