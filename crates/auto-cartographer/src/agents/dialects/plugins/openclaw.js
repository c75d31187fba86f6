import { hook } from "./hook.js";

/** @typedef {{sessionId?: string, sessionKey?: string, workspaceDir?: string, modelId?: string, trigger?: string}} Context */
/** @typedef {{prompt?: string, toolName?: string, params?: unknown, error?: string, result?: {details?: {exitCode?: number}}, lastAssistantMessage?: string, stopHookActive?: boolean}} Event */
/** @typedef {{folder?: string, story?: string, source?: string, waiting: string[]}} Session */

/** In these, somebody other than the operator may have written the prompt. */
const NOT_THE_OPERATORS = /(^|:)(group|channel|cron|hook|subagent)(:|$)/;

export default {
  id: "automap",

  /** @param {{on(name: string, handler: (event: Event, context: Context) => unknown): void}} api */
  register(api) {
    /** @type {Map<string, Session>} */
    const sessions = new Map();

    /** @param {Context} context */
    const sessionOf = ({ sessionId, sessionKey, workspaceDir }) => {
      const id = sessionId ?? sessionKey ?? "";
      const session = sessions.get(id) ?? { source: "startup", waiting: [] };
      // Only a prompt's event names the folder.
      session.folder = workspaceDir ?? session.folder;
      sessions.set(id, session);
      return session;
    };

    /**
     * @param {string} event
     * @param {Context} context
     * @param {Record<string, unknown>} fields
     */
    const send = (event, context, fields) => {
      const isScripted = NOT_THE_OPERATORS.test(context.sessionKey ?? "") || (context.trigger ?? "user") !== "user";
      const about = { session_id: context.sessionId ?? context.sessionKey, cwd: sessionOf(context).folder, model: context.modelId };
      return hook(event, { ...about, is_scripted: isScripted, ...fields });
    };

    api.on("before_prompt_build", async ({ prompt }, context) => {
      const session = sessionOf(context);
      if (session.source) session.story = (await send("SessionStart", context, { source: session.source })).context;
      session.source = undefined;
      const answer = await send("UserPromptSubmit", context, { prompt: prompt?.replace(/^\[[^\]\n]*\] /, "") });
      const prependContext = [...session.waiting.splice(0), answer.context].filter(Boolean).join("\n");
      return { appendSystemContext: session.story, prependContext: prependContext || undefined };
    });

    api.on("before_tool_call", async ({ toolName, params }, context) => {
      const answer = await send("PreToolUse", context, { tool_name: toolName, tool_input: params });
      // Nothing can be added to a tool's result, so a warning waits for the next prompt.
      if (answer.context) sessionOf(context).waiting.push(answer.context);
      return answer.refusal ? { block: true, blockReason: answer.refusal } : undefined;
    });

    api.on("after_tool_call", async ({ toolName, params, error, result }, context) => {
      if (error || result?.details?.exitCode) await send("PostToolUse", context, { tool_name: toolName, tool_input: params, has_failed: true });
    });

    api.on("after_compaction", (_, context) => {
      sessionOf(context).source = "compact";
    });

    api.on("before_agent_finalize", async ({ lastAssistantMessage, stopHookActive }, context) => {
      const { hold } = await send("Stop", context, { last_assistant_message: lastAssistantMessage, stop_hook_active: stopHookActive });
      return hold ? { action: "revise", reason: hold } : undefined;
    });
  },
};
