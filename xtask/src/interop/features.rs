//! The table of checks that need more than a plain client and server. Each is an ignored test in
//! the testbed's `features` module, which starts the scripts itself.

use xtask::scripts::Scripts::{self, Js, Python};

pub(super) const FEATURES: &[Feature] = &[
    Feature::new("python-1.0/sign-in", Python("v1_0"), "sign_in::python_1_0"),
    Feature::new("python-0.3/sign-in", Python("v0_3"), "sign_in::python_0_3"),
    Feature::new("oidc-provider/sign-in", Js("oidc"), "sign_in::our_client_at_a_real_provider"),
    Feature::new("python-1.0/signatures", Python("v1_0"), "signatures::python_1_0"),
    Feature::new("js-1.0/signatures", Js("v1_0"), "signatures::js_1_0"),
    Feature::new("python-1.0/webhooks", Python("v1_0"), "webhooks::python_1_0"),
    Feature::new("python-0.3/webhooks", Python("v0_3"), "webhooks::python_0_3"),
];

pub(super) struct Feature {
    pub(super) name: &'static str,
    pub(super) scripts: Scripts,
    pub(super) test: &'static str,
}

impl Feature {
    const fn new(name: &'static str, scripts: Scripts, test: &'static str) -> Self {
        Self { name, scripts, test }
    }
}
