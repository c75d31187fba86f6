//! The agents' tools over MCP. None of them gives a verdict, and each call lets go of the catalog.

mod tools;

use cartographer_core::base::kind::Kind;
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::catalog::Use;
use cartographer_core::features::reader::{Answer, Finding, Wanted};
use cartographer_core::features::rotations::Rotation;
use cartographer_core::views::briefing::{Answers, DEFAULT_BUDGET};
use cartographer_engine::{Checker, Client, Home, NewCard, Once, Options, Query, Routine};
use clap::Args;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::cycle::wanted_move;
use super::rotations::SHOWN_ROTATIONS;
use crate::commands::{Group, Run, once};
use crate::ui::connect::Context;
use crate::ui::output::Exit;

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
enum Call {
    Propose(Finding),
    Sift {
        answer: Option<Value>,
    },
    Map {},
    Story {
        crew: String,
        budget: Option<usize>,
        since: Option<String>,
    },
    Lace {
        crew: String,
    },
    AnswerLace {
        crew: String,
        answers: Option<std::collections::BTreeMap<String, String>>,
        synthesis: Option<String>,
    },
    Search {
        query: String,
        limit: Option<usize>,
    },
    ReadMemory {
        id: String,
    },
    MarkUseful {
        id: String,
    },
    Check {
        text: Option<String>,
        paths: Option<Vec<String>>,
    },
    Sheet {
        crew: String,
    },
    ProposeCard {
        text: String,
        kind: Option<Kind>,
        title: Option<String>,
        crew: Option<String>,
    },
    Identity {
        crew: String,
    },
    Rotations {
        crew: Option<String>,
    },
    Once {
        key: String,
    },
    Cycle {
        name: String,
        crew: String,
        done: Option<String>,
        note: Option<String>,
    },
    MemoryAudit {},
}

fn answer(client: &mut Client, call: Call) -> Result<String> {
    Ok(match call {
        Call::Propose(finding) => {
            // A client starts its servers in the agent's own folder.
            let here = cartographer_engine::Projects::new(client.home()).around(".".as_ref());
            let card = client.propose(finding, here, client.home().station.clone())?;
            format!("Card {} is {}. Only the operator promotes.", card.id.short(), card.status)
        }
        Call::Sift { .. } if !client.home().settings.reader.mcp => {
            return Err(Error::new(
                "the operator has not allowed agents to read their prompts",
                "they can, with `mcp = true` under `[reader]`",
            ));
        }
        Call::Sift { answer } => {
            let text = answer.map(|answer| answer.as_str().map_or_else(|| answer.to_string(), str::to_owned));
            let receipt = text.map(|text| client.take_answer(Answer::find_in(&text)?)).transpose()?;
            let mut batch = json!(client.next_batch(Wanted::default())?);
            batch["receipt"] = json!(receipt);
            batch.to_string()
        }
        Call::Map {} => client.map()?.for_agents().markdown()?,
        Call::Story { crew, budget, since } => {
            // A client starts its servers in the agent's own folder.
            let folder =
                std::env::current_dir().ok().filter(|folder| !folder.starts_with(&client.home().bridge));
            client
                .story(
                    crew,
                    folder.map(|folder| folder.to_string_lossy().into_owned()),
                    budget.unwrap_or(DEFAULT_BUDGET),
                    since,
                )?
                .text
        }
        Call::Lace { crew } => json!(Routine::open(client)?.lace(crew, Answers::default())?).to_string(),
        Call::AnswerLace { crew, answers, synthesis } => {
            let given =
                Answers { answers: answers.into_iter().flatten().collect(), synthesis, confirms: false };
            json!(Routine::open(client)?.lace(crew, given)?).to_string()
        }
        Call::Search { query: words, limit } => {
            let query = Query { words, limit: limit.unwrap_or(8), is_for_agent: true, ..Query::default() };
            json!(client.search(query)?).to_string()
        }
        Call::ReadMemory { id } => client.fact(id, Some(Use::Opened))?.1,
        Call::MarkUseful { id } => {
            format!("Marked useful: {}", client.fact(id, Some(Use::Useful))?.0.kept.fact.title)
        }
        Call::Check { text, paths } => {
            let bridge = &client.home().bridge;
            let inside = |path: &String| {
                bridge.join(path).canonicalize().ok().filter(|real| real.starts_with(bridge)).ok_or_else(
                    || Error::new(format!("{path} is not a file of the bridge"), "pass other text as `text`"),
                )
            };
            let checker = Checker::new(client.home())?;
            let paths = paths.iter().flatten().map(inside).collect::<Result<Vec<_>>>()?;
            let mut slips =
                if text.is_none() || !paths.is_empty() { checker.files(&paths)? } else { Vec::new() };
            slips.extend(text.iter().flat_map(|text| checker.draft(text)));
            json!(slips).to_string()
        }
        Call::Sheet { crew } => client.sheet(crew)?.1,
        Call::Identity { crew } => client.identity(crew)?.text(),
        Call::Rotations { crew } => {
            let mut rotations = client.rotations(crew)?.scored;
            rotations.iter_mut().for_each(Rotation::hide_transcript_text);
            json!(rotations[rotations.len().saturating_sub(SHOWN_ROTATIONS)..]).to_string()
        }
        Call::Once { key } => once::answer(&key, &Once::open(client.home())?.look(&key)?).to_string(),
        Call::Cycle { name, crew, done, note } => {
            json!(Routine::open(client)?.cycle(name, crew, wanted_move(done, note))?).to_string()
        }
        Call::MemoryAudit {} => json!(client.audit()?).to_string(),
        Call::ProposeCard { text, kind, title, crew } => {
            let card = NewCard { text, kind, title, crew, is_proposal: true };
            let card = client.add(card, client.home().station.clone())?;
            format!("Card {} is {}. Only the operator promotes.", card.id.short(), card.status)
        }
    })
}

struct Server(Options);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("automap", env!("CARGO_PKG_VERSION")))
            .with_instructions("The fleet's memory. `story` is the briefing for the start of a session, and `sheet` the draft for its end.")
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = tools::call(&request.name, request.arguments.unwrap_or_default())
            .ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
        let options = self.0.clone();
        let work = move || {
            let call = serde_json::from_value(call).explain("bad arguments", "see the tool's schema")?;
            let mut client = Client::new(Home::find(&options)?, |_| {});
            let text = answer(&mut client, call);
            client.release();
            text
        };
        let result = tokio::task::spawn_blocking(work)
            .await
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        let refusal = |error: Error| {
            CallToolResult::error(vec![ContentBlock::text(cartographer_core::base::text::clean(&format!(
                "{error}; {}",
                error.remedy
            )))])
        };
        Ok(result.map_or_else(refusal, |text| CallToolResult::success(vec![ContentBlock::text(text)])).into())
    }
}

pub(crate) fn serve(options: &Options) -> Result<Exit> {
    const REMEDY: &str = "start it from an MCP client: `claude mcp add automap -- automap mcp`";
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .explain("cannot start the runtime", REMEDY)?;
    runtime.block_on(async {
        let session = Server(options.clone())
            .serve(rmcp::transport::stdio())
            .await
            .explain("no MCP session began", REMEDY)?;
        session.waiting().await.explain("the MCP session failed", REMEDY).map(|_| Exit::Success)
    })
}

/// Serve the agents' tools over MCP, on standard input and output
#[derive(Args)]
pub(crate) struct McpArgs;

impl Run for McpArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        serve(&context.options)
    }
}
