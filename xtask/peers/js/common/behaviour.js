// The testbed's behaviour table, as steps that each server publishes through its own SDK.

import { setTimeout as sleep } from "node:timers/promises";

export const CHUNK = "0123456789abcdef".repeat(2);
export const QUESTION = "What next?";

/**
 * @typedef {"submitted" | "working" | "input-required" | "completed" | "canceled"} State
 * @typedef {{kind: "status", state: State, text?: string}} Status
 * @typedef {{kind: "chunk", text: string, append: boolean, lastChunk: boolean}} Chunk
 * @typedef {{kind: "echo"}} Echo One artifact that holds every part of the caller's message.
 * @typedef {Status | Chunk | Echo} Step
 */

/**
 * Whether the answer is a message with the same text, rather than a task.
 * @param {string} text
 */
export function isDirect(text) {
  return text.startsWith("msg:");
}

/**
 * One turn of a task, chosen by the first text part of the message.
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Step>}
 */
async function* steps(text, signal) {
  if (text === "ask") {
    yield { kind: "status", state: "input-required", text: QUESTION };
    return;
  }
  yield { kind: "status", state: "working" };
  const [name, ...rest] = text.split(":");
  const [count, millis, size] = rest.map(Number);
  if (name === "stream" && rest.length === 1) yield* chunks(count, 0, CHUNK, signal);
  else if (name === "pace" && rest.length === 3)
    yield* chunks(count, millis, "x".repeat(size), signal);
  else if (text === "hold") await sleep(600_000, null, { signal });
  else if (text === "panic") throw new Error("boom");
  else yield { kind: "echo" };
  yield { kind: "status", state: "completed" };
}

/**
 * @param {number} count
 * @param {number} millis
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Chunk>}
 */
async function* chunks(count, millis, text, signal) {
  for (let index = 0; index < count; index++) {
    if (millis) await sleep(millis, null, { signal });
    yield { kind: "chunk", text, append: index > 0, lastChunk: index === count - 1 };
  }
}

/** @type {Map<string, () => void>} */
const cancellers = new Map();

/**
 * Publishes one turn of a task, until its end or its cancellation.
 * @param {string} taskId
 * @param {string} text
 * @param {(step: Step) => void} publish
 */
export async function runTurn(taskId, text, publish) {
  const abort = new AbortController();
  cancellers.set(taskId, () => {
    publish({ kind: "status", state: "canceled" });
    abort.abort();
  });
  try {
    for await (const step of steps(text, abort.signal)) publish(step);
  } catch (error) {
    if (!abort.signal.aborted) throw error;
  }
}

/** @param {string} taskId */
export async function cancelTask(taskId) {
  cancellers.get(taskId)?.();
}
