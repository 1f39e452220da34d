// Serves the behaviour table with @a2a-js/sdk 0.3.

import { randomUUID } from "node:crypto";
import { DefaultRequestHandler, InMemoryTaskStore } from "a2a-0.3/server";
import { UserBuilder, agentCardHandler, jsonRpcHandler } from "a2a-0.3/server/express";
import { cancelTask, isDirect, runTurn } from "../common/behaviour.js";
import { cardFields, serve, url } from "../common/serving.js";

/** @import { Message, Part, TaskStatus } from "a2a-0.3" */
/** @import { AgentExecutor } from "a2a-0.3/server" */
/** @import { State } from "../common/behaviour.js" */

/** @type {(text: string) => Part[]} */
const textParts = (text) => [{ kind: "text", text }];

/** @type {AgentExecutor["execute"]} */
async function execute({ userMessage, taskId, contextId, task }, bus) {
  /** @type {(text: string) => Message} */
  const say = (text) => ({
    kind: "message",
    messageId: randomUUID(),
    contextId,
    role: "agent",
    parts: textParts(text),
  });
  /** @type {(state: State, text?: string) => TaskStatus} */
  const status = (state, text) => ({
    state,
    message: text ? { ...say(text), taskId } : undefined,
    timestamp: new Date().toISOString(),
  });

  const text = userMessage.parts.find((part) => part.kind === "text")?.text ?? "";
  if (isDirect(text)) return bus.publish(say(text));

  const history = [userMessage];
  if (!task)
    bus.publish({ kind: "task", id: taskId, contextId, status: status("submitted"), history });
  await runTurn(taskId, text, (step) => {
    if (step.kind === "status") {
      const update = { status: status(step.state, step.text), final: step.state !== "working" };
      return bus.publish({ kind: "status-update", taskId, contextId, ...update });
    }
    const parts = step.kind === "echo" ? userMessage.parts : textParts(step.text);
    const flags = step.kind === "chunk" && { append: step.append, lastChunk: step.lastChunk };
    const artifact = { artifactId: step.kind, parts };
    bus.publish({ kind: "artifact-update", taskId, contextId, artifact, ...flags });
  });
}

const card = { ...cardFields, url, protocolVersion: "0.3.0" };
const handler = new DefaultRequestHandler(card, new InMemoryTaskStore(), { execute, cancelTask });
serve(
  agentCardHandler({ agentCardProvider: handler }),
  jsonRpcHandler({ requestHandler: handler, userBuilder: UserBuilder.noAuthentication }),
);
