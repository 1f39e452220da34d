// An OpenID provider that gives the client `editor` JWTs for the resource that it names.

import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";
import { listen, url } from "../common/serving.js";

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(new URL(url).origin, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  clients: [
    {
      client_id: "editor",
      client_secret: "s3cret: +/%",
      grant_types: ["client_credentials"],
      redirect_uris: [],
      response_types: [],
    },
  ],
  ttl: { ClientCredentials: 600 },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    resourceIndicators: {
      getResourceServerInfo: () => ({ scope: "read write", accessTokenFormat: "jwt" }),
    },
  },
});
listen(provider.callback());
