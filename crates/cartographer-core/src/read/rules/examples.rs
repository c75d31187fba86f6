//! Holds each rule to the examples that stand beside it.

use serde::Serialize;

use super::Rule;

/// How the rules did on their own examples.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ExampleReport {
    /// How many rules were tried.
    pub rules: usize,
    /// How many examples they have in all.
    pub examples: usize,
    /// The examples that came out wrong.
    pub failures: Vec<FailedExample>,
    /// The ids of the rules that lack `must_match` or `must_not_match`.
    pub incomplete: Vec<String>,
}

/// An example that its rule does not live up to.
#[derive(Clone, Debug, Serialize)]
pub struct FailedExample {
    /// The rule's id.
    pub rule: String,
    /// The example's text.
    pub example: String,
    /// Whether the rule should have matched it.
    pub must_match: bool,
}

impl ExampleReport {
    pub(super) fn of(rules: &[Rule], matches: impl Fn(&Rule, &str) -> bool) -> Self {
        let mut report = Self { rules: rules.len(), ..Self::default() };
        for rule in rules {
            for (examples, must_match) in [(&rule.must_match, true), (&rule.must_not_match, false)] {
                report.examples += examples.len();
                let failed = examples.iter().filter(|example| matches(rule, example) != must_match);
                report.failures.extend(failed.map(|example| FailedExample {
                    rule: rule.id.clone(),
                    example: example.clone(),
                    must_match,
                }));
            }
            if rule.must_match.is_empty() || rule.must_not_match.is_empty() {
                report.incomplete.push(rule.id.clone());
            }
        }
        report
    }
}

#[cfg(test)]
mod tests {
    use crate::base::Settings;
    use crate::read::rules::Rules;

    #[test]
    fn every_built_in_rule_has_examples_of_both_kinds_and_lives_up_to_them() {
        let report = Rules::new(&Settings::default()).unwrap().try_examples();
        assert!(
            report.rules > 0 && report.failures.is_empty() && report.incomplete.is_empty(),
            "{report:#?}"
        );
    }

    #[test]
    fn every_pattern_for_prompts_has_an_example_of_its_own() {
        let pack = super::super::built_in::merged_with(&Default::default()).unwrap();
        let for_prompts = pack.rule.iter().filter(|rule| rule.id.starts_with("prompt."));
        let short: Vec<_> = for_prompts
            .filter(|rule| rule.must_match.len() < rule.patterns.len())
            .map(|rule| &rule.id)
            .collect();
        assert!(short.is_empty(), "{short:?}");
    }
}
