//! Serves [rig](https://docs.rs/rig) agents over A2A, and gives them A2A agents as tools.
//!
//! | Feature | Gives |
//! |---|---|
//! | `server` | `RigAgent`, which serves a rig agent, and `AskUser`, its way to ask a question |
//! | `client` | `agent_tool`, which makes a rig tool of a remote agent |
//! | always | [`to_rig`] and [`from_rig`], which convert messages |

mod convert;
#[cfg(feature = "server")]
mod serve;
#[cfg(feature = "client")]
mod tool;

pub use crate::convert::{ConvertError, from_rig, to_rig};
#[cfg(feature = "server")]
pub use crate::serve::{AskUser, RigAgent};
#[cfg(feature = "client")]
pub use crate::tool::agent_tool;
