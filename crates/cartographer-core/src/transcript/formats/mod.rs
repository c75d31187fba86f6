//! The list of transcript formats. A new one is a file in this folder, and a line in the list below.

use super::format::{Format, Line, Record};

/// What is true of a format whatever its state.
pub(super) struct Description {
    name: &'static str,
    pub(super) extensions: &'static [&'static str],
    pub(super) is_prose: bool,
    pub(super) is_side_file: fn(&str) -> bool,
}

impl Description {
    const fn of<F: Format>() -> Self {
        Self {
            name: F::NAME,
            extensions: F::EXTENSIONS,
            is_prose: F::IS_PROSE,
            is_side_file: F::is_side_file,
        }
    }
}

macro_rules! formats {
    ($($file:ident::$format:ident,)*) => {
        $(mod $file;)*

        pub(super) const ALL: &[Description] = &[$(Description::of::<$file::$format>()),*];

        /// What each format remembers of one file.
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub(super) struct Formats {
            $($file: $file::$format,)*
        }

        impl Formats {
            /// `None` if no format with this extension recognises the line.
            pub(super) fn read(&mut self, extension: &str, line: &Line<'_>) -> Option<Record> {
                $(if $file::$format::EXTENSIONS.contains(&extension) && self.$file.recognises(line) {
                    return Some(self.$file.read(line));
                })*
                None
            }
        }
    };
}

// A plain log takes any line, so it comes last.
formats! {
    claude::ClaudeCode,
    codex::Codex,
    plain::PlainLog,
}

pub use plain::is_chat;

/// The names of the agents whose own records are understood.
pub fn format_names() -> Vec<&'static str> {
    ALL.iter().filter(|format| !format.is_prose).map(|format| format.name).collect()
}
