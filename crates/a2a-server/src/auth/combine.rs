//! Authenticators that are made of others.

use a2a_types::{Error, ErrorKind, SecurityRequirement};
use http::request::Parts;

use super::{Authenticator, Principal, Security, unauthenticated};

#[derive(Clone)]
pub(super) struct Or<A, B>(pub(super) A, pub(super) B);

impl<A: Authenticator, B: Authenticator> Authenticator for Or<A, B> {
    async fn authenticate(&self, request: &Parts) -> Result<Principal, Error> {
        let first = match self.0.authenticate(request).await {
            Ok(principal) => return Ok(principal),
            Err(error) => error,
        };
        self.1.authenticate(request).await.map_err(|second| match (first.kind(), second.kind()) {
            (ErrorKind::Unauthenticated, ErrorKind::Unauthenticated) => {
                unauthenticated(format!("{first}; or {second}"))
            }
            (ErrorKind::Unauthenticated, _) => second,
            _ => first,
        })
    }

    fn security(&self) -> Security {
        let mut security = self.0.security();
        let others = security.add_schemes(self.1.security());
        security.requirements.extend(others);
        security
    }
}

#[derive(Clone)]
pub(super) struct And<A, B>(pub(super) A, pub(super) B);

impl<A: Authenticator, B: Authenticator> Authenticator for And<A, B> {
    async fn authenticate(&self, request: &Parts) -> Result<Principal, Error> {
        Ok(self.0.authenticate(request).await?.together_with(&self.1.authenticate(request).await?))
    }

    fn security(&self) -> Security {
        let mut security = self.0.security();
        let others = security.add_schemes(self.1.security());
        let both = |a: &SecurityRequirement, b: &SecurityRequirement| SecurityRequirement {
            schemes: a.schemes.clone().into_iter().chain(b.schemes.clone()).collect(),
        };
        let pairs =
            security.requirements.iter().flat_map(|a| others.iter().map(move |b| both(a, b)));
        Security { requirements: pairs.collect(), ..security }
    }
}

#[derive(Clone)]
pub(super) struct Map<A, F>(pub(super) A, pub(super) F);

impl<A, F> Authenticator for Map<A, F>
where
    A: Authenticator,
    F: Fn(Principal) -> Result<Principal, Error> + Send + Sync + 'static,
{
    async fn authenticate(&self, request: &Parts) -> Result<Principal, Error> {
        self.1(self.0.authenticate(request).await?)
    }

    fn security(&self) -> Security {
        self.0.security()
    }
}

impl Security {
    /// Takes in the other's schemes, under new names where theirs are taken, and returns its
    /// requirements in those names.
    fn add_schemes(&mut self, other: Self) -> Vec<SecurityRequirement> {
        let mut names = std::collections::BTreeMap::new();
        for (name, scheme) in other.schemes {
            let mut free = [name.clone()].into_iter().chain((2..).map(|n| format!("{name}{n}")));
            let free = free
                .find(|free| self.schemes.get(free).is_none_or(|known| *known == scheme))
                .unwrap_or_default();
            self.schemes.insert(free.clone(), scheme);
            names.insert(name, free);
        }
        let rename =
            |(name, scopes): (String, _)| (names.get(&name).cloned().unwrap_or(name), scopes);
        let renamed = |old: SecurityRequirement| SecurityRequirement {
            schemes: old.schemes.into_iter().map(rename).collect(),
        };
        other.requirements.into_iter().map(renamed).collect()
    }
}
