//! The one place that decides what each event makes stale.

/// Something that has happened to the service.
#[derive(Clone, Copy)]
pub(super) enum Change {
    /// Anything may have: a tick, a scan, or lost file events.
    Unknown,
    Settings,
    Refs,
    WorkTree,
    /// The ledger has been read for the first time in this process.
    LedgerLoaded,
    Ledger,
    /// A walk has ended, and the documents are those of the tips.
    Documents,
    /// A commit, a repair or a new card may have changed the memory folder, or what belongs in it.
    Memory,
    /// A transcript or the operator gave a signal.
    Signals,
    /// Something that only the map shows: a session, an alert, a relapse, an index's coverage.
    Status,
    /// The search index was thrown away.
    IndexLost,
}

/// What has to be done again.
#[derive(Clone, Copy, Default)]
pub(super) struct Stale {
    pub(super) map: bool,
    pub(super) memory: bool,
    pub(super) search: bool,
    /// What the audit of memory finds. It asks git about other repositories, so it waits for a tick.
    pub(super) audit: bool,
    /// The cards and the roster.
    pub(super) derived: bool,
    /// Which files of the work tree are uncommitted.
    pub(super) work_tree: bool,
    /// All that the parts take on trust between ticks: the list of transcripts, the index's
    /// checksums, which objects are missing, which phrases have expired.
    pub(super) assumptions: bool,
}

impl Stale {
    const NOTHING: Self = Self {
        map: false,
        memory: false,
        search: false,
        audit: false,
        derived: false,
        work_tree: false,
        assumptions: false,
    };

    pub(super) fn after(change: Change) -> Self {
        let map = Self { map: true, ..Self::NOTHING };
        let all_renders = Self { memory: true, search: true, ..map };
        match change {
            Change::Unknown => Self { work_tree: true, assumptions: true, audit: true, ..all_renders },
            Change::Settings => Self { derived: true, ..Self::after(Change::Unknown) },
            Change::Refs => Self { work_tree: true, ..map },
            Change::WorkTree => Self { work_tree: true, memory: true, ..map },
            // A command that only reads need not redraw the map.
            Change::LedgerLoaded => Self { map: false, ..Self::after(Change::Ledger) },
            Change::Ledger => Self { derived: true, ..all_renders },
            Change::Documents | Change::Signals => Self { search: true, ..map },
            Change::Memory => Self { memory: true, ..map },
            Change::Status => map,
            Change::IndexLost => Self { search: true, ..Self::NOTHING },
        }
    }
}
