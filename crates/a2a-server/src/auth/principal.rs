//! The authenticated caller.

use std::sync::Arc;

use a2a_types::Metadata;
use serde::{Deserialize, Serialize};

/// An authenticated caller. It is stored with a running task, so it must hold no credentials.
///
/// ```
/// use a2a_server::auth::Principal;
///
/// let ada = Principal::new("ada").with_scopes(["studio.write"]).with_team("design");
/// assert!(ada.has_scope("studio.write"));
/// assert_eq!(ada.owner(), Principal::new("grace").with_team("design").owner());
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Principal(Arc<Inner>);

/// Part of the stored format of a task's notes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Inner {
    owner: Arc<str>,
    subject: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scopes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenants: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    claims: Metadata,
    #[serde(skip)]
    data: http::Extensions,
}

impl Principal {
    /// A caller that this application names itself.
    pub fn new(subject: impl Into<String>) -> Self {
        Self::issued_by("", subject)
    }

    /// A caller that an identity provider names. Two issuers' equal subjects are different owners.
    pub fn issued_by(issuer: &str, subject: impl Into<String>) -> Self {
        let subject = subject.into();
        let owner = format!("{}:{issuer}:{subject}", issuer.len()).into();
        Self(Arc::new(Inner { owner, subject, ..Inner::default() }))
    }

    /// Makes it share its tasks with every principal of the same team.
    #[must_use]
    pub fn with_team(self, team: &str) -> Self {
        self.change(|inner| inner.owner = format!("team:{team}").into())
    }

    /// Sets what it is permitted.
    #[must_use]
    pub fn with_scopes(self, scopes: impl IntoIterator<Item: Into<String>>) -> Self {
        self.change(|inner| inner.scopes = scopes.into_iter().map(Into::into).collect())
    }

    /// Lets it name only these tenants, or none.
    #[must_use]
    pub fn with_tenants(self, tenants: impl IntoIterator<Item: Into<String>>) -> Self {
        self.change(|inner| inner.tenants = Some(tenants.into_iter().map(Into::into).collect()))
    }

    /// Sets what its issuer says about it.
    #[must_use]
    pub fn with_claims(self, claims: Metadata) -> Self {
        self.change(|inner| inner.claims = claims)
    }

    /// Attaches a value of your own type. It is not stored, so a rerun or resumed turn lacks it.
    #[must_use]
    pub fn with_data<T: Clone + Send + Sync + 'static>(self, data: T) -> Self {
        self.change(|inner| drop(inner.data.insert(data)))
    }

    /// Its name.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// The name that its tasks are kept under. It is never empty.
    pub fn owner(&self) -> &Arc<str> {
        &self.0.owner
    }

    /// What it is permitted.
    pub fn scopes(&self) -> &[String] {
        &self.0.scopes
    }

    /// Whether it has this scope.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes().iter().any(|granted| granted == scope)
    }

    /// What its issuer says about it.
    pub fn claims(&self) -> &Metadata {
        &self.0.claims
    }

    /// The value of this type that was attached.
    pub fn data<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.0.data.get()
    }

    /// A key for an application and a token for its user must not make all its users one owner.
    pub(super) fn together_with(self, other: &Self) -> Self {
        self.change(|inner| {
            inner.owner =
                format!("both:{}:{}:{}", inner.owner.len(), inner.owner, other.owner()).into();
            inner.scopes.extend_from_slice(other.scopes());
            inner.tenants = inner.tenants.take().or_else(|| other.0.tenants.clone());
            inner
                .tenants
                .iter_mut()
                .for_each(|tenants| tenants.retain(|tenant| other.may_use(tenant)));
        })
    }

    pub(crate) fn may_use(&self, tenant: &str) -> bool {
        let listed = |tenants: &Vec<String>| tenants.iter().any(|allowed| allowed == tenant);
        tenant.is_empty() || self.0.tenants.as_ref().is_none_or(listed)
    }

    fn change(mut self, change: impl FnOnce(&mut Inner)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

impl From<&str> for Principal {
    fn from(subject: &str) -> Self {
        Self::new(subject)
    }
}

impl From<String> for Principal {
    fn from(subject: String) -> Self {
        Self::new(subject)
    }
}
