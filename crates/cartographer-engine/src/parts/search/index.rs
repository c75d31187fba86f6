//! The BM25 index. Each entry's key is a hash of its content, so the index itself says what it lacks.

use std::path::Path;

use rustc_hash::FxHashMap;
use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, BoostQuery, DisjunctionMaxQuery, Query, TermQuery};
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, Term};

use super::passages::passages;
use super::stems::{Sought, analyzer};

pub(super) type Keys = rustc_hash::FxHashSet<u64>;

const TOKENIZER: &str = "stems";
const KEY: &str = "key";
/// Each field with the weight of a match in it.
const FIELDS: [(&str, f32); 2] = [("title", 0.6), ("passage", 1.0)];
/// An entry scores its best passage, and this share of the next.
const SECOND_PASSAGE_SHARE: f32 = 0.5;
const PASSAGES_PER_ENTRY: usize = 4;
const WRITER_BYTES: usize = 20 << 20;
/// The writer queues text without limit, so it is drained after this much.
const QUEUED_BYTES: usize = 8 << 20;

/// One entry's title and body.
pub(super) type Texts = [String; 2];

pub(super) struct TextIndex {
    index: Index,
    key: Field,
    fields: [Field; 2],
}

impl TextIndex {
    pub(super) fn open(folder: &Path) -> tantivy::Result<Self> {
        let mut schema = Schema::builder();
        let key = schema.add_u64_field(KEY, INDEXED | FAST);
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(TOKENIZER)
            .set_index_option(IndexRecordOption::WithFreqs);
        let fields = FIELDS.map(|(name, _)| {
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
            let [title, body] = texts;
            for passage in passages(&body) {
                let mut document = TantivyDocument::default();
                document.add_u64(self.key, key);
                self.fields
                    .iter()
                    .zip([&title, &passage])
                    .for_each(|(field, text)| document.add_text(*field, text));
                writer.add_document(document)?;
            }
        }
        writer.commit()?;
        writer.wait_merging_threads()
    }

    /// Keys with their scores. The query is built from terms, so it has no syntax.
    pub(super) fn search(&self, terms: &[Sought], limit: usize) -> tantivy::Result<Vec<(u64, f32)>> {
        let clause = |sought: &Sought, field: Field, weight: f32| -> Box<dyn Query> {
            let spelling = |(stem, share): &(String, f32)| -> Box<dyn Query> {
                let term = TermQuery::new(Term::from_field_text(field, stem), IndexRecordOption::WithFreqs);
                Box::new(BoostQuery::new(Box::new(term), weight * share))
            };
            Box::new(DisjunctionMaxQuery::new(sought.0.iter().map(spelling).collect()))
        };
        let clauses = terms.iter().flat_map(|sought| {
            self.fields.iter().zip(FIELDS).map(move |(field, (_, weight))| clause(sought, *field, weight))
        });
        let searcher = self.searcher()?;
        let columns = searcher
            .segment_readers()
            .iter()
            .map(|segment| segment.fast_fields().u64(KEY))
            .collect::<tantivy::Result<Vec<_>>>()?;
        let depth = limit.saturating_mul(PASSAGES_PER_ENTRY).min(searcher.num_docs() as usize + 1);
        let best = searcher
            .search(&BooleanQuery::union(clauses.collect()), &TopDocs::with_limit(depth).order_by_score())?;
        let mut scores: FxHashMap<u64, (f32, Option<f32>)> = FxHashMap::default();
        for (score, at) in best {
            if let Some(key) = columns[at.segment_ord as usize].first(at.doc_id) {
                scores
                    .entry(key)
                    .and_modify(|(_, second)| *second = second.or(Some(score)))
                    .or_insert((score, None));
            }
        }
        // An entry of one passage is all about its subject, as a long one with two good passages is.
        Ok(scores
            .into_iter()
            .map(|(key, (best, second))| (key, best + SECOND_PASSAGE_SHARE * second.unwrap_or(best / 2.0)))
            .collect())
    }
}
