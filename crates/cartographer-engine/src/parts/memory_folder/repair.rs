//! The operator's answer to a breach: accept it, or restore what it changed.

use cartographer_core::base::text::{clean, decode, decode_commit, file_name, try_decode};
use cartographer_core::base::{Error, ObjectId, Result};
use cartographer_core::model::fact::is_sealed;
use cartographer_core::model::ledger::{Intent, LEDGER_FOLDER, LedgerFile};

use super::audit::Alteration;
use super::breach::{Breach, Tampering};
use super::record::Record;
use super::surroundings::Surroundings;
use crate::os::clock;
use crate::os::files::{self, is_under};
use crate::os::git::{Repo, oid};

/// The breaches that `names` pick, or all.
pub(crate) fn pick(mut breaches: Vec<Breach>, names: &[String], repo: &Repo) -> Result<Vec<Breach>> {
    let is_named = |breach: &Breach, name: &str| {
        name.ends_with(&breach.path)
            || file_name(&breach.path) == name
            || breach.fact.is_some_and(|fact| fact.to_string().starts_with(name))
    };

    if let Some(name) = names.iter().find(|name| !breaches.iter().any(|breach| is_named(breach, name))) {
        return Err(Error::new(format!("nothing is wrong with `{name}`"), "`automap verify` lists what is"));
    }
    breaches.retain(|breach| names.is_empty() || names.iter().any(|name| is_named(breach, name)));

    let is_pulled = |commit: &ObjectId| repo.head().is_some_and(|head| repo.contains(head, oid(*commit)));
    if let Some(breach) = breaches.iter().find(|breach| !breach.commit.iter().all(is_pulled)) {
        return Err(Error::new(
            format!("{breach}, which this clone has not pulled"),
            "run `git pull --rebase` first",
        ));
    }
    Ok(breaches)
}

/// Keeps a copy of the altered text, if there is one, and gives it.
pub(super) fn set_aside(
    around: &Surroundings<'_>,
    breach: &Breach,
    alteration: Option<&Alteration>,
) -> Result<Option<Vec<u8>>> {
    let in_work_tree = files::read_regular(&around.home.render_root().join(&breach.path));
    let altered = in_work_tree
        .filter(|bytes| !is_sealed(&breach.path, bytes))
        .or_else(|| around.repo.bytes(oid(alteration?.blob?)));
    if let Some(bytes) = &altered {
        let name = format!("{}-{}", clock::now().as_second(), file_name(&breach.path));
        // In Latin-1 any bytes are text, so secrets are masked even in a file that does not decode.
        let text = clean(&decode(bytes).unwrap_or_else(|| decode_commit(bytes, Some("latin1"))));
        files::replace(&around.home.state.join("set-aside").join(name), text.as_bytes())?;
    }
    Ok(altered)
}

/// Makes the file at `path` what the ledger says it should be.
pub(super) fn put_right(
    around: &Surroundings<'_>,
    record: &mut Record,
    path: &str,
    alteration: Option<&Alteration>,
) -> Result<()> {
    let Surroundings { home, repo, verdicts, snapshot } = around;
    let in_head = repo.file_in_head(path);
    let content = if is_under(path, LEDGER_FOLDER) {
        let original = alteration.and_then(|alteration| repo.bytes(oid(alteration.original?)));
        let file = original.or(in_head.clone()).map(|bytes| LedgerFile::new(file_name(path), &bytes));
        let file = file.filter(|file| file.is_intact() && !verdicts.ledger().is_dropped(&file.name));
        file.as_ref().filter(|_| alteration.is_some()).map(|file| verdicts.take_back(file)).transpose()?;
        file.map(|file| file.content)
    } else {
        let is_sound = |bytes: &Vec<u8>| is_sealed(path, bytes) && !around.may_commit_files();
        let lagging =
            in_head.clone().filter(is_sound).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        lagging.or_else(|| {
            record
                .wanted_files(snapshot)
                .into_iter()
                .find(|(wanted, _)| wanted == path)
                .map(|(_, content)| content)
        })
    };
    let target = files::inside(home.render_root(), path)?;
    content
        .as_ref()
        .map_or_else(|| files::remove(&target), |content| files::replace(&target, content.as_bytes()))?;
    if alteration.is_some() || (in_head.is_some() && content.is_none()) {
        record.mended.insert(path.to_owned());
    }
    Ok(())
}

/// The operation that makes a breach the truth. An index is only ever redrawn.
pub(crate) fn acceptance(breach: &Breach, altered: Option<&[u8]>) -> Result<Option<Intent>> {
    let file = breach.path.clone();
    let content = || altered.map(try_decode).transpose().map_err(|cause| cause.about(&breach.path));
    Ok(match (breach.change, breach.fact) {
        _ if is_under(&file, LEDGER_FOLDER) => Some(Intent::Drop {
            replacement: altered.map(|bytes| LedgerFile::new(file_name(&file), bytes)),
            file: file_name(&file).to_owned(),
        }),
        (Tampering::Removed, Some(fact)) => {
            Some(Intent::Retire { ids: vec![fact.to_string()], why: Some("its file was removed".into()) })
        }
        (Tampering::Edited, Some(fact)) => {
            content()?.map(|content| Intent::Adopt { id: Some(fact), file, content })
        }
        (Tampering::Added, _) => content()?
            .filter(|text| !text.trim().is_empty())
            .map(|content| Intent::Adopt { id: None, file, content }),
        _ => None,
    })
}
