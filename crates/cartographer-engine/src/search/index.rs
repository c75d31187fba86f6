//! The BM25 index. Each entry's key is a hash of its content, so the index itself says what it lacks.

use std::path::Path;

use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, BoostQuery, Occur, Query, TermQuery};
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};

use tantivy::{Index, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, Term};

use super::stems::analyzer;

pub(super) type Keys = rustc_hash::FxHashSet<u64>;

const TOKENIZER: &str = "stems";
const KEY: &str = "key";
/// Each field with the weight of a match in it.
const FIELDS: [(&str, f32); 3] = [("title", 0.6), ("signals", 0.35), ("body", 1.0)];
const WRITER_BYTES: usize = 20 << 20;
/// The writer queues text without limit, so it is drained after this much.
const QUEUED_BYTES: usize = 8 << 20;

/// One entry's text, in the order of the fields.
pub(super) type Texts = [String; 3];

pub(super) struct TextIndex {
    index: Index,
    key: Field,
    fields: [Field; 3],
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
        crate::panics::contained(|| Self::open(folder).ok().filter(is_sound)?.keys().ok())?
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
            let mut document = TantivyDocument::default();
            document.add_u64(self.key, key);
            self.fields.iter().zip(texts).for_each(|(field, text)| document.add_text(*field, text));
            writer.add_document(document)?;
        }
        writer.commit()?;
        writer.wait_merging_threads()
    }

    /// Keys with their scores, best first. The query is built from terms, so it has no syntax.
    pub(super) fn search(&self, stems: &[String], limit: usize) -> tantivy::Result<Vec<(u64, f32)>> {
        let clause = |stem: &str, field: Field, weight: f32| {
            let term = TermQuery::new(Term::from_field_text(field, stem), IndexRecordOption::WithFreqs);
            (Occur::Should, Box::new(BoostQuery::new(Box::new(term), weight)) as Box<dyn Query>)
        };
        let clauses = stems.iter().flat_map(|stem| {
            self.fields.iter().zip(FIELDS).map(move |(field, (_, weight))| clause(stem, *field, weight))
        });
        let searcher = self.searcher()?;
        let columns = searcher
            .segment_readers()
            .iter()
            .map(|segment| segment.fast_fields().u64(KEY))
            .collect::<tantivy::Result<Vec<_>>>()?;
        let best = searcher
            .search(&BooleanQuery::new(clauses.collect()), &TopDocs::with_limit(limit).order_by_score())?;
        Ok(best
            .into_iter()
            .filter_map(|(score, at)| Some((columns[at.segment_ord as usize].first(at.doc_id)?, score)))
            .collect())
    }
}
