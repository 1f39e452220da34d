"""Serves the behaviour table with agent2agent-server, which leaves a task's life to its user."""

import asyncio
from collections.abc import AsyncIterable

from common_server import types
from common_server.server import A2AServer, InMemoryTaskManager

from common.behaviour import Chunk, Echo, Status, is_direct, steps
from common.serving import HOST, card, port_argument, serve

Stream = AsyncIterable[types.SendTaskStreamingResponse] | types.JSONRPCResponse


class Manager(InMemoryTaskManager):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.turns: dict[str, asyncio.Task[None]] = {}

    async def on_send_task(self, request: types.SendTaskRequest) -> types.SendTaskResponse:
        params = request.params
        if self.is_finished(params.id):
            return types.SendTaskResponse(id=request.id, error=types.UnsupportedOperationError())
        await asyncio.wait([await self.start(params)])
        task = self.append_task_history(self.tasks[params.id], params.historyLength)
        return types.SendTaskResponse(id=request.id, result=task)

    async def on_send_task_subscribe(self, request: types.SendTaskStreamingRequest) -> Stream:
        stream = await self.follow(request.id, request.params.id)
        if not self.is_finished(request.params.id):
            await self.start(request.params)
        return stream

    async def on_resubscribe_to_task(self, request: types.TaskResubscriptionRequest) -> Stream:  # type: ignore[override]
        if request.params.id not in self.tasks:
            return types.JSONRPCResponse(id=request.id, error=types.TaskNotFoundError())
        return await self.follow(request.id, request.params.id)

    async def on_cancel_task(self, request: types.CancelTaskRequest) -> types.CancelTaskResponse:
        task_id = request.params.id
        if task_id not in self.tasks or self.is_finished(task_id):
            return await super().on_cancel_task(request)
        self.turns[task_id].cancel()
        await self.set_status(task_id, "canceled")
        task = self.append_task_history(self.tasks[task_id], None)
        return types.CancelTaskResponse(id=request.id, result=task)

    def is_finished(self, task_id: str) -> bool:
        task = self.tasks.get(task_id)
        return task is not None and task.status.state in ("completed", "canceled", "failed")

    async def follow(self, request_id: int | str | None, task_id: str) -> Stream:
        if self.is_finished(task_id):
            return types.JSONRPCResponse(id=request_id, error=types.UnsupportedOperationError())
        queue = await self.setup_sse_consumer(task_id)
        return self.dequeue_events_for_sse(request_id, task_id, queue)

    async def start(self, params: types.TaskSendParams) -> asyncio.Task[None]:
        await self.upsert_task(params)
        self.turns[params.id] = asyncio.create_task(self.turn(params.id, params.message.parts))
        return self.turns[params.id]

    async def turn(self, task_id: str, parts: list[types.Part]) -> None:
        text = next((part.text for part in parts if part.type == "text"), "")
        if is_direct(text):
            # 0.1 has no direct messages.
            await self.set_status(task_id, "completed", text)
            return
        try:
            async for step in steps(text):
                match step:
                    case Status(state, words):
                        await self.set_status(task_id, state, words)
                    case Chunk(piece, append, last):
                        chunk = types.Artifact(
                            parts=[types.TextPart(text=piece)], append=append, lastChunk=last
                        )
                        await self.add_artifact(task_id, chunk)
                    case Echo():
                        await self.add_artifact(task_id, types.Artifact(parts=parts))
        except RuntimeError as error:
            await self.set_status(task_id, "failed", str(error))

    async def set_status(self, task_id: str, state: str, words: str | None = None) -> None:
        said = types.Message(role="agent", parts=[types.TextPart(text=words)]) if words else None
        status = types.TaskStatus(state=types.TaskState(state), message=said)
        await self.update_store(task_id, status, [])
        event = types.TaskStatusUpdateEvent(id=task_id, status=status, final=state != "working")
        await self.enqueue_events_for_sse(task_id, event)

    async def add_artifact(self, task_id: str, artifact: types.Artifact) -> None:
        await self.update_store(task_id, self.tasks[task_id].status, [artifact])
        event = types.TaskArtifactUpdateEvent(id=task_id, artifact=artifact)
        await self.enqueue_events_for_sse(task_id, event)


port = port_argument()
agent_card = types.AgentCard.model_validate(card(url=f"http://{HOST}:{port}/"))
server = A2AServer(HOST, port, agent_card=agent_card, task_manager=Manager())
asyncio.run(serve(server.app, port))
