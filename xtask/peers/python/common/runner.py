"""Runs a client's checks, printing one line for each."""

import argparse
import asyncio
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def arguments() -> tuple[str, str]:
    """The agent's URL and the binding to use."""
    parser = argparse.ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("binding", nargs="?", default="JSONRPC")
    args = parser.parse_args()
    return args.url, args.binding


def same(actual: object, expected: object) -> None:
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


async def run(checks: Iterable[Callable[[T], Awaitable[None]]], client: T) -> None:
    """Runs every check, then exits with an error if any failed."""
    failed = False
    for check in checks:
        name = check.__name__.replace("_", " ")
        try:
            await asyncio.wait_for(check(client), timeout=15)
        except Exception as error:
            failed = True
            print(f"FAILED {name}: {error!r}", flush=True)
            traceback.print_exc()
        else:
            print(f"ok     {name}", flush=True)
    if failed:
        sys.exit(1)
