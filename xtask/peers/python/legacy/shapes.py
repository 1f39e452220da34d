"""Converts between the older SDKs' models and the 1.0 shapes that the checks use."""

from pydantic import BaseModel

from common.peer import Json

# A file's fields: the name in 1.0, and the name before.
_FILE_FIELDS = {"raw": "bytes", "url": "uri", "filename": "name", "mediaType": "mimeType"}
_EVENTS = {"status-update": "statusUpdate", "artifact-update": "artifactUpdate"}


def old_message(message: Json, tag: str = "kind") -> Json:
    """A user's message. `tag` is the field that names a part's kind."""
    return {**message, "role": "user", "parts": [_old_part(part, tag) for part in message["parts"]]}


def _old_part(part: Json, tag: str) -> Json:
    if file := {old: part[new] for new, old in _FILE_FIELDS.items() if new in part}:
        return {tag: "file", "file": file}
    return {tag: "text" if "text" in part else "data", **part}


def upgrade(model: BaseModel) -> Json:
    """A task, a message or an update."""
    return _upgrade(model.model_dump(mode="json", exclude_none=True))


def event(model: BaseModel) -> Json:
    """The same, under the key that names its kind."""
    value = upgrade(model)
    kind: str = value["kind"]
    return {_EVENTS.get(kind, kind): value}


def _upgrade(old: Json) -> Json:
    new = dict(old)
    for field, value in old.items():
        match field:
            case "role":
                new[field] = f"ROLE_{value.upper()}"
            case "state":
                new[field] = f"TASK_STATE_{value.upper().replace('-', '_')}"
            case "parts":
                new[field] = [_new_part(part) for part in value]
            case "status" | "message" | "artifact":
                new[field] = _upgrade(value)
            case "history" | "artifacts":
                new[field] = [_upgrade(item) for item in value]
    return new


def _new_part(part: Json) -> Json:
    if file := part.get("file"):
        return {new: file[old] for new, old in _FILE_FIELDS.items() if old in file}
    return {field: part[field] for field in ("text", "data") if field in part}
