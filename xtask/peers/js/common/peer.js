// What the checks need from an SDK's client. All values are in the JSON shapes of protocol 1.0.

import { randomUUID } from "node:crypto";

/**
 * @typedef {any} Json
 *
 * @typedef {object} Peer
 * @property {"0.3" | "1.0"} version
 * @property {(message: Json, options?: {wait: boolean}) => Promise<Json>} send
 * @property {(message: Json) => AsyncIterable<Json>} stream
 * @property {(id: string, historyLength?: number) => Promise<Json>} get
 * @property {(id: string) => Promise<Json>} cancel
 * @property {(id: string) => AsyncIterable<Json>} subscribe
 * @property {(query: Json) => Promise<Json>} [list]
 * @property {Record<Refusal, (error: unknown) => boolean>} errors Recognizes the SDK's errors.
 *
 * @typedef {"notFound" | "notCancelable" | "finished"} Refusal
 */

/**
 * @param {string} text
 * @param {Json} [fields]
 * @returns {Json}
 */
export function message(text, fields) {
  return { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }], ...fields };
}

/**
 * @template T
 * @param {AsyncIterable<T>} events
 * @param {(event: T) => Json} convert
 */
export async function* map(events, convert) {
  for await (const event of events) yield convert(event);
}
