"""Unwraps JSON-RPC responses, for the clients that return errors rather than raise them."""

from pydantic import BaseModel

from common.peer import Peer


class RpcError(Exception):
    """The error in a response. Its arguments are the code and the message."""


def result(response: BaseModel) -> BaseModel:
    fields = dict(response)
    if error := fields.get("error"):
        raise RpcError(error.code, error.message)
    value: BaseModel = fields["result"]
    return value


class RpcPeer(Peer):
    def is_refusal(self, error: Exception, code: int) -> bool:
        return isinstance(error, RpcError) and error.args[0] == code
