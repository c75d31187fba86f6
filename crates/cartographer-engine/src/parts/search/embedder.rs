//! Sentence embeddings from a BERT model, on the CPU.

use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use candle_transformers::models::bert::{BertModel, Config};
use cartographer_core::base::{Explain, Result};
use tokenizers::{Tokenizer, TruncationParams};

/// What the model was trained on. Its own tokenizer file cuts, and pads, at 128.
const MAX_TOKENS: usize = 256;
const REMEDY: &str = "check the network, or point `[search] model` at a folder that holds the model";

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) struct Embedder {
    model: BertModel,
    tokenizer: Tokenizer,
}

fn locate(model: &str, file: &str, may_download: bool) -> Result<PathBuf, Failure> {
    if Path::new(model).is_dir() {
        return Ok(Path::new(model).join(file));
    }
    let (owner, name) = model
        .split_once('/')
        .filter(|(owner, _)| !owner.is_empty() && !owner.starts_with(['.', '~']))
        .ok_or("it is neither a folder nor a model's name")?;
    let repository = hf_hub::HFClientSync::new()?.model(owner, name);
    match repository.download_file().filename(file).local_files_only(true).send() {
        Err(_) if may_download => Ok(repository.download_file().filename(file).send()?),
        cached => Ok(cached?),
    }
}

impl Embedder {
    pub(super) fn load(model: &str, may_download: bool) -> Result<Self> {
        let load = || -> Result<Self, Failure> {
            let file = |name| locate(model, name, may_download);
            let config: Config = serde_json::from_slice(&std::fs::read(file("config.json")?)?)?;
            let mut tokenizer = Tokenizer::from_file(file("tokenizer.json")?)?;
            tokenizer.with_padding(None).with_truncation(Some(TruncationParams {
                max_length: MAX_TOKENS,
                ..TruncationParams::default()
            }))?;
            let weights = candle_nn::VarBuilder::from_buffered_safetensors(
                std::fs::read(file("model.safetensors")?)?,
                DType::F32,
                &Device::Cpu,
            )?;
            Ok(Self { model: BertModel::load(weights, &config)?, tokenizer })
        };
        load().explain(format!("cannot load the model {model}"), REMEDY)
    }

    /// The mean of the token vectors, at unit length.
    pub(super) fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let embed = || -> Result<Vec<f32>, Failure> {
            let tokens =
                Tensor::new(self.tokenizer.encode(text, true)?.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
            let mean = self.model.forward(&tokens, &tokens.zeros_like()?, None)?.mean(1)?.squeeze(0)?;
            Ok(mean.broadcast_div(&mean.sqr()?.sum_all()?.sqrt()?)?.to_vec1()?)
        };
        embed().explain("cannot embed a passage", REMEDY)
    }
}
