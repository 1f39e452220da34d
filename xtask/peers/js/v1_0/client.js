// Checks an agent with the client of @a2a-js/sdk 1.x.

import * as a2a from "a2a-1.0";
import { ClientFactory } from "a2a-1.0/client";
import * as errors from "a2a-1.0/errors";
import { map } from "../common/peer.js";
import { run, url } from "../common/runner.js";

const client = await new ClientFactory().createFromUrl(url);

await run({
  version: "1.0",
  async send(message, { wait } = { wait: true }) {
    const fields = { message, configuration: { returnImmediately: !wait } };
    const reply = await client.sendMessage(a2a.SendMessageRequest.fromJSON(fields));
    return "messageId" in reply
      ? { message: a2a.Message.toJSON(reply) }
      : { task: a2a.Task.toJSON(reply) };
  },
  stream(message) {
    const events = client.sendMessageStream(a2a.SendMessageRequest.fromJSON({ message }));
    return map(events, a2a.StreamResponse.toJSON);
  },
  get: (id, historyLength) =>
    client.getTask({ tenant: "", id, historyLength }).then(a2a.Task.toJSON),
  cancel: (id) => client.cancelTask(a2a.CancelTaskRequest.fromJSON({ id })).then(a2a.Task.toJSON),
  subscribe: (id) => map(client.resubscribeTask({ tenant: "", id }), a2a.StreamResponse.toJSON),
  list: (query) =>
    client.listTasks(a2a.ListTasksRequest.fromJSON(query)).then(a2a.ListTasksResponse.toJSON),
  errors: {
    notFound: (error) => error instanceof errors.TaskNotFoundError,
    notCancelable: (error) => error instanceof errors.TaskNotCancelableError,
    finished: (error) => error instanceof errors.UnsupportedOperationError,
  },
});
