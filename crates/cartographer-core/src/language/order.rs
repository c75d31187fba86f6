//! What the operator types to an agent, and means for automap.

/// A prompt that is a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order<'a> {
    /// Keep this text, or with none what was offered.
    Keep(Option<&'a str>),
    /// Let the call that was refused through.
    Allow {
        /// Its guards stay open until the session ends.
        for_session: bool,
    },
}

impl<'a> Order<'a> {
    /// Clients begin their own commands with `/` or `$`.
    pub fn of(prompt: &'a str) -> Option<Self> {
        let (name, rest) = prompt.trim().trim_start_matches(['/', '$']).split_once(' ')?;
        let (verb, text) = rest.trim().split_once(char::is_whitespace).unwrap_or((rest.trim(), ""));
        match (name.eq_ignore_ascii_case("automap").then_some(verb)?, text.trim()) {
            ("keep", text) if !text.ends_with('?') => {
                Some(Self::Keep(Some(text).filter(|text| !text.is_empty())))
            }
            ("allow", "") => Some(Self::Allow { for_session: false }),
            ("allow", "--session" | "session") => Some(Self::Allow { for_session: true }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_is_no_order() {
        assert_eq!(Order::of("/automap keep  Moor at dusk."), Some(Order::Keep(Some("Moor at dusk."))));
        assert_eq!(Order::of(" automap allow --session\n"), Some(Order::Allow { for_session: true }));
        for prompt in [
            "run automap keep",
            "automap keeps failing",
            "automap allow is broken",
            "automap keep does what?",
        ] {
            assert_eq!(Order::of(prompt), None, "{prompt}");
        }
    }
}
