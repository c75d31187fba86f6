//! Makes many commits quickly, through `git fast-import`.

use std::io::{BufWriter, Write};
use std::process::{Child, ChildStdin, Stdio};

use super::Station;

pub(crate) struct Import {
    git: Child,
    pub(crate) stream: BufWriter<ChildStdin>,
}

impl Import {
    pub(crate) fn start(station: &Station) -> Self {
        let mut git = station.command("git");
        let mut git =
            git.args(["fast-import", "--quiet"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        Self { stream: BufWriter::new(git.stdin.take().unwrap()), git }
    }

    pub(crate) fn begin_commit(&mut self, time: i64, message: &str) {
        writeln!(self.stream, "commit refs/heads/main\ncommitter Ines <ines@harbour.example> {time} +0000")
            .unwrap();
        writeln!(self.stream, "data {}\n{message}", message.len()).unwrap();
    }

    pub(crate) fn file(&mut self, path: &str, text: &str) {
        writeln!(self.stream, "M 644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
    }

    pub(crate) fn finish(mut self) {
        drop(self.stream);
        assert!(self.git.wait().unwrap().success());
    }
}
