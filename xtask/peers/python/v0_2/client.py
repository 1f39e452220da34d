"""Checks an agent with the client of a2a-sdk 0.2."""

import asyncio
from collections.abc import AsyncIterator

import httpx
from a2a import types
from a2a.client import A2AClient

from common.checks import checks_for
from common.peer import Json
from common.runner import arguments, run
from legacy.responses import RpcPeer, result
from legacy.shapes import event, old_message, upgrade


def send_params(message: Json, *, wait: bool = True) -> types.MessageSendParams:
    configuration = {"acceptedOutputModes": [], "blocking": wait}
    fields = {"message": old_message(message), "configuration": configuration}
    return types.MessageSendParams.model_validate(fields)


class Sdk(RpcPeer):
    version = "0.2"

    def __init__(self, client: A2AClient) -> None:
        self.client = client

    async def send(self, message: Json, *, wait: bool = True) -> Json:
        request = types.SendMessageRequest(id=1, params=send_params(message, wait=wait))
        return event(result((await self.client.send_message(request)).root))

    async def stream(self, message: Json) -> AsyncIterator[Json]:
        request = types.SendStreamingMessageRequest(id=1, params=send_params(message))
        async for response in self.client.send_message_streaming(request):
            yield event(result(response.root))

    async def get(self, task_id: str, history_length: int | None = None) -> Json:
        query = types.TaskQueryParams(id=task_id, history_length=history_length)
        response = await self.client.get_task(types.GetTaskRequest(id=1, params=query))
        return upgrade(result(response.root))

    async def cancel(self, task_id: str) -> Json:
        request = types.CancelTaskRequest(id=1, params=types.TaskIdParams(id=task_id))
        return upgrade(result((await self.client.cancel_task(request)).root))


async def main() -> None:
    url, _ = arguments()
    async with httpx.AsyncClient() as http:
        peer = Sdk(await A2AClient.get_client_from_agent_card_url(http, url))
        await run(checks_for(peer), peer)


asyncio.run(main())
