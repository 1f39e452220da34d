//! The server's cards, public and extended, as each caller gets them.

use a2a_types::{AgentCard, Error, ErrorKind};

use crate::Call;
use crate::auth::{Principal, unauthenticated};
use crate::handler::Core;
use crate::http::Origin;

pub(crate) type Extend = dyn Fn(AgentCard, &Principal) -> AgentCard + Send + Sync;
pub(crate) type Sign = dyn Fn(&mut AgentCard) + Send + Sync;

#[derive(Default)]
pub(crate) struct Cards {
    pub(crate) extend: Option<Box<Extend>>,
    pub(crate) signers: Vec<Box<Sign>>,
    /// The card at the public URL. Signatures are random, so it is made once and keeps its `ETag`.
    public: std::sync::OnceLock<AgentCard>,
}

impl Core {
    /// The public card with its interfaces below `base`, which has no final slash.
    pub(crate) fn card_at(&self, base: &str) -> AgentCard {
        let unsigned =
            || AgentCard { supported_interfaces: self.offer.interfaces(base), ..self.card.clone() };
        match &self.origin {
            Origin::Public { url, .. } if url == base => {
                self.cards.public.get_or_init(|| self.signed(unsigned())).clone()
            }
            _ => unsigned(),
        }
    }

    pub(crate) fn extended_card(&self, call: &Call) -> Result<AgentCard, Error> {
        let Some(extend) = &self.cards.extend else {
            // Before 1.0, the other code is the only one for this.
            let older = call.version < a2a_types::Version::V1_0;
            let kind = if older {
                ErrorKind::ExtendedCardNotConfigured
            } else {
                ErrorKind::UnsupportedOperation
            };
            return Err(Error::new(kind, "this agent has no extended card"));
        };
        let principal = call
            .principal()
            .ok_or_else(|| unauthenticated("the extended card requires credentials"))?;
        let public = self.card_at(&self.origin.base(&call.parts)?);
        // What is served is the same for everybody, whatever the card's author changes.
        let AgentCard {
            supported_interfaces,
            capabilities,
            security_schemes,
            security_requirements,
            ..
        } = public.clone();
        let (signatures, own) = (Vec::new(), extend(public, principal));
        Ok(self.signed(AgentCard {
            supported_interfaces,
            capabilities,
            security_schemes,
            security_requirements,
            signatures,
            ..own
        }))
    }

    fn signed(&self, mut card: AgentCard) -> AgentCard {
        self.cards.signers.iter().for_each(|sign| sign(&mut card));
        card
    }
}
