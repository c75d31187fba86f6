import { hook } from "./hook.js";

/** @typedef {{story?: Promise<string | undefined>, source: string, parent?: string, reply?: string, window?: number, isHeld?: boolean}} Session */
/** @typedef {{id?: string, sessionID?: string, messageID?: string, type: string, text?: string, synthetic?: boolean, time?: {end?: number}}} Part */
/** @typedef {{session: {promptAsync(request: object): Promise<unknown>}, tui: {showToast(request: object): Promise<unknown>}}} Client */

/** @param {{client: Client, directory: string}} opencode */
export const Automap = async ({ client, directory }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @type {Set<string>} */
  const shown = new Set();

  /** @param {string} id */
  const sessionOf = (id) => {
    const session = sessions.get(id) ?? { source: "startup" };
    sessions.set(id, session);
    return session;
  };

  /**
   * @param {string} event
   * @param {string} id
   * @param {Record<string, unknown>} fields
   */
  const send = async (event, id, fields) => {
    const { parent, window } = sessionOf(id);
    const about = { session_id: parent ?? id, agent_id: parent && id, cwd: directory, context_window_size: window };
    const answer = await hook(event, { ...about, is_scripted: process.argv.includes("run"), ...fields });
    if (answer.notice && !shown.has(answer.notice)) {
      shown.add(answer.notice);
      client.tui.showToast({ body: { message: answer.notice, variant: "info" } }).catch(() => {});
    }
    return answer;
  };

  /** @param {string} id */
  const storyOf = (id) => {
    const session = sessionOf(id);
    return (session.story ??= send("SessionStart", id, { source: session.source }).then((answer) => answer.context));
  };

  return {
    /** @type {(input: {sessionID?: string, model?: {limit?: {context?: number}}}, output: {system: string[]}) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID, model }, output) => {
      if (!sessionID) return;
      sessionOf(sessionID).window = model?.limit?.context;
      const story = await storyOf(sessionID);
      if (story) output.system.push(story);
    },

    /** @type {(input: {sessionID: string}, output: {parts: Part[]}) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const [first] = typed;
      if (!first) return;
      sessionOf(sessionID).isHeld = false;
      await storyOf(sessionID);
      const { context } = await send("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
      if (context) parts.push({ id: `${first.id}a`, sessionID, messageID: first.messageID, type: "text", text: context, synthetic: true });
    },

    /** @type {(input: {sessionID: string, tool: string}, output: {args: unknown}) => Promise<void>} */
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      const { refusal } = await send("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (refusal) throw new Error(refusal);
    },

    /** @type {(input: {sessionID: string, tool: string, args: unknown}, output?: {output?: string, metadata?: {exit?: number}}) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, tool, args }, output) => {
      const { context } = await send("PostToolUse", sessionID, { tool_name: tool, tool_input: args, has_failed: Boolean(output?.metadata?.exit) });
      if (context && output) output.output = `${output.output ?? ""}\n\n${context}`;
    },

    /** @type {(input: {event: {type: string, properties: {sessionID?: string, info?: {id: string, parentID?: string}, part?: Part}}}) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const { info, part } = properties;
      const id = properties.sessionID ?? part?.sessionID ?? info?.id;
      if (!id) return;
      const session = sessionOf(id);
      if (type === "session.created") session.parent = info?.parentID;
      if (type === "session.compacted") Object.assign(session, { source: "compact", story: undefined });
      if (type === "session.error") session.isHeld = true;
      if (part?.type === "text" && part.time?.end) session.reply = part.text;
      if (type !== "session.idle" || session.parent) return;
      const { hold } = await send("Stop", id, { last_assistant_message: session.reply, stop_hook_active: session.isHeld });
      if (!hold) return;
      session.isHeld = true;
      await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: hold, synthetic: true }] } }).catch(() => {});
    },
  };
};
