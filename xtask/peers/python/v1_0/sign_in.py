"""Signs in and asks for timestamps with the client of a2a-sdk 1.x."""

import asyncio

from a2a.client import AuthInterceptor, ClientCallContext
from a2a.client.service_parameters import ServiceParametersFactory, with_a2a_extensions

from common.credentials import Fixed
from common.sign_in import check
from v1_0.client import Sdk, connect


async def signed_in(url: str, binding: str, credential: str, extensions: list[str]) -> Sdk:
    auth = AuthInterceptor(Fixed(credential))
    parameters = ServiceParametersFactory.create([with_a2a_extensions(extensions)])
    return Sdk(
        await connect(url, binding, auth, streaming=False),
        await connect(url, binding, auth, streaming=True),
        ClientCallContext(service_parameters=parameters),
    )


asyncio.run(check(signed_in, "JSONRPC", "HTTP+JSON", "GRPC"))
