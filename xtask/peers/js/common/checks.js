// What every client checks of an agent that follows the testbed's behaviour table.

import { deepStrictEqual as same, ok, rejects } from "node:assert";
import { randomUUID } from "node:crypto";
import { CHUNK, QUESTION } from "./behaviour.js";
import { message } from "./peer.js";

/** @import { Json, Peer } from "./peer.js" */

const TEXT = "héllo\nwörld ✓";

/** @type {(taskOrUpdate: Json) => string} */
const state = ({ status }) => status.state.replace("TASK_STATE_", "");

/** @type {(...messagesOrArtifacts: Json[]) => string} */
const text = (...holders) =>
  holders
    .flatMap(({ parts }) => parts)
    .map((part) => part.text)
    .join("");

/** @type {(history: Json[]) => string[][]} */
const transcript = (history) => history.map((said) => [said.role, text(said)]);

/** @type {(events: Json[], kind: string) => Json[]} */
const only = (events, kind) => events.flatMap((event) => event[kind] ?? []);

/** @type {(tasks: Json[]) => string[]} */
const ids = (tasks) => tasks.map((task) => task.id).sort();

/** @type {(words: string, task: Json) => Json} */
const followUp = (words, task) => message(words, { taskId: task.id, contextId: task.contextId });

/** @param {AsyncIterable<Json>} stream */
async function collect(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

/**
 * The checks that this client can make, by name.
 * @param {Peer} peer
 * @returns {Record<string, () => Promise<void>>}
 */
export function checks(peer) {
  const { list } = peer;
  /** @type {Peer["send"]} */
  const taskFor = async (sent, options) => (await peer.send(sent, options)).task;

  return {
    async "a direct message comes back"() {
      const reply = await peer.send(message(`msg:${TEXT}`));
      same(transcript([reply.message]), [["ROLE_AGENT", `msg:${TEXT}`]]);
    },

    async "a streamed direct message is the only event"() {
      const events = await collect(peer.stream(message("msg:hi")));
      same(
        events.map((event) => text(event.message)),
        ["msg:hi"],
      );
    },

    async "a task completes"() {
      const task = await taskFor(message(TEXT));
      same([state(task), task.artifacts.length, text(...task.artifacts)], ["COMPLETED", 1, TEXT]);
    },

    async "a stream is ordered and whole"() {
      const events = await collect(peer.stream(message("stream:20")));
      const kinds = ["task", "statusUpdate", ...Array(20).fill("artifactUpdate"), "statusUpdate"];
      same(events.flatMap(Object.keys), kinds);
      const statuses = only(events, "statusUpdate");
      same(statuses.map(state), ["WORKING", "COMPLETED"]);
      if (peer.version !== "1.0")
        same(
          statuses.map((update) => update.final),
          [false, true],
        );
      const chunks = only(events, "artifactUpdate");
      same(
        chunks.map((chunk) => text(chunk.artifact)),
        Array(20).fill(CHUNK),
      );
      same(
        chunks.map((chunk) => Boolean(chunk.append)),
        [false, ...Array(19).fill(true)],
      );
      same(new Set(chunks.map((chunk) => chunk.artifact.artifactId)).size, 1);
      same(text(...(await peer.get(events[0].task.id)).artifacts), CHUNK.repeat(20));
    },

    async "a question is answered in the same task"() {
      const asked = await taskFor(message("ask"));
      same([state(asked), text(asked.status.message)], ["INPUT_REQUIRED", QUESTION]);
      const done = await taskFor(followUp("blue", asked));
      same([done.id, state(done), text(...done.artifacts)], [asked.id, "COMPLETED", "blue"]);
      const history = [
        ["ROLE_USER", "ask"],
        ["ROLE_AGENT", QUESTION],
        ["ROLE_USER", "blue"],
      ];
      same(transcript((await peer.get(asked.id, 10)).history), history);
      same(transcript((await peer.get(asked.id, 1)).history), history.slice(-1));
    },

    async "file and data parts come back"() {
      const raw = Buffer.from([...Array(256).keys()]).toString("base64");
      const parts = [
        { text: "parts" },
        { raw, filename: "all.bin", mediaType: "application/octet-stream" },
        { url: "http://127.0.0.1/cat.png", filename: "cat.png", mediaType: "image/png" },
        { data: { count: 42, tags: ["a", true], nested: { ratio: 0.5 } } },
      ];
      const task = await taskFor(message("", { parts }));
      same(only(task.artifacts, "parts"), parts);
    },

    async "get returns the task"() {
      const sent = await taskFor(message(TEXT));
      const got = await peer.get(sent.id);
      for (const field of ["id", "contextId", "status", "artifacts"]) same(got[field], sent[field]);
    },

    ...(list && {
      async "list pages through a context"() {
        await taskFor(message("in another context"));
        const tasks = [await taskFor(message("first"))];
        const { contextId } = tasks[0];
        for (const words of ["second", "third"]) {
          tasks.push(await taskFor(message(words, { contextId })));
        }
        const one = await list({ contextId, pageSize: 2 });
        const two = await list({ contextId, pageSize: 2, pageToken: one.nextPageToken });
        same([one.tasks.length, one.totalSize, two.nextPageToken ?? ""], [2, 3, ""]);
        same(ids([...one.tasks, ...two.tasks]), ids(tasks));
      },
    }),

    async "cancel stops a task"() {
      const task = await taskFor(message("hold"), { wait: false });
      same(state(await peer.cancel(task.id)), "CANCELED");
      same(state(await peer.get(task.id)), "CANCELED");
    },

    async "cancel ends a stream"() {
      const states = [];
      for await (const { statusUpdate } of peer.stream(message("hold"))) {
        if (!statusUpdate) continue;
        states.push(state(statusUpdate));
        if (states.length === 1) same(state(await peer.cancel(statusUpdate.taskId)), "CANCELED");
      }
      same(states, ["WORKING", "CANCELED"]);
    },

    async "subscribe follows a running task"() {
      const task = await taskFor(message("pace:8:250:4"), { wait: false });
      const events = await collect(peer.subscribe(task.id));
      same(state(events.at(-1).statusUpdate), "COMPLETED");
      const streamed = only(events, "artifactUpdate").map((chunk) => chunk.artifact);
      ok(streamed.length > 0, "no chunk arrived");
      // Only 1.0 promises to open with the task, which holds the chunks that came before.
      if (peer.version === "1.0" || events[0].task) {
        same(text(...(events[0].task.artifacts ?? []), ...streamed), "x".repeat(32));
      }
    },

    async "a crash fails the task"() {
      same(state(await taskFor(message("panic"))), "FAILED");
    },

    async "an unknown task is not found"() {
      await rejects(peer.get(randomUUID()), peer.errors.notFound);
      await rejects(peer.cancel(randomUUID()), peer.errors.notFound);
    },

    async "a finished task cannot be canceled"() {
      const task = await taskFor(message("done"));
      await rejects(peer.cancel(task.id), peer.errors.notCancelable);
    },

    async "a finished task takes no message"() {
      const task = await taskFor(message("done"));
      await rejects(peer.send(followUp("more", task)), peer.errors.finished);
    },
  };
}
