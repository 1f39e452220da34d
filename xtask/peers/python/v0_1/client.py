"""Checks an agent with agent2agent-client."""

import asyncio
from collections.abc import AsyncIterator
from uuid import uuid4

from common_client.client import A2ACardResolver, A2AClient
from common_client.types import JSONRPCRequest, JSONRPCResponse

from common.checks import checks_for
from common.peer import Json
from common.runner import arguments, run
from legacy.responses import RpcPeer, result
from legacy.shapes import old_message, upgrade


class Client(A2AClient):
    # The package's get and cancel leave out `timeout`, for which it has no default.
    async def _send_request(self, request: JSONRPCRequest, timeout: int = 30) -> Json:  # noqa: ASYNC109
        return await super()._send_request(request, timeout)


def send_params(message: Json) -> Json:
    """In 0.1 the client chooses the ids."""
    return {
        "id": message.get("taskId", str(uuid4())),
        "sessionId": message.get("contextId", str(uuid4())),
        "message": old_message(message, tag="type"),
    }


def task(response: JSONRPCResponse) -> Json:
    fields = upgrade(result(response))
    return {**fields, "contextId": fields["sessionId"]}


class Sdk(RpcPeer):
    version = "0.1"

    def __init__(self, client: Client) -> None:
        self.client = client

    async def send(self, message: Json, *, wait: bool = True) -> Json:
        assert wait, "a send always waits in 0.1"
        return {"task": task(await self.client.send_task(send_params(message)))}

    async def stream(self, message: Json) -> AsyncIterator[Json]:
        async for response in self.client.send_task_streaming(send_params(message)):
            update = upgrade(result(response))
            if artifact := update.get("artifact"):
                artifact["artifactId"] = artifact["index"]
                yield {"artifactUpdate": {**update, "append": artifact.get("append")}}
            else:
                yield {"statusUpdate": {**update, "taskId": update["id"]}}

    async def get(self, task_id: str, history_length: int | None = None) -> Json:
        return task(await self.client.get_task({"id": task_id, "historyLength": history_length}))

    async def cancel(self, task_id: str) -> Json:
        return task(await self.client.cancel_task({"id": task_id}))


url, _ = arguments()
peer = Sdk(Client(A2ACardResolver(url).get_agent_card()))
asyncio.run(run(checks_for(peer), peer))
