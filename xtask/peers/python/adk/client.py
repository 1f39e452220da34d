"""Checks an agent through ADK's RemoteA2aAgent, which needs no model."""

import asyncio

from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.events import Event
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, FunctionResponse, Part

from common.behaviour import CHUNK, QUESTION
from common.runner import arguments, run, same


class Conversation:
    """One ADK session with the remote agent."""

    def __init__(self, url: str) -> None:
        agent = RemoteA2aAgent("remote", f"{url.rstrip('/')}/.well-known/agent-card.json")
        self.runner = InMemoryRunner(agent)
        self.runner.auto_create_session = True

    async def say(self, *parts: Part) -> list[Event]:
        """The events of the turn."""
        said = Content(role="user", parts=list(parts))
        turn = self.runner.run_async(user_id="user", session_id="session", new_message=said)
        events = [event async for event in turn]
        same([event.error_message for event in events if event.error_message], [])
        return events


def parts(events: list[Event]) -> list[Part]:
    """What the agent said, without the progress reports that ADK marks as thoughts."""
    contents = [event.content for event in events if event.content]
    return [part for content in contents for part in content.parts or [] if not part.thought]


def text(events: list[Event]) -> str:
    return "".join(part.text or "" for part in parts(events))


def task_id(events: list[Event]) -> str:
    return str((events[-1].custom_metadata or {})["a2a:task_id"])


async def a_direct_message_comes_back(url: str) -> None:
    same(text(await Conversation(url).say(Part(text="msg:hi"))), "msg:hi")


async def a_task_completes(url: str) -> None:
    same(text(await Conversation(url).say(Part(text="hello"))), "hello")


async def chunks_arrive_whole(url: str) -> None:
    same(text(await Conversation(url).say(Part(text="stream:5"))), CHUNK * 5)


async def a_file_comes_back(url: str) -> None:
    file = Part.from_bytes(data=bytes(range(256)), mime_type="application/octet-stream")
    _, echoed = parts(await Conversation(url).say(Part(text="parts"), file))
    assert echoed.inline_data
    same(echoed.inline_data.data, bytes(range(256)))


async def a_question_is_answered_in_the_same_task(url: str) -> None:
    conversation = Conversation(url)
    asked = await conversation.say(Part(text="ask"))
    # ADK presents a question as a function call, and takes the answer as its response.
    (call,) = asked[-1].get_function_calls()
    same(call.args, {"input_required": QUESTION})
    answer = FunctionResponse(id=call.id, name=call.name, response={"result": "blue"})
    done = await conversation.say(Part(function_response=answer))
    same((task_id(done), text(done)), (task_id(asked), "blue"))


CHECKS = [
    a_direct_message_comes_back,
    a_task_completes,
    chunks_arrive_whole,
    a_file_comes_back,
    a_question_is_answered_in_the_same_task,
]

asyncio.run(run(CHECKS, arguments()[0]))
