"""What the checks need from an SDK's client. All values are in the JSON shapes of protocol 1.0."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import Any
from uuid import uuid4

Json = dict[str, Any]


class Peer(ABC):
    """A client. Older ones lack `subscribe` and `list`, and get no checks of them."""

    version: str

    @abstractmethod
    async def send(self, message: Json, *, wait: bool = True) -> Json: ...

    @abstractmethod
    def stream(self, message: Json) -> AsyncIterator[Json]: ...

    @abstractmethod
    async def get(self, task_id: str, history_length: int | None = None) -> Json: ...

    @abstractmethod
    async def cancel(self, task_id: str) -> Json: ...

    def subscribe(self, task_id: str) -> AsyncIterator[Json]:
        raise NotImplementedError

    async def list(self, query: Json) -> Json:
        raise NotImplementedError

    @abstractmethod
    def is_refusal(self, error: Exception, code: int) -> bool:
        """Whether `error` is how this SDK reports the error that has this JSON-RPC code."""


def message(text: str, *more_parts: Json, **fields: str) -> Json:
    parts = [{"text": text}, *more_parts]
    return {"messageId": str(uuid4()), "role": "ROLE_USER", "parts": parts, **fields}
