"""What every client checks of an agent that follows the testbed's behaviour table."""

import base64
from collections.abc import Awaitable, Callable
from uuid import uuid4

from common.behaviour import CHUNK, QUESTION
from common.peer import Json, Peer, message
from common.runner import same

Check = Callable[[Peer], Awaitable[None]]

INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
TASK_NOT_FOUND = -32001
TASK_NOT_CANCELABLE = -32002
UNSUPPORTED_OPERATION = -32004

TEXT = "héllo\nwörld ✓"


def state(task_or_update: Json) -> str:
    return str(task_or_update["status"]["state"]).removeprefix("TASK_STATE_")


def text(*holders: Json) -> str:
    """All the text of some messages or artifacts."""
    return "".join(part["text"] for holder in holders for part in holder["parts"])


def chunks(events: list[Json]) -> list[Json]:
    return [event["artifactUpdate"] for event in events if "artifactUpdate" in event]


async def task_for(peer: Peer, sent: Json, *, wait: bool = True) -> Json:
    task: Json = (await peer.send(sent, wait=wait))["task"]
    return task


async def refused(peer: Peer, call: Awaitable[Json], *codes: int) -> None:
    try:
        result = await call
    except Exception as error:
        if not any(peer.is_refusal(error, code) for code in codes):
            raise
    else:
        raise AssertionError(f"expected one of the errors {codes}, got {result}")


async def a_direct_message_comes_back(peer: Peer) -> None:
    reply = (await peer.send(message(f"msg:{TEXT}")))["message"]
    same((reply["role"], text(reply)), ("ROLE_AGENT", f"msg:{TEXT}"))


async def a_streamed_direct_message_is_the_only_event(peer: Peer) -> None:
    same([text(event["message"]) async for event in peer.stream(message("msg:hi"))], ["msg:hi"])


async def a_task_completes(peer: Peer) -> None:
    task = await task_for(peer, message(TEXT))
    same((state(task), [text(artifact) for artifact in task["artifacts"]]), ("COMPLETED", [TEXT]))


async def a_stream_is_ordered_and_whole(peer: Peer) -> None:
    events = [event async for event in peer.stream(message("stream:20"))]
    opening = [] if peer.version == "0.1" else ["task"]
    kinds = [*opening, "statusUpdate", *["artifactUpdate"] * 20, "statusUpdate"]
    same([kind for event in events for kind in event], kinds)
    working, done = (event["statusUpdate"] for event in events if "statusUpdate" in event)
    same((state(working), state(done)), ("WORKING", "COMPLETED"))
    if peer.version != "1.0":
        same((working["final"], done["final"]), (False, True))
    updates = chunks(events)
    same([text(update["artifact"]) for update in updates], [CHUNK] * 20)
    same([bool(update.get("append")) for update in updates], [False] + [True] * 19)
    same(len({update["artifact"]["artifactId"] for update in updates}), 1)
    same(text(*(await peer.get(done["taskId"]))["artifacts"]), CHUNK * 20)


async def a_question_is_answered_in_the_same_task(peer: Peer) -> None:
    asked = await task_for(peer, message("ask"))
    same((state(asked), text(asked["status"]["message"])), ("INPUT_REQUIRED", QUESTION))
    done = await task_for(peer, message("blue", taskId=asked["id"], contextId=asked["contextId"]))
    same((done["id"], state(done), text(*done["artifacts"])), (asked["id"], "COMPLETED", "blue"))
    history = (await peer.get(asked["id"], history_length=10))["history"]
    same(
        [(said["role"], text(said)) for said in history],
        [("ROLE_USER", "ask"), ("ROLE_AGENT", QUESTION), ("ROLE_USER", "blue")],
    )
    latest = (await peer.get(asked["id"], history_length=1))["history"]
    same([text(said) for said in latest], ["blue"])


async def file_and_data_parts_come_back(peer: Peer) -> None:
    raw = base64.b64encode(bytes(range(256))).decode()
    parts: list[Json] = [
        {"raw": raw, "filename": "all.bin", "mediaType": "application/octet-stream"},
        {"url": "http://127.0.0.1/cat.png", "filename": "cat.png", "mediaType": "image/png"},
        {"data": {"count": 42, "tags": ["a", True], "nested": {"ratio": 0.5}}},
    ]
    sent = message("parts", *parts)
    task = await task_for(peer, sent)
    same([artifact["parts"] for artifact in task["artifacts"]], [sent["parts"]])


async def get_returns_the_task(peer: Peer) -> None:
    sent = await task_for(peer, message(TEXT))
    got = await peer.get(sent["id"])
    for field in ("id", "contextId", "status", "artifacts"):
        same(got[field], sent[field])


async def list_pages_through_a_context(peer: Peer) -> None:
    await task_for(peer, message("in another context"))
    first = await task_for(peer, message("first"))
    context = first["contextId"]
    later = [await task_for(peer, message("later", contextId=context)) for _ in range(2)]
    query = {"contextId": context, "pageSize": 2}
    one = await peer.list(query)
    two = await peer.list({**query, "pageToken": one["nextPageToken"]})
    same((len(one["tasks"]), one["totalSize"], two.get("nextPageToken", "")), (2, 3, ""))
    listed = one["tasks"] + two["tasks"]
    same(sorted(task["id"] for task in listed), sorted(task["id"] for task in [first, *later]))


async def cancel_stops_a_task(peer: Peer) -> None:
    task = await task_for(peer, message("hold"), wait=False)
    same(state(await peer.cancel(task["id"])), "CANCELED")
    same(state(await peer.get(task["id"])), "CANCELED")


async def cancel_ends_a_stream(peer: Peer) -> None:
    states = []
    async for event in peer.stream(message("hold")):
        if update := event.get("statusUpdate"):
            states.append(state(update))
            if states == ["WORKING"]:
                same(state(await peer.cancel(update["taskId"])), "CANCELED")
    same(states, ["WORKING", "CANCELED"])


async def subscribe_follows_a_running_task(peer: Peer) -> None:
    task = await task_for(peer, message("pace:8:250:4"), wait=False)
    events = [event async for event in peer.subscribe(task["id"])]
    same(state(events[-1]["statusUpdate"]), "COMPLETED")
    streamed = [update["artifact"] for update in chunks(events)]
    assert streamed, "no chunk arrived"
    # Only 1.0 promises to open with the task, which holds the chunks that came before.
    if peer.version == "1.0" or "task" in events[0]:
        same(text(*events[0]["task"].get("artifacts", []), *streamed), "x" * 32)


async def a_crash_fails_the_task(peer: Peer) -> None:
    same(state(await task_for(peer, message("panic"))), "FAILED")


async def an_unknown_task_is_not_found(peer: Peer) -> None:
    await refused(peer, peer.get(str(uuid4())), TASK_NOT_FOUND)
    await refused(peer, peer.cancel(str(uuid4())), TASK_NOT_FOUND)


async def a_finished_task_cannot_be_canceled(peer: Peer) -> None:
    task = await task_for(peer, message("done"))
    await refused(peer, peer.cancel(task["id"]), TASK_NOT_CANCELABLE)


async def a_finished_task_takes_no_message(peer: Peer) -> None:
    task = await task_for(peer, message("done"))
    more = message("more", taskId=task["id"], contextId=task["contextId"])
    # Before 1.0 the specification names no code for this.
    older = [] if peer.version == "1.0" else [INVALID_PARAMS, INVALID_REQUEST]
    await refused(peer, peer.send(more), UNSUPPORTED_OPERATION, *older)


# Each check, with the first version whose client can make it.
_CHECKS: list[tuple[str, Check]] = [
    ("0.2", a_direct_message_comes_back),
    ("0.2", a_streamed_direct_message_is_the_only_event),
    ("0.1", a_task_completes),
    ("0.1", a_stream_is_ordered_and_whole),
    ("0.1", a_question_is_answered_in_the_same_task),
    ("0.1", file_and_data_parts_come_back),
    ("0.1", get_returns_the_task),
    ("1.0", list_pages_through_a_context),
    ("0.2", cancel_stops_a_task),
    ("0.1", cancel_ends_a_stream),
    ("0.3", subscribe_follows_a_running_task),
    ("0.1", a_crash_fails_the_task),
    ("0.1", an_unknown_task_is_not_found),
    ("0.1", a_finished_task_cannot_be_canceled),
    ("0.1", a_finished_task_takes_no_message),
]


def checks_for(peer: Peer) -> list[Check]:
    return [check for since, check in _CHECKS if since <= peer.version]
