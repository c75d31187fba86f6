//! A fact, and what the operator can say about it when promoting.

mod file;
mod rewritten;
pub(crate) mod stored;
pub(crate) mod weakening;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use stored::UnknownFields;
use strum::{Display, EnumString, VariantNames};

use crate::base::kind::Kind;
use crate::base::text::{clean, clean_line, shorten, slug};
use crate::base::time::{DAY, age};
use crate::base::{Error, Id, Result, Settings};
use crate::language::normalise;
use crate::model::guard::{Guard, Shorthand};
use crate::model::project::{Project, ProjectId};
use crate::model::signal::Lines;

pub(crate) use file::seal;
pub use file::{MEMORY_FOLDER, is_sealed};

const MAX_TEXT_BYTES: usize = 8000;

/// The types of Claude Code's memory format.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum FactType {
    /// About the person.
    User,
    /// How to work: a correction.
    Feedback,
    /// About the work: a decision.
    Project,
    /// Where to find something.
    Reference,
}

/// Where a fact was said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// A bridge path, or words in brackets such as `(session 1f2e)`.
    pub path: String,
    /// The commit that brought the quote.
    pub commit: Option<String>,
    /// The quote's lines there.
    pub lines: Lines,
    /// Who said it.
    pub crew: Option<String>,
    /// Where it was said.
    pub station: Option<String>,
    /// When it was said.
    pub date: Option<Date>,
    #[serde(flatten)]
    pub(crate) unknown: UnknownFields,
}

/// A rule as it stands in an instruction file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Written {
    /// From the project's root, or from `~`.
    pub file: String,
    /// The rule's words there.
    pub text: String,
}

/// Something that the operator has chosen to keep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// That of the card that it was promoted from.
    pub id: Id,
    /// The stem of its file, which stays when the title changes.
    pub(crate) name: String,
    /// That card's kind.
    pub kind: Kind,
    /// Its type in Claude Code's memory format.
    #[serde(rename = "type")]
    pub fact_type: FactType,
    /// What it says, in one line.
    pub title: String,
    /// What the next agent should do or know.
    pub text: String,
    /// The reason that goes with it.
    pub why: String,
    /// The source's own words; empty if they are withheld.
    pub quote: String,
    /// Where they stand.
    pub source: Provenance,
    /// The scope: with neither, all crew everywhere.
    pub crew: Option<String>,
    /// The name of the one project that it holds in.
    pub project: Option<String>,
    /// Phrases whose further use is a relapse.
    pub retires: Vec<String>,
    /// The facts that were retired in its favour.
    pub supersedes: Vec<Id>,
    /// When the operator last said that it holds.
    pub confirmed: Timestamp,
    /// When it stops holding.
    pub expires: Option<Timestamp>,
    /// It stays at the top, however little it is used.
    pub pinned: bool,
    /// What that project is known by. A fact of the first release has only the name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project_id: Option<ProjectId>,
    /// Commands that are refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub never_run: Vec<String>,
    /// Globs of paths that may not be written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub never_touch: Vec<String>,
    /// Commands that have to run after a turn's last edit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run_before_done: Vec<String>,
    /// Its other guards. They stay as they came, so that one which this version cannot read voids nothing else.
    #[serde(
        rename = "guards",
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "stored::list"
    )]
    pub(crate) records: Vec<serde_json::Value>,
    /// Words and globs of paths that show when it matters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cues: Vec<String>,
    /// The instruction file that it was taken from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    /// Only [`stored`] reads and writes these.
    #[serde(skip)]
    pub(crate) unknown: UnknownFields,
}

impl Fact {
    pub(crate) fn new(id: Id, kind: Kind, title: &str, now: Timestamp) -> Self {
        Self {
            id,
            name: name(title, id),
            kind,
            fact_type: if kind == Kind::Correction { FactType::Feedback } else { FactType::Project },
            title: title.to_owned(),
            text: title.to_owned(),
            why: String::new(),
            quote: String::new(),
            source: Provenance::default(),
            crew: None,
            project: None,
            retires: Vec::new(),
            supersedes: Vec::new(),
            confirmed: now,
            expires: None,
            pinned: false,
            project_id: None,
            never_run: Vec::new(),
            never_touch: Vec::new(),
            run_before_done: Vec::new(),
            records: Vec::new(),
            cues: Vec::new(),
            written: None,
            unknown: UnknownFields::new(),
        }
    }

    /// The id of the fact that keeps the rule of `card` for a further project.
    pub fn id_apart(card: Id, project: Option<&ProjectId>) -> Id {
        Id::of("apart/1", &[&card.to_string(), &serde_json::json!(project).to_string()])
    }

    /// Whether two stations' versions tell the same agents the same thing.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        (&self.title, &self.text, &self.crew, &self.project)
            == (&other.title, &other.text, &other.crew, &other.project)
    }

    /// Takes in what another station added to the same fact.
    pub(crate) fn absorb(&mut self, other: &Self) {
        if self.agrees_with(other) {
            self.confirmed = self.confirmed.max(other.confirmed);
            self.pinned |= other.pinned;
            self.project_id = self.project_id.take().or_else(|| other.project_id.clone());
            other.guards().for_each(|guard| self.guard(&guard));
            let unread: Vec<_> = other
                .records
                .iter()
                .filter(|record| Guard::deserialize(*record).is_err() && !self.records.contains(record))
                .cloned()
                .collect();
            self.records.extend(unread);
            for (name, value) in &other.unknown {
                self.unknown.entry(name.clone()).or_insert_with(|| value.clone());
            }
        }
    }

    /// Its guards, the retired phrases first.
    pub fn guards(&self) -> impl Iterator<Item = Guard> {
        let lists = [
            (Shorthand::Retire, &self.retires),
            (Shorthand::NeverRun, &self.never_run),
            (Shorthand::NeverTouch, &self.never_touch),
            (Shorthand::RunBeforeDone, &self.run_before_done),
        ];
        let short = lists
            .into_iter()
            .flat_map(|(kind, values)| values.iter().map(move |value| Guard::short(kind, value)));
        short.chain(
            self.records
                .iter()
                .filter_map(|record| Guard::deserialize(record).ok().filter(Guard::has_its_fields)),
        )
    }

    /// What is wrong with each of its records that cannot be checked.
    pub(crate) fn bad_guards(&self) -> impl Iterator<Item = Error> {
        self.records.iter().filter_map(|record| Guard::from_json(record).err())
    }

    fn guard(&mut self, guard: &Guard) {
        let is_same = |own: Guard| {
            own == *guard
                || own
                    .phrase
                    .zip(guard.as_short())
                    .is_some_and(|(own, (_, new))| guard.phrase.is_some() && own.eq_ignore_ascii_case(new))
        };
        match guard.as_short() {
            _ if self.guards().any(is_same) => {}
            Some((Shorthand::Retire, value)) => self.retires.push(value.to_owned()),
            Some((Shorthand::NeverRun, value)) => self.never_run.push(value.to_owned()),
            Some((Shorthand::NeverTouch, value)) => self.never_touch.push(value.to_owned()),
            Some((Shorthand::RunBeforeDone, value)) => self.run_before_done.push(value.to_owned()),
            None => self.records.push(guard.to_json()),
        }
    }

    /// Drops the guards that `is_dropped` picks. It is given `None` for a record that cannot be read.
    fn unguard(&mut self, is_dropped: impl Fn(Option<Id>) -> bool) {
        let lists = [
            (Shorthand::Retire, &mut self.retires),
            (Shorthand::NeverRun, &mut self.never_run),
            (Shorthand::NeverTouch, &mut self.never_touch),
            (Shorthand::RunBeforeDone, &mut self.run_before_done),
        ];
        for (kind, values) in lists {
            values.retain(|value| !is_dropped(Some(Guard::short(kind, value).id())));
        }
        self.records.retain(|record| !is_dropped(Guard::deserialize(record).ok().map(|guard| guard.id())));
    }

    /// Whether its scope takes in this project.
    pub fn holds_in(&self, project: &Project) -> bool {
        self.project.as_ref().is_none_or(|name| project.answers_to(name, self.project_id.as_ref()))
    }

    pub(crate) fn scope_to(&mut self, project: &Project) {
        (self.project, self.project_id) = (Some(project.name().to_owned()), Some(project.id().clone()));
    }

    /// Its text on one line, after its title if that says more.
    pub(crate) fn statement(&self, limit: usize) -> String {
        let text = shorten(&self.text, limit);
        if normalise(&text).contains(normalise(&self.title).as_str()) {
            text
        } else {
            format!("{}: {text}", self.title)
        }
    }

    /// To confirm a fact that has expired is to say that it still holds.
    pub(crate) fn confirm(&mut self, now: Timestamp) {
        self.confirmed = now;
        self.expires = self.expires.filter(|expiry| *expiry > now);
    }

    /// The code and addresses of its quote that its text has in an altered form.
    ///
    /// Facts were once drafted by stripping Markdown from code too, and stored facts never change by themselves.
    pub fn rewritten_code(&self) -> Vec<String> {
        rewritten::code(&self.quote, &self.text)
    }

    /// The warning that goes wherever an old fact is shown.
    pub(crate) fn caution(&self, settings: &Settings, now: Timestamp) -> Option<String> {
        let days = age(self.confirmed, now) / DAY;
        (days > i64::from(settings.memory.stale_days))
            .then(|| format!("{days} days old: verify before relying on this"))
    }

    /// What to try next if it has not stuck.
    pub fn next_rung(&self) -> String {
        next_rung(self.id, &self.guards().collect::<Vec<_>>(), &self.cues)
    }

    pub(crate) fn scope(&self) -> String {
        match (&self.crew, &self.project) {
            (None, None) => "all crew".into(),
            (Some(crew), None) => crew.clone(),
            (crew, Some(project)) => {
                format!("{} in project {project}", crew.as_deref().unwrap_or("all crew"))
            }
        }
    }
}

fn name(title: &str, id: Id) -> String {
    let words = slug(title, 48);
    format!("{}-{}", if words.is_empty() { "fact" } else { &words }, id.short())
}

impl std::fmt::Display for Provenance {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.path)?;
        if !self.path.starts_with('(') {
            write!(out, ":{}", self.lines)?;
        }
        self.commit.iter().try_for_each(|commit| write!(out, " @ {}", crate::base::short_commit(commit)))
    }
}

/// The operator's changes to the fact that a card would make.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wording {
    /// Another title.
    pub title: Option<String>,
    /// Other words for the next agent.
    pub text: Option<String>,
    /// Another reason.
    pub why: Option<String>,
    /// Another type.
    pub fact_type: Option<FactType>,
    /// The one crew member to brief.
    pub crew: Option<String>,
    /// The name of the one project to brief in.
    pub project: Option<String>,

    /// The ids of older facts to retire.
    pub supersedes: Vec<String>,
    /// When it stops holding.
    pub expires: Option<Timestamp>,
    /// Keep it at the top.
    pub pin: bool,
    /// Publish none of the source's words.
    pub no_quote: bool,
    /// Also rejects the other queued cards on its subject.
    #[serde(default)]
    pub settles_subject: bool,
    /// What `project` is known by.
    #[serde(default)]
    pub project_id: Option<ProjectId>,
    /// Words and globs that show when it matters.
    pub cues: Vec<String>,
    /// Start from what a reader has suggested for each card.
    pub suggested: bool,
    /// The ids of guards to drop.
    pub dropped_guards: Vec<Id>,
    /// Guards to add.
    #[serde(default)]
    pub guards: Vec<Guard>,
    /// Drops the guards that the fact has.
    #[serde(default)]
    pub unguard: bool,
    /// Drops the scope that the fact has.
    #[serde(default)]
    pub everywhere: bool,
}

impl Wording {
    /// Makes the fact hold in this project alone.
    pub fn scope_to(&mut self, project: &Project) {
        self.project = Some(project.name().to_owned());
        self.project_id = Some(project.id().clone());
    }

    pub(crate) fn check(&self, cards: usize, now: Timestamp) -> Result<()> {
        let refuse = |message: &str, remedy: &str| Err(Error::usage(message, remedy));
        let texts = || [&self.title, &self.text, &self.why, &self.crew, &self.project].into_iter().flatten();
        if cards > 1 && (self.title.is_some() || self.text.is_some() || !self.supersedes.is_empty()) {
            return refuse(
                "--title, --text and --supersedes describe one card",
                "promote the cards one at a time",
            );
        }
        if texts().any(|text| clean(text).trim().is_empty()) {
            return refuse(
                "a title, text, reason or scope is empty",
                "give it some words, or leave the option out",
            );
        }
        if texts().any(|text| text.len() > MAX_TEXT_BYTES) {
            return refuse(
                "the text is longer than the limit of 8,000 bytes",
                "keep the detail in a bridge document, and cite it",
            );
        }

        if self.expires.is_some_and(|expiry| expiry <= now) {
            return refuse(
                "the expiry has already passed",
                "give --expires a time in the future, such as 30d",
            );
        }
        self.guards.iter().try_for_each(Guard::check)
    }

    pub(crate) fn apply(&self, fact: &mut Fact) {
        let line = |text: &Option<String>| {
            text.as_deref().map(|text| shorten(&clean_line(text), crate::base::text::LONGEST_TITLE))
        };
        let block = |text: &Option<String>| text.as_deref().map(|text| clean(text).trim().to_owned());
        // Without the quote, the card's own title would still give its words away.
        let title = line(&self.title).or_else(|| line(&self.text).filter(|_| self.no_quote));
        if let Some(title) = title {
            if fact.name == name(&fact.title, fact.id) {
                fact.name = name(&title, fact.id);
            }
            fact.title = title;
        }
        if self.no_quote {
            fact.quote.clear();
            fact.written = None;
            fact.text.clone_from(&fact.title);
        }
        fact.text = block(&self.text).unwrap_or_else(|| fact.text.clone());
        fact.why = block(&self.why).unwrap_or_else(|| fact.why.clone());
        fact.fact_type = self.fact_type.unwrap_or(fact.fact_type);
        if self.everywhere {
            (fact.crew, fact.project, fact.project_id) = (None, None, None);
        }
        if self.project.is_some() {
            fact.project_id.clone_from(&self.project_id);
        }
        fact.crew = line(&self.crew).or(fact.crew.take());
        fact.project = line(&self.project).or(fact.project.take());
        fact.expires = self.expires.or(fact.expires);
        fact.pinned |= self.pin;
        fact.unguard(|id| self.unguard || id.is_some_and(|id| self.dropped_guards.contains(&id)));
        self.guards.iter().for_each(|guard| fact.guard(guard));
        if !self.cues.is_empty() {
            fact.cues = self.cues.iter().map(|cue| shorten(&clean_line(cue), 80)).collect();
        }
    }
}

/// The rungs are: told when it matters, then checked at the end of the turn, then guarded.
pub(crate) fn next_rung(fact: Id, guards: &[Guard], cues: &[String]) -> String {
    let id = fact.short();
    let is_only_checked =
        guards.iter().all(|guard| guard.on == crate::model::guard::Target::Done && guard.needs.is_none());
    match () {
        () if guards.is_empty() && cues.is_empty() => {
            format!("To have it told when it matters: `automap promote {id} --cue WORD_OR_PATH`")
        }
        () if guards.is_empty() => {
            format!("To have the agent check its work against it: `automap promote {id} --check-at-end`")
        }
        () if is_only_checked => format!("To guard it: `automap guards add {id} --help` has the kinds"),
        () => format!(
            "Its guards let something through: `automap guards try` shows why, and `automap guards add {id}` adds one"
        ),
    }
}
