//! Cuts a document into the passages that are scored. A question is answered in one place, and the rest of a long file only dilutes it.

const PASSAGE_WORDS: usize = 100;
/// Fewer words than this go on into the next section.
const FEWEST_WORDS: usize = 12;
const LONGEST_HEADING: usize = 200;

/// Each passage begins with the heading that it stands under.
pub(super) fn passages(text: &str) -> Vec<String> {
    let mut passages = Vec::new();
    let (mut passage, mut words, mut heading) = (String::new(), 0, "");
    for line in text.lines() {
        if line.starts_with('#')
            && line.trim_start_matches('#').starts_with(' ')
            && line.len() <= LONGEST_HEADING
        {
            heading = line;
            if words >= FEWEST_WORDS {
                passages.push(std::mem::take(&mut passage));
                words = 0;
            }
        }
        for word in line.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)) {
            // A line is cut only if it is a long paragraph.
            if words >= PASSAGE_WORDS + PASSAGE_WORDS / 2 || words >= PASSAGE_WORDS && passage.ends_with('\n')
            {
                passages.push(std::mem::replace(&mut passage, format!("{heading}\n")));
                words = 0;
            }
            passage.extend([" ", word]);
            words += 1;
        }
        passage.push('\n');
    }
    passages.push(passage);
    passages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_section_is_cut_and_each_part_keeps_its_heading() {
        let text = format!(
            "# Pumps\n\n{}\n## Ropes\n\nThey are tarred in May.\n",
            "The pump is primed by hand. ".repeat(60)
        );
        let passages = passages(&text);
        assert_eq!(passages.len(), 4);
        assert!(passages[..3].iter().all(|passage| passage.contains("Pumps") && !passage.contains("Ropes")));
        assert!(passages[3].contains("Ropes") && passages[3].contains("tarred"));
    }
}
