"""Serves the behaviour table with a2a-sdk 1.x.

Given a PEM in A2A_SIGNING_KEY, it adds the JSON in A2A_CARD_FIELDS to its card and signs that.
"""

import asyncio
import json
import os

import grpc
import httpx
from a2a.helpers import get_text_parts, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.types import AgentCard, Part, TaskState
from a2a.types.a2a_pb2_grpc import add_A2AServiceServicer_to_server
from a2a.utils.signing import ProtectedHeader, create_agent_card_signer
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette

from common.behaviour import Chunk, Echo, Status, is_direct, steps
from common.serving import HOST, card, port_argument, serve

STATES = {
    "working": TaskState.TASK_STATE_WORKING,
    "input-required": TaskState.TASK_STATE_INPUT_REQUIRED,
    "completed": TaskState.TASK_STATE_COMPLETED,
}


def updater(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    assert context.task_id and context.context_id
    return TaskUpdater(queue, context.task_id, context.context_id)


class Executor(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        text = next(iter(get_text_parts(context.message.parts)), "")
        if is_direct(text):
            await event_queue.enqueue_event(new_text_message(text, context_id=context.context_id))
            return
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = updater(context, event_queue)
        async for step in steps(text):
            match step:
                case Status(state, words):
                    said = task.new_agent_message([Part(text=words)]) if words else None
                    await task.update_status(STATES[state], said)
                case Chunk(piece, append, last):
                    parts = [Part(text=piece)]
                    await task.add_artifact(parts, "chunks", append=append, last_chunk=last)
                case Echo():
                    await task.add_artifact(list(context.message.parts))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await updater(context, event_queue).cancel()


async def main() -> None:
    port = port_argument()
    urls = {"JSONRPC": f"http://{HOST}:{port}/"}
    urls["HTTP+JSON"] = f"http://{HOST}:{port}"
    # grpcio cannot share uvicorn's port, so the card names a second one.
    grpc_server = grpc.aio.server()
    urls["GRPC"] = f"{HOST}:{grpc_server.add_insecure_port(f'{HOST}:0')}"
    interfaces = [
        {"url": url, "protocolBinding": binding, "protocolVersion": "1.0"}
        for binding, url in urls.items()
    ]
    capabilities = {"streaming": True, "pushNotifications": True}
    fields = card(supportedInterfaces=interfaces, capabilities=capabilities)
    agent_card = ParseDict(fields, AgentCard())
    if key := os.environ.get("A2A_SIGNING_KEY"):
        ParseDict(json.loads(os.environ["A2A_CARD_FIELDS"]), agent_card)
        header = ProtectedHeader(kid="peer", alg="ES256", jku=None, typ="JOSE")
        create_agent_card_signer(key, header)(agent_card)
    webhooks = InMemoryPushNotificationConfigStore()
    sender = BasePushNotificationSender(httpx.AsyncClient(), webhooks)
    handler = DefaultRequestHandler(
        Executor(), InMemoryTaskStore(), agent_card, push_config_store=webhooks, push_sender=sender
    )
    routes = [*create_agent_card_routes(agent_card), *create_jsonrpc_routes(handler, "/")]
    add_A2AServiceServicer_to_server(GrpcHandler(handler), grpc_server)  # type: ignore[no-untyped-call]
    await grpc_server.start()
    await serve(Starlette(routes=[*routes, *create_rest_routes(handler)]), port)


asyncio.run(main())
