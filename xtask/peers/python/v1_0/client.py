"""Checks an agent with the client of a2a-sdk 1.x."""

import asyncio
from collections.abc import AsyncIterator

import grpc
from a2a import types
from a2a.client import Client, ClientCallContext, ClientCallInterceptor, ClientConfig, create_client
from a2a.utils.errors import JSON_RPC_ERROR_CODE_MAP
from google.protobuf.json_format import MessageToDict, ParseDict

from common.checks import checks_for
from common.peer import Json, Peer
from common.runner import arguments, run


class Sdk(Peer):
    version = "1.0"

    def __init__(
        self, unary: Client, streaming: Client, context: ClientCallContext | None = None
    ) -> None:
        self.unary = unary
        self.streaming = streaming
        self.context = context

    async def send(self, message: Json, *, wait: bool = True) -> Json:
        fields = {"message": message, "configuration": {"returnImmediately": not wait}}
        request = ParseDict(fields, types.SendMessageRequest())
        (reply,) = [reply async for reply in self.unary.send_message(request, context=self.context)]
        return MessageToDict(reply)

    async def stream(self, message: Json) -> AsyncIterator[Json]:
        request = ParseDict({"message": message}, types.SendMessageRequest())
        async for event in self.streaming.send_message(request, context=self.context):
            yield MessageToDict(event)

    async def get(self, task_id: str, history_length: int | None = None) -> Json:
        request = types.GetTaskRequest(id=task_id, history_length=history_length)
        return MessageToDict(await self.unary.get_task(request))

    async def cancel(self, task_id: str) -> Json:
        return MessageToDict(await self.unary.cancel_task(types.CancelTaskRequest(id=task_id)))

    async def subscribe(self, task_id: str) -> AsyncIterator[Json]:
        async for event in self.streaming.subscribe(types.SubscribeToTaskRequest(id=task_id)):
            yield MessageToDict(event)

    async def list(self, query: Json) -> Json:
        request = ParseDict(query, types.ListTasksRequest())
        return MessageToDict(await self.unary.list_tasks(request))

    def is_refusal(self, error: Exception, code: int) -> bool:
        codes = JSON_RPC_ERROR_CODE_MAP.items()
        return any(isinstance(error, kind) for kind, its_code in codes if its_code == code)


async def connect(
    url: str, binding: str, *interceptors: ClientCallInterceptor, streaming: bool
) -> Client:
    config = ClientConfig(streaming=streaming, supported_protocol_bindings=[binding])
    config.grpc_channel_factory = lambda to: grpc.aio.insecure_channel(
        to.split("://")[-1].strip("/")
    )
    return await create_client(url, config, [*interceptors])


async def main() -> None:
    url, binding = arguments()
    async with (
        await connect(url, binding, streaming=False) as unary,
        await connect(url, binding, streaming=True) as streaming,
    ):
        peer = Sdk(unary, streaming)
        await run(checks_for(peer), peer)


if __name__ == "__main__":
    asyncio.run(main())
