//! What the specification says a card holds, in 1.0 and before. A `!` marks a required field.

use self::Shape::*;

type Fields = &'static [(&'static str, Shape)];

pub(super) enum Shape {
    /// Not checked: free JSON, or another version's field in a card that serves both.
    Any,
    Text,
    Flag,
    Url,
    /// A URL, or `host:port` for gRPC.
    Endpoint,
    MediaType,
    Binding,
    Version,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// A list with at least one item.
    Filled(&'static Shape),
    Map(&'static Shape),
    /// An object with the fields of all these groups.
    Record(&'static [Fields]),
    /// An object with exactly one of these fields.
    Union(Fields),
    /// An object whose `type` says which fields it has.
    Tagged(&'static [(&'static str, Fields)]),
}

const TEXTS: Shape = List(&Text);
const MODES: Shape = List(&MediaType);
const DESCRIBED: (&str, Shape) = ("description", Text);

const FLOW: Shape = Record(&[&[
    ("authorizationUrl", Url),
    ("deviceAuthorizationUrl", Url),
    ("tokenUrl", Url),
    ("refreshUrl", Url),
    ("scopes!", Map(&Text)),
    ("pkceRequired", Flag),
]]);
const FLOWS: Fields = &[
    ("authorizationCode", FLOW),
    ("clientCredentials", FLOW),
    ("implicit", FLOW),
    ("password", FLOW),
    ("deviceCode", FLOW),
];
const PLACE: Shape = OneOf(&["header", "query", "cookie"]);
const HTTP: Fields = &[DESCRIBED, ("scheme!", Text), ("bearerFormat", Text)];
const OAUTH: Fields = &[DESCRIBED, ("flows!", Record(&[FLOWS])), ("oauth2MetadataUrl", Url)];
const OPEN_ID: Fields = &[DESCRIBED, ("openIdConnectUrl!", Url)];

const SCHEME: Shape = Union(&[
    ("apiKeySecurityScheme", Record(&[&[DESCRIBED, ("location!", PLACE), ("name!", Text)]])),
    ("httpAuthSecurityScheme", Record(&[HTTP])),
    ("oauth2SecurityScheme", Record(&[OAUTH])),
    ("openIdConnectSecurityScheme", Record(&[OPEN_ID])),
    ("mtlsSecurityScheme", Record(&[&[DESCRIBED]])),
]);
const OLDER_SCHEME: Shape = Tagged(&[
    ("apiKey", &[DESCRIBED, ("in!", PLACE), ("name!", Text)]),
    ("http", HTTP),
    ("oauth2", OAUTH),
    ("openIdConnect", OPEN_ID),
    ("mutualTLS", &[DESCRIBED]),
]);
const REQUIREMENTS: (&str, Shape) =
    ("securityRequirements", List(&Record(&[&[("schemes", Map(&Record(&[&[("list", TEXTS)]])))]])));
const SECURITY: (&str, Shape) = ("security", List(&Map(&TEXTS)));

const EXTENSION: Fields = &[("uri!", Text), DESCRIBED, ("required", Flag), ("params", Map(&Any))];
const CAPABILITIES: Fields = &[
    ("streaming", Flag),
    ("pushNotifications", Flag),
    ("stateTransitionHistory", Flag),
    ("extensions", List(&Record(&[EXTENSION]))),
];
const SKILL: Fields = &[
    ("id!", Text),
    ("name!", Text),
    ("examples", TEXTS),
    ("inputModes", MODES),
    ("outputModes", MODES),
];
const SIGNATURE: Fields = &[("protected!", Text), ("signature!", Text), ("header", Map(&Any))];
const EVERY_VERSION: Fields = &[("name!", Text), ("version!", Text), ("documentationUrl", Url)];
const SINCE_0_2: Fields = &[
    ("description!", Text),
    ("provider", Record(&[&[("organization!", Text), ("url!", Url)]])),
    ("iconUrl", Url),
    ("signatures", List(&Record(&[SIGNATURE]))),
];
const INTERFACE: Fields = &[
    ("url!", Endpoint),
    ("protocolBinding!", Binding),
    ("protocolVersion!", Version),
    ("tenant", Text),
];
const SKILL_1_0: Fields =
    &[("description!", Text), ("tags!", Filled(&Text)), REQUIREMENTS, SECURITY];

pub(super) const CARD_1_0: Shape = Record(&[
    EVERY_VERSION,
    SINCE_0_2,
    &[
        ("supportedInterfaces!", Filled(&Record(&[INTERFACE]))),
        ("capabilities!", Record(&[CAPABILITIES, &[("extendedAgentCard", Flag)]])),
        ("securitySchemes", Map(&SCHEME)),
        REQUIREMENTS,
        ("defaultInputModes!", Filled(&MediaType)),
        ("defaultOutputModes!", Filled(&MediaType)),
        ("skills!", Filled(&Record(&[SKILL, SKILL_1_0]))),
        ("url", Any),
        ("protocolVersion", Any),
        ("preferredTransport", Any),
        ("additionalInterfaces", Any),
        ("supportsAuthenticatedExtendedCard", Any),
        ("authentication", Any),
        SECURITY,
    ],
]);

pub(super) const CARD_0_3: Shape = Record(&[
    EVERY_VERSION,
    SINCE_0_2,
    &[
        ("url!", Endpoint),
        ("protocolVersion", Version),
        ("preferredTransport", Binding),
        ("additionalInterfaces", List(&Record(&[&[("url!", Endpoint), ("transport!", Binding)]]))),
        ("capabilities!", Record(&[CAPABILITIES])),
        ("securitySchemes", Map(&OLDER_SCHEME)),
        SECURITY,
        ("defaultInputModes!", MODES),
        ("defaultOutputModes!", MODES),
        ("skills!", List(&Record(&[SKILL, &[("description!", Text), ("tags!", TEXTS), SECURITY]]))),
        ("supportsAuthenticatedExtendedCard", Flag),
    ],
]);

/// Its schema has the mode `text` as a default, so modes are any text.
pub(super) const CARD_0_1: Shape = Record(&[
    EVERY_VERSION,
    &[
        DESCRIBED,
        ("url!", Url),
        ("provider", Record(&[&[("organization!", Text), ("url", Url)]])),
        ("capabilities!", Record(&[CAPABILITIES])),
        ("authentication", Record(&[&[("schemes!", TEXTS), ("credentials", Text)]])),
        ("defaultInputModes", TEXTS),
        ("defaultOutputModes", TEXTS),
        (
            "skills!",
            List(&Record(&[
                &[("inputModes", TEXTS), ("outputModes", TEXTS)],
                SKILL,
                &[DESCRIBED, ("tags", TEXTS)],
            ])),
        ),
    ],
]);
