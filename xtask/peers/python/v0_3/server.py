"""Serves the behaviour table with a2a-sdk 0.3, over JSON-RPC and REST."""

import asyncio

import httpx
from a2a.server.apps import A2ARESTFastAPIApplication, A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
)
from a2a.types import AgentCard

from common.serving import HOST, card, port_argument, serve
from legacy.executor import Executor

port = port_argument()
url = f"http://{HOST}:{port}/"
interfaces = [{"url": url, "transport": binding} for binding in ("JSONRPC", "HTTP+JSON")]
capabilities = {"streaming": True, "pushNotifications": True}
fields = card(url=url, additionalInterfaces=interfaces, capabilities=capabilities)
agent_card = AgentCard.model_validate(fields)
webhooks = InMemoryPushNotificationConfigStore()
sender = BasePushNotificationSender(httpx.AsyncClient(), webhooks)
handler = DefaultRequestHandler(
    Executor(), InMemoryTaskStore(), push_config_store=webhooks, push_sender=sender
)
app = A2AStarletteApplication(agent_card, handler).build()
app.mount("/", A2ARESTFastAPIApplication(agent_card, handler).build())
asyncio.run(serve(app, port))
