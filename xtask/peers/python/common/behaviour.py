"""The testbed's behaviour table, as steps that each server publishes through its own SDK."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal

CHUNK = "0123456789abcdef" * 2
QUESTION = "What next?"


@dataclass
class Status:
    """A change of state, with what the agent says about it."""

    state: Literal["working", "input-required", "completed"]
    text: str | None = None


@dataclass
class Chunk:
    """A piece of the one streamed artifact."""

    text: str
    append: bool
    last: bool


class Echo:
    """One artifact that holds every part of the caller's message."""


def is_direct(text: str) -> bool:
    """Whether the answer is a message with the same text, rather than a task."""
    return text.startswith("msg:")


async def steps(text: str) -> AsyncIterator[Status | Chunk | Echo]:
    """One turn of a task, chosen by the first text part of the message."""
    if text == "ask":
        yield Status("input-required", QUESTION)
        return
    yield Status("working")
    match text.split(":"):
        case ["stream", count]:
            async for chunk in _chunks(int(count), 0, CHUNK):
                yield chunk
        case ["pace", count, millis, size]:
            async for chunk in _chunks(int(count), int(millis), "x" * int(size)):
                yield chunk
        case ["hold"]:
            await asyncio.sleep(600)
        case ["panic"]:
            raise RuntimeError("boom")
        case _:
            yield Echo()
    yield Status("completed")


async def _chunks(count: int, millis: int, text: str) -> AsyncIterator[Chunk]:
    for index in range(count):
        await asyncio.sleep(millis / 1000)
        yield Chunk(text, append=index > 0, last=index == count - 1)
