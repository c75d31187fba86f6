//! The BM25 index. Each entry's key is a hash of its content, so the index itself says what it lacks.

use std::path::Path;

use rustc_hash::FxHashMap;
use tantivy::collector::TopDocs;
use tantivy::query::{Bm25StatisticsProvider, BooleanQuery, BoostQuery, Query, TermQuery};
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexWriter, ReloadPolicy, Searcher, Term};

use super::passages::passages;
use super::stems::analyzer;

pub(super) type Keys = rustc_hash::FxHashSet<u64>;

const TOKENIZER: &str = "stems";
const KEY: &str = "key";
/// An entry is one row with its title and its whole text, and one row for each passage.
const FIELDS: [&str; 3] = ["title", "whole", "passage"];
/// What a match in the title counts for, beside one in the whole text and one in the best passage.
const TITLE_SHARE: f32 = 0.6;
const PASSAGES_PER_ENTRY: usize = 4;
const WRITER_BYTES: usize = 20 << 20;
/// The writer queues text without limit, so it is drained after this much.
const QUEUED_BYTES: usize = 8 << 20;

/// One entry's title and body.
pub(super) type Texts = [String; 2];

pub(super) struct TextIndex {
    index: Index,
    key: Field,
    fields: [Field; 3],
}

/// BM25 has to count only the rows that have a field, or every word would seem rare and every text long.
struct AmongRows<'a>(&'a Searcher, u64);

impl Bm25StatisticsProvider for AmongRows<'_> {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        self.0.total_num_tokens(field)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.1.max(1))
    }

    // Deleted rows count until a merge.
    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        Ok(self.0.doc_freq(term)?.min(self.1))
    }
}

impl TextIndex {
    pub(super) fn open(folder: &Path) -> tantivy::Result<Self> {
        let mut schema = Schema::builder();
        let key = schema.add_u64_field(KEY, INDEXED | FAST);
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(TOKENIZER)
            .set_index_option(IndexRecordOption::WithFreqs);
        let fields = FIELDS.map(|name| {
            schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing.clone()))
        });
        std::fs::create_dir_all(folder)?;
        let index = Index::open_or_create(tantivy::directory::MmapDirectory::open(folder)?, schema.build())?;
        index.tokenizers().register(TOKENIZER, analyzer());
        Ok(Self { index, key, fields })
    }

    fn searcher(&self) -> tantivy::Result<Searcher> {
        Ok(self.index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher())
    }

    /// The keys in the index at `folder`, or `None` if it is damaged. `must_verify` reads every byte.
    pub(super) fn keys_in(folder: &Path, must_verify: bool) -> Option<Keys> {
        let is_sound =
            |it: &Self| !must_verify || it.index.validate_checksum().is_ok_and(|damaged| damaged.is_empty());
        crate::os::panics::contained(|| Self::open(folder).ok().filter(is_sound)?.keys().ok())?
    }

    pub(super) fn keys(&self) -> tantivy::Result<Keys> {
        let mut keys = Keys::default();
        for segment in self.searcher()?.segment_readers() {
            let column = segment.fast_fields().u64(KEY)?;
            keys.extend(segment.doc_ids_alive().filter_map(|document| column.first(document)));
        }
        Ok(keys)
    }

    pub(super) fn update(
        &self,
        remove: &[u64],
        add: impl Iterator<Item = (u64, Texts)>,
    ) -> tantivy::Result<()> {
        let mut writer: IndexWriter = self.index.writer_with_num_threads(1, WRITER_BYTES)?;
        for key in remove {
            writer.delete_term(Term::from_field_u64(self.key, *key));
        }
        let mut queued = 0;
        for (key, texts) in add {
            if queued > QUEUED_BYTES {
                writer.commit()?;
                queued = 0;
            }
            queued += texts.iter().map(String::len).sum::<usize>();
            let ([title, body], [in_title, in_whole, in_passage]) = (texts, self.fields);
            for passage in passages(&body) {
                writer.add_document(tantivy::doc!(self.key => key, in_passage => passage))?;
            }
            writer.add_document(tantivy::doc!(self.key => key, in_title => title, in_whole => body))?;
        }
        writer.commit()?;
        writer.wait_merging_threads()
    }

    /// Keys with their scores, among so many `entries`. The query is built from stems, so it has no syntax.
    pub(super) fn search(
        &self,
        stems: &[String],
        entries: usize,
        limit: usize,
    ) -> tantivy::Result<Vec<(u64, f32)>> {
        let searcher = self.searcher()?;
        let columns = searcher
            .segment_readers()
            .iter()
            .map(|segment| segment.fast_fields().u64(KEY))
            .collect::<tantivy::Result<Vec<_>>>()?;
        let best = |fields: &[(Field, f32)], rows: u64, limit: usize| {
            let clause = |stem: &String, (field, weight): &(Field, f32)| -> Box<dyn Query> {
                Box::new(BoostQuery::new(
                    Box::new(TermQuery::new(
                        Term::from_field_text(*field, stem),
                        IndexRecordOption::WithFreqs,
                    )),
                    *weight,
                ))
            };
            let query = BooleanQuery::union(
                stems.iter().flat_map(|stem| fields.iter().map(move |field| clause(stem, field))).collect(),
            );
            let top = TopDocs::with_limit(limit.min(searcher.num_docs() as usize + 1)).order_by_score();
            let mut scores = FxHashMap::default();
            for (score, at) in
                searcher.search_with_statistics_provider(&query, &top, &AmongRows(&searcher, rows))?
            {
                columns[at.segment_ord as usize]
                    .first(at.doc_id)
                    .into_iter()
                    .for_each(|key| _ = scores.entry(key).or_insert(score));
            }
            tantivy::Result::Ok(scores)
        };
        let [title, whole, passage] = self.fields;
        let mut scores = best(&[(title, TITLE_SHARE), (whole, 1.0)], entries as u64, limit)?;
        let passages = best(
            &[(passage, 1.0)],
            searcher.num_docs().saturating_sub(entries as u64),
            limit.saturating_mul(PASSAGES_PER_ENTRY),
        )?;
        passages.into_iter().for_each(|(key, score)| *scores.entry(key).or_default() += score);
        Ok(scores.into_iter().collect())
    }
}
