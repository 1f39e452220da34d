//! A2A's JSON-RPC binding: the envelope, and methods as typed operations. No I/O.
//!
//! ```
//! use a2a_jsonrpc::Request;
//! use a2a_types::Operation;
//!
//! let body = br#"{"jsonrpc": "2.0", "id": 7, "method": "GetTask", "params": {"id": "t1"}}"#;
//! let request = Request::decode(body, None).map_err(|refusal| refusal.error)?;
//! assert_eq!(request.operation, Operation::Get("t1".into()));
//! # Ok::<(), a2a_types::Error>(())
//! ```

mod id;
mod method;
mod request;
mod response;

pub use id::Id;
pub use request::{Refusal, Request, encode_request};
pub use response::{decode_response, encode_error, encode_json_result, encode_result};
