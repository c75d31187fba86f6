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
use crate::ui::card_text::{byline, occasions, particulars, sources};
use crate::ui::trials::trial_lines;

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
    let times = if card.sightings > 1 { format!("{}×", card.sightings) } else { String::new() };
    let guard = if card.guards.is_empty() { "" } else { "guard" };
    Line::from(vec![
        format!("{label:<11}").fg(colour),
        format!("{times:>3} {guard:<5} ").yellow(),
        card.title.as_str().into(),
    ])
}

fn labelled<'a>(label: &str, text: String) -> Line<'a> {
    Line::from(vec![format!("{label} ").dim(), text.into()])
}

fn card_lines<'a>(detail: &'a CardDetail, review: &'a Review<'_>) -> Vec<Line<'a>> {
    let card = &detail.card;
    let mut lines = vec![Line::from(card.title.as_str().bold())];
    if review.is_finished() {
        lines.push(labelled(
            "Holds:",
            review.project.as_ref().map_or("everywhere".into(), |project| format!("in {}", project.name())),
        ));
    }
    // The count stands here, and the sample below the operator's own words.
    lines.extend(review.trials.iter().map(|trial| labelled("Guard:", format!("{}: {trial}", trial.guard))));
    lines.extend(occasions(detail).into_iter().map(|(label, text)| labelled(&label, text)));
    let places = sources(card).into_iter().filter(|_| detail.occasions.is_empty());
    lines.extend(
        particulars(detail)
            .into_iter()
            .chain(places)
            .map(|(label, text)| labelled(&format!("{label}:"), text)),
    );
    let hits: Vec<String> =
        review.trials.iter().flat_map(|trial| trial_lines(trial).into_iter().skip(1)).collect();
    lines.extend(
        (!hits.is_empty())
            .then(|| Line::from("It would have stopped:".dim()))
            .into_iter()
            .chain(hits.into_iter().map(Line::from)),
    );
    if let Some(preview) = &review.preview {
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
    } else if detail.occasions.is_empty() {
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
    let mut lines = card_lines(detail, review);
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
        .title(format!(" {} · {} ", card.id.short(), byline(card, review.client.home())))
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
        review.detail.as_ref().and_then(|detail| {
            match (review.is_finished(), detail.card.guards.is_empty()) {
                (true, false) => Some("p keeps the guard too; w asks first".to_owned()),
                (true, true) => Some("w: choose where it holds".to_owned()),
                (false, _) => {
                    detail.card.wording.as_ref().map(|_| "w: promote as the agent suggests".to_owned())
                }
            }
        }),
        Some(review.standing_rules().count())
            .filter(|rules| *rules > 1)
            .map(|rules| format!("A: promote all {rules} standing rules")),
        (earlier > 0 && !review.is_split).then(|| format!("settles {earlier} earlier too (o: one by one)")),
        review.wrong_form().map(|wrong| format!("x: promote and retire \"{wrong}\"")).or(review
            .detail
            .as_ref()
            .filter(|detail| {
                detail.card.kind == Kind::Correction && !review.has_apter_guard() && !review.is_finished()
            })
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
