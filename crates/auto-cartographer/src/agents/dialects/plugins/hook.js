// Written by `automap setup`, and taken out by `automap setup --undo`. It only passes events to `automap hook`.
import { execFile } from "node:child_process";

const COMMAND = ["automap", "hook"];
const LIMIT_MS = 5000;

/** @typedef {{context?: string, refusal?: string, hold?: string, notice?: string}} Answer */

/**
 * Never rejects, since the client would take that for a refusal.
 * @param {string} event
 * @param {Record<string, unknown>} fields
 * @returns {Promise<Answer>}
 */
export async function hook(event, fields) {
  try {
    const [program = "", ...words] = COMMAND;
    /** @type {string} */
    const output = await new Promise((resolve, reject) => {
      const child = execFile(program, words, { timeout: LIMIT_MS }, (error, text) => (error ? reject(error) : resolve(text)));
      child.stdin?.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, ...fields }));
    });
    const { hookSpecificOutput: specific, reason, systemMessage } = JSON.parse(output || "{}");
    return { context: specific?.additionalContext, refusal: specific?.permissionDecisionReason, hold: reason, notice: systemMessage };
  } catch {
    return { notice: "automap: its hook failed, so the agent goes on without your guards. Fix: run `automap doctor`" };
  }
}
