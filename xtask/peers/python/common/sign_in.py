"""What a client checks of an agent that demands a credential and offers timestamps."""

import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial

from common.checks import chunks, task_for, text
from common.peer import Json, Peer, message
from common.runner import run, same

TIMESTAMPS = "https://github.com/a2aproject/a2a-samples/extensions/timestamp/v1"
STAMP = f"{TIMESTAMPS.removeprefix('https://')}/timestamp"

# A client, given the credential for its own interceptor and the extensions to ask for.
Connect = Callable[[str, list[str]], Awaitable[Peer]]


async def check(
    connect: Callable[[str, str, str, list[str]], Awaitable[Peer]], *bindings: str
) -> None:
    """Runs the checks on each binding. The command line has the URL and the credential."""
    url, credential = sys.argv[1:]

    async def the_credential_gets_in(connect: Connect) -> None:
        task = await task_for(await connect(credential, []), message("hello"))
        same(text(*task["artifacts"]), "hello")
        same([STAMP in it.get("metadata", {}) for it in task["artifacts"]], [False])

    async def stamps_come_when_asked_for(connect: Connect) -> None:
        peer, start = await connect(credential, [TIMESTAMPS]), datetime.now(UTC)
        stamped: list[Json] = [
            (await peer.send(message("msg:hi")))["message"],
            (await task_for(peer, message("ask")))["status"]["message"],
            (await task_for(peer, message("hello")))["artifacts"][0],
            chunks([event async for event in peer.stream(message("stream:2"))])[0]["artifact"],
        ]
        stamps = [datetime.fromisoformat(it["metadata"][STAMP]) for it in stamped]
        times = [start, *stamps, datetime.now(UTC)]
        same(times, sorted(times))

    checks = [the_credential_gets_in, another_is_refused, stamps_come_when_asked_for]
    for binding in bindings:
        print(f"-- {binding}", flush=True)
        await run(checks, partial(connect, url, binding))


async def another_is_refused(connect: Connect) -> None:
    peer = await connect("wrong", [])
    try:
        await peer.send(message("hello"))
    except Exception as error:
        if "401" not in str(error) and "UNAUTHENTICATED" not in str(error):
            raise
    else:
        raise AssertionError("it got in")
