"""Signs in and asks for timestamps with the client of a2a-sdk 0.3."""

import asyncio

import httpx
from a2a.client import A2ACardResolver, AuthInterceptor

from common.credentials import Fixed
from common.sign_in import check
from v0_3.client import Sdk


async def main() -> None:
    async with httpx.AsyncClient() as http:

        async def connect(url: str, binding: str, credential: str, extensions: list[str]) -> Sdk:
            card = await A2ACardResolver(http, url).get_agent_card()
            auth = AuthInterceptor(Fixed(credential))
            # This SDK's REST transport never runs interceptors.
            if binding == "HTTP+JSON":
                _, options = await auth.intercept("", {}, {}, card, None)
                http.headers.update(options["headers"])
            return Sdk(http, card, binding, [auth], extensions)

        await check(connect, "JSONRPC", "HTTP+JSON")


asyncio.run(main())
