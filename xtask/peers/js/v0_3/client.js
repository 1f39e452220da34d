// Checks an agent with the client of @a2a-js/sdk 0.3.

import { ClientFactory, TaskNotCancelableError, TaskNotFoundError } from "a2a-0.3/client";
import { map } from "../common/peer.js";
import { run, url } from "../common/runner.js";
import { event, oldMessage, upgrade } from "./shapes.js";

/** @import { Json } from "../common/peer.js" */

/** 0.3 names no code for a message to a finished task. These are the ones in use. */
const FINISHED = [-32004, -32600, -32602];

const client = await new ClientFactory().createFromUrl(url);

await run({
  version: "0.3",
  send: (message, { wait } = { wait: true }) =>
    client
      .sendMessage({ message: oldMessage(message), configuration: { blocking: wait } })
      .then(event),
  stream: (message) => map(client.sendMessageStream({ message: oldMessage(message) }), event),
  get: (id, historyLength) => client.getTask({ id, historyLength }).then(upgrade),
  cancel: (id) => client.cancelTask({ id }).then(upgrade),
  subscribe: (id) => map(client.resubscribeTask({ id }), event),
  errors: {
    notFound: (error) => error instanceof TaskNotFoundError,
    notCancelable: (error) => error instanceof TaskNotCancelableError,
    finished: (/** @type {Json} */ error) => FINISHED.includes(error.errorResponse?.error.code),
  },
});
