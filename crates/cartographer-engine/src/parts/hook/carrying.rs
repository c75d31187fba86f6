//! Picks the session whose work an agent is given back. Its text never goes to another project.

use std::path::{Path, PathBuf};

use cartographer_core::base::time::age;
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Gap, Session, carry_on};

use super::ready::{LONGEST_PAUSE, Ready};
use super::{Beginning, HookEvent, Scene};
use crate::os::{clock, files};
use crate::parts::transcripts::TranscriptEnd;

/// So many transcripts are looked into for the last session.
const MOST_CANDIDATES: usize = 3;

/// The transcripts that may be of the last session here, the latest first.
fn candidates(scene: &Scene<'_>, is_here: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let sessions = Ready::of(scene.home).sessions().unwrap_or_default();
    let is_theirs =
        |crew: &String| scene.crew.as_ref().is_some_and(|own| scene.home.settings.is_same_crew(own, crew));
    let (own, others): (Vec<_>, Vec<_>) =
        sessions.recent.into_iter().partition(|it| it.crew.as_ref().is_none_or(is_theirs));
    let modified = |path: &Path| path.metadata().ok().map(|file| clock::modified(&file));
    // A session that began since the list was made lies beside this one.
    let folder = scene
        .call
        .transcript
        .as_deref()
        .and_then(Path::parent)
        .filter(|folder| modified(folder) > Some(sessions.listed));
    let new = folder
        .into_iter()
        .flat_map(files::list)
        .filter(|path| modified(path) > Some(sessions.listed) && FileKind::of(path).is_some());
    let mut folders = std::collections::HashMap::new();
    let known = own
        .into_iter()
        .filter(|it| *folders.entry(it.folder.clone()).or_insert_with(|| is_here(&it.folder)))
        .map(|it| it.transcript)
        .take(MOST_CANDIDATES);
    let mut paths: Vec<PathBuf> = known.chain(new).collect();
    paths.retain(|path| {
        Some(path) != scene.call.transcript.as_ref() && others.iter().all(|other| other.transcript != *path)
    });
    paths.sort_by_cached_key(|path| (std::cmp::Reverse(modified(path)), path.clone()));
    paths.dedup();
    paths
}

pub(crate) fn work_to_carry(scene: &Scene<'_>) -> Option<String> {
    let (call, now) = (scene.call, clock::now());
    let here = scene.projects.around(call.folder());
    let is_here = |folder: &Path| scene.projects.around(folder).is_same(&here);
    // Only the instructions need rules, and most sessions leave no work.
    let read =
        |path: &Path, rules: &Rules| TranscriptEnd::long(rules, &scene.home.settings).read(path, |_, _| {});
    let whole = |path: &Path| Some(read(path, &Rules::for_prompts(&scene.home.settings).ok()?));
    let gap = match call.event {
        HookEvent::Start(Beginning::Compact) => Gap::Compaction,
        HookEvent::Start(Beginning::Resume) | HookEvent::Prompt(_) => Gap::Resume,
        HookEvent::Start(Beginning::Startup) => Gap::Interruption,
        _ => return None,
    };
    if gap != Gap::Interruption {
        let own = whole(call.transcript.as_deref()?)?;
        return carry_on(&own, gap, now)
            .filter(|_| own.project.as_deref().map(Path::new).is_none_or(is_here));
    }
    let is_last = |(_, session): &(PathBuf, Session)| {
        let crew = scene.crew_of(session);
        session.is_main
            && session.id != call.session()
            && session.project.as_deref().map(Path::new).is_some_and(is_here)
            && (crew.is_none() || crew == scene.crew)
    };
    let mut sessions = candidates(scene, is_here)
        .into_iter()
        .take(MOST_CANDIDATES)
        .map(|path| (path.clone(), read(&path, &Rules::none())));
    let (path, last) = sessions.find(is_last)?;
    if !last.is_unfinished() || age(last.last_active()?, now) >= LONGEST_PAUSE {
        return None;
    }
    carry_on(&whole(&path)?, gap, now)
}
