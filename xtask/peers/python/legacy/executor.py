"""The behaviour table as an executor of a2a-sdk 0.2 and 0.3."""

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import Part, TaskState, TextPart
from a2a.utils import get_text_parts, new_agent_text_message, new_task

from common.behaviour import Chunk, Echo, Status, is_direct, steps


def updater(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    assert context.task_id and context.context_id
    return TaskUpdater(queue, context.task_id, context.context_id)


class Executor(AgentExecutor):
    def __init__(self) -> None:
        self.running: dict[str | None, EventQueue] = {}

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        text = next(iter(get_text_parts(context.message.parts)), "")
        if is_direct(text):
            await event_queue.enqueue_event(new_agent_text_message(text, context.context_id))
            return
        if not context.current_task:
            await event_queue.enqueue_event(new_task(context.message))
        task = updater(context, event_queue)
        self.running[context.task_id] = event_queue
        async for step in steps(text):
            match step:
                case Status(state, words):
                    said = task.new_agent_message([Part(TextPart(text=words))]) if words else None
                    await task.update_status(TaskState(state), said, final=state != "working")
                case Chunk(piece, append, last):
                    parts = [Part(TextPart(text=piece))]
                    await task.add_artifact(parts, "chunks", append=append, last_chunk=last)
                case Echo():
                    await task.add_artifact(context.message.parts)
        del self.running[context.task_id]

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        # `event_queue` is a branch of the running turn's, which that turn's own stream never reads.
        await updater(context, self.running.pop(context.task_id, event_queue)).cancel()
