//! rig agents against a scripted model on loopback, called through the real server and client.

mod convert;
mod real_model;
mod serving;
mod support;
mod tools;
