//! Reads the sessions in another program's SQLite database, without writing to it or holding it up.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use cartographer_core::base::text::unicode;
use cartographer_core::read::transcript::{Tables, agents};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::lines::decompress;
use super::listing::journal_of;

/// How long to wait for a writer that holds the whole file.
const PATIENCE: Duration = Duration::from_millis(200);

pub(crate) struct Database(Connection);

pub(crate) struct StoredSession {
    /// Changes whenever the session does.
    pub(super) version: String,
    tables: &'static Tables,
}

impl Database {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        // With no journal nobody has it open, and an ordinary reader would leave journal files behind.
        let is_closed = !journal_of(path).exists() && uses_write_ahead_log(path)?;
        let name = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        let uri = format!("file:{name}?immutable={}", u8::from(is_closed));
        let connection =
            Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI);
        let connection = connection.and_then(|connection| {
            connection.busy_timeout(PATIENCE)?;
            connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
            Ok(connection)
        });
        connection.map(Self).map_err(io::Error::other)
    }

    /// By their ids. `None` if it has the tables of no agent.
    pub(crate) fn sessions(&self) -> io::Result<Option<BTreeMap<String, StoredSession>>> {
        let mut sessions: Option<BTreeMap<String, StoredSession>> = None;
        for tables in agents().flat_map(|agent| agent.tables) {
            let Ok(mut query) = self.0.prepare(tables.sessions) else { continue };
            let sessions = sessions.get_or_insert_default();
            for row in query.query_map([], |row| Ok((row.get(0)?, row.get(1)?))).map_err(io::Error::other)? {
                let (id, version) = row.map_err(io::Error::other)?;
                sessions.entry(id).or_insert(StoredSession { version, tables });
            }
        }
        Ok(sessions)
    }

    /// A session's records as lines, taken all at once so that no lock is held while they are judged.
    pub(crate) fn records(&self, id: &str, session: &StoredSession) -> io::Result<Vec<String>> {
        let preambles =
            session.tables.preambles.iter().flat_map(|query| self.lines(query, id).unwrap_or_default());
        Ok(preambles.chain(self.lines(session.tables.records, id).map_err(io::Error::other)?).collect())
    }

    fn lines(&self, query: &str, id: &str) -> rusqlite::Result<Vec<String>> {
        let line = |value: ValueRef<'_>| {
            let mut inflated = Vec::new();
            let bytes = match value {
                ValueRef::Blob(blob) => decompress(blob, &mut inflated).map(|()| &inflated[..]).ok()?,
                value => value.as_bytes().ok()?,
            };
            unicode(bytes).ok().map(Into::into)
        };
        let mut query = self.0.prepare(query)?;
        // A row that is no text counts as a record that was not understood.
        query.query_map([id], |row| Ok(line(row.get_ref(0)?).unwrap_or_else(|| "?".to_owned())))?.collect()
    }
}

fn uses_write_ahead_log(path: &Path) -> io::Result<bool> {
    const WRITE_VERSION: usize = 18;
    let mut header = Vec::new();
    std::fs::File::open(path)?.take(100).read_to_end(&mut header)?;
    Ok(header.get(WRITE_VERSION) == Some(&2))
}
