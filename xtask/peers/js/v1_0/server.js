// Serves the behaviour table with @a2a-js/sdk 1.x.
// Given a PEM in A2A_SIGNING_KEY, it adds the JSON in A2A_CARD_FIELDS to its card and signs that.

import { createPrivateKey, randomUUID } from "node:crypto";
import * as a2a from "a2a-1.0";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "a2a-1.0/server";
import { UserBuilder, agentCardHandler, jsonRpcHandler } from "a2a-1.0/server/express";
import { cancelTask, isDirect, runTurn } from "../common/behaviour.js";
import { cardFields, serve, url } from "../common/serving.js";

/** @import { AgentExecutor } from "a2a-1.0/server" */
/** @import { State } from "../common/behaviour.js" */

/** @type {AgentExecutor["execute"]} */
async function execute({ userMessage, taskId, contextId, task }, bus) {
  /** @param {string} text */
  const say = (text) => ({
    messageId: randomUUID(),
    contextId,
    role: "ROLE_AGENT",
    parts: [{ text }],
  });
  /** @type {(state: State, text?: string) => object} */
  const status = (state, text) => ({
    state: `TASK_STATE_${state.toUpperCase().replace("-", "_")}`,
    message: text ? { ...say(text), taskId } : undefined,
    timestamp: new Date().toISOString(),
  });

  const text =
    userMessage.parts.find((part) => part.content?.$case === "text")?.content?.value ?? "";
  if (isDirect(text)) return bus.publish(AgentEvent.message(a2a.Message.fromJSON(say(text))));

  const fresh = a2a.Task.fromJSON({ id: taskId, contextId, status: status("submitted") });
  bus.publish(AgentEvent.task(task ?? { ...fresh, history: [userMessage] }));
  await runTurn(taskId, text, (step) => {
    if (step.kind === "status") {
      const update = { taskId, contextId, status: status(step.state, step.text) };
      return bus.publish(AgentEvent.statusUpdate(a2a.TaskStatusUpdateEvent.fromJSON(update)));
    }
    const parts =
      step.kind === "echo" ? userMessage.parts.map(a2a.Part.toJSON) : [{ text: step.text }];
    const update = { ...step, taskId, contextId, artifact: { artifactId: step.kind, parts } };
    bus.publish(AgentEvent.artifactUpdate(a2a.TaskArtifactUpdateEvent.fromJSON(update)));
  });
}

const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
const { A2A_SIGNING_KEY: pem, A2A_CARD_FIELDS: more = "{}" } = process.env;
let card = a2a.AgentCard.fromJSON({ ...cardFields, supportedInterfaces, ...JSON.parse(more) });
if (pem) {
  const header = { alg: "ES256", kid: "peer", typ: "JOSE" };
  card = await a2a.generateAgentCardSignature(createPrivateKey(pem), header)(card);
}
const handler = new DefaultRequestHandler(card, new InMemoryTaskStore(), { execute, cancelTask });
serve(
  agentCardHandler({ agentCardProvider: handler }),
  jsonRpcHandler({ requestHandler: handler, userBuilder: UserBuilder.noAuthentication }),
);
