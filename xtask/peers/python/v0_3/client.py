"""Checks an agent with the client of a2a-sdk 0.3."""

import asyncio
from collections.abc import AsyncIterator, Sequence

import httpx
from a2a.client import (
    A2ACardResolver,
    Client,
    ClientCallInterceptor,
    ClientConfig,
    ClientEvent,
    ClientFactory,
)
from a2a.client.errors import A2AClientHTTPError, A2AClientJSONRPCError
from a2a.types import AgentCard, Message, TaskIdParams, TaskQueryParams

from common import checks
from common.peer import Json, Peer
from common.runner import arguments, run
from legacy.shapes import event, old_message, upgrade

# Over REST this client reports only the status, and 0.3 does not fix one for each error.
HTTP_STATUSES = {
    checks.TASK_NOT_FOUND: [404],
    checks.TASK_NOT_CANCELABLE: [400, 409],
    checks.UNSUPPORTED_OPERATION: [400, 501],
    checks.INVALID_PARAMS: [400, 422],
}


def received(item: ClientEvent | Message) -> Json:
    """The event that arrived, without the client's own running copy of the task."""
    return event(item if isinstance(item, Message) else item[1] or item[0])


class Sdk(Peer):
    version = "0.3"

    def __init__(
        self,
        http: httpx.AsyncClient,
        card: AgentCard,
        binding: str,
        interceptors: Sequence[ClientCallInterceptor] = (),
        extensions: Sequence[str] = (),
    ) -> None:
        def client(*, streaming: bool = False, polling: bool = False) -> Client:
            config = ClientConfig(streaming, polling, http, supported_transports=[binding])
            return ClientFactory(config).create(card, None, [*interceptors], [*extensions])

        self.binding = binding
        self.unary = client()
        self.polling = client(polling=True)
        self.streaming = client(streaming=True)

    async def send(self, message: Json, *, wait: bool = True) -> Json:
        client = self.unary if wait else self.polling
        replies = client.send_message(Message.model_validate(old_message(message)))
        (reply,) = [received(reply) async for reply in replies]
        return reply

    async def stream(self, message: Json) -> AsyncIterator[Json]:
        async for item in self.streaming.send_message(Message.model_validate(old_message(message))):
            yield received(item)

    async def get(self, task_id: str, history_length: int | None = None) -> Json:
        query = TaskQueryParams(id=task_id, history_length=history_length)
        return upgrade(await self.unary.get_task(query))

    async def cancel(self, task_id: str) -> Json:
        return upgrade(await self.unary.cancel_task(TaskIdParams(id=task_id)))

    async def subscribe(self, task_id: str) -> AsyncIterator[Json]:
        async for item in self.streaming.resubscribe(TaskIdParams(id=task_id)):
            yield received(item)

    def is_refusal(self, error: Exception, code: int) -> bool:
        if self.binding == "JSONRPC":
            return isinstance(error, A2AClientJSONRPCError) and error.error.code == code
        statuses = HTTP_STATUSES.get(code, [])
        return isinstance(error, A2AClientHTTPError) and error.status_code in statuses


async def main() -> None:
    url, binding = arguments()
    async with httpx.AsyncClient() as http:
        peer = Sdk(http, await A2ACardResolver(http, url).get_agent_card(), binding)
        await run(checks.checks_for(peer), peer)


if __name__ == "__main__":
    asyncio.run(main())
