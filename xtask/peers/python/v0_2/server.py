"""Serves the behaviour table with a2a-sdk 0.2."""

import asyncio

from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard

from common.serving import HOST, card, port_argument, serve
from legacy.executor import Executor

port = port_argument()
agent_card = AgentCard.model_validate(card(url=f"http://{HOST}:{port}/"))
handler = DefaultRequestHandler(Executor(), InMemoryTaskStore())
asyncio.run(serve(A2AStarletteApplication(agent_card, handler).build(), port))
