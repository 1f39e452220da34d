// Converts between the shapes of 0.3 and those of 1.0, which the checks use.

/** @import { Json } from "../common/peer.js" */

/** A file's fields: the name in 1.0, and the name in 0.3. */
const FILE_FIELDS = [
  ["raw", "bytes"],
  ["url", "uri"],
  ["filename", "name"],
  ["mediaType", "mimeType"],
];

/** @type {Record<string, string>} */
const EVENTS = { "status-update": "statusUpdate", "artifact-update": "artifactUpdate" };

/** @type {(value: Json, names: string[][]) => Json} */
const renamed = (value, names) =>
  Object.fromEntries(
    names.filter(([from]) => from in value).map(([from, to]) => [to, value[from]]),
  );

/** @param {Json} part */
function oldPart(part) {
  if ("raw" in part || "url" in part) return { kind: "file", file: renamed(part, FILE_FIELDS) };
  return { kind: "text" in part ? "text" : "data", ...part };
}

/** @param {Json} part */
function newPart(part) {
  if (part.kind !== "file") return { [part.kind]: part[part.kind] };
  return renamed(
    part.file,
    FILE_FIELDS.map(([now, before]) => [before, now]),
  );
}

/** @type {(usersMessage: Json) => Json} */
export const oldMessage = (message) => ({
  ...message,
  kind: "message",
  role: "user",
  parts: message.parts.map(oldPart),
});

/**
 * A task, a message or an update.
 * @param {Json} old
 * @returns {Json}
 */
export function upgrade(old) {
  const value = { ...old };
  if (old.role) value.role = `ROLE_${old.role.toUpperCase()}`;
  if (old.state) value.state = `TASK_STATE_${old.state.toUpperCase().replace("-", "_")}`;
  if (old.parts) value.parts = old.parts.map(newPart);
  for (const field of ["status", "message", "artifact"]) value[field] &&= upgrade(old[field]);
  for (const field of ["history", "artifacts"]) value[field] &&= old[field].map(upgrade);
  return value;
}

/**
 * The same, under the key that names its kind.
 * @param {Json} old
 */
export function event(old) {
  return { [EVENTS[old.kind] ?? old.kind]: upgrade(old) };
}
