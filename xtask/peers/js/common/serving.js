// A server's command line, its card's common fields, and its loopback listener.

import { createServer } from "node:http";
import { parseArgs } from "node:util";
import express from "express";

const HOST = "127.0.0.1";
const { port } = parseArgs({ options: { port: { type: "string" } } }).values;
if (!port) throw new Error("usage: server.js --port N");

export const url = `http://${HOST}:${port}/`;

/** Only the fields that name a card's endpoints differ between versions. */
export const cardFields = {
  name: "JavaScript peer",
  description: "Follows the testbed's behaviour table.",
  version: "1.0.0",
  capabilities: { streaming: true },
  defaultInputModes: ["*/*"],
  defaultOutputModes: ["*/*"],
  skills: [{ id: "echo", name: "Echo", description: "Echoes.", tags: ["test"] }],
};

/** @param {import("node:http").RequestListener} handler */
export function listen(handler) {
  createServer(handler).listen(Number(port), HOST);
}

/**
 * @param {express.RequestHandler} card
 * @param {express.RequestHandler} jsonRpc
 */
export function serve(card, jsonRpc) {
  listen(express().use("/.well-known/agent-card.json", card).use(jsonRpc));
}
