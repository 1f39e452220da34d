"""One credential for whichever scheme a card names, in a2a-sdk 0.3 and 1.x."""

from a2a.client import CredentialService


class Fixed(CredentialService):
    def __init__(self, credential: str) -> None:
        self.credential = credential

    async def get_credentials(self, security_scheme_name: str, context: object) -> str:
        return self.credential
