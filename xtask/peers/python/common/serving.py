"""A server's command line, its card's common fields, and its loopback listener."""

import argparse
from typing import Any

import uvicorn
from starlette.applications import Starlette

HOST = "127.0.0.1"


def port_argument() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, required=True)
    return int(parser.parse_args().port)


def card(**fields: object) -> dict[str, Any]:
    """The card as JSON. `fields` name its endpoints, and whatever else differs."""
    return {
        "name": "Python peer",
        "description": "Follows the testbed's behaviour table.",
        "version": "1.0.0",
        "capabilities": {"streaming": True},
        "defaultInputModes": ["*/*"],
        "defaultOutputModes": ["*/*"],
        "skills": [{"id": "echo", "name": "Echo", "description": "Echoes.", "tags": ["test"]}],
        **fields,
    }


async def serve(app: Starlette, port: int) -> None:
    await uvicorn.Server(uvicorn.Config(app, host=HOST, port=port, log_level="warning")).serve()
