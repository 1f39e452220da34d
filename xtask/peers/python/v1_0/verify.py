"""Verifies an agent's card with a2a-sdk 1.x. The arguments are its URL and its key set."""

import asyncio
import sys

import httpx
from a2a.client import A2ACardResolver
from a2a.utils.signing import InvalidSignaturesError, create_signature_verifier
from jwt import PyJWKSet


async def main(url: str, jwks: str) -> None:
    keys = PyJWKSet.from_json(jwks)
    verify = create_signature_verifier(lambda kid, _: keys[kid or ""], ["ES256"])
    async with httpx.AsyncClient() as http:
        card = await A2ACardResolver(http, url).get_agent_card(signature_verifier=verify)
    card.name = "Another"
    try:
        verify(card)
    except InvalidSignaturesError:
        return
    sys.exit("a changed card was verified")


asyncio.run(main(*sys.argv[1:]))
