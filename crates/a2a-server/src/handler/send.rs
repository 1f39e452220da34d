//! Sending a message: what is checked and settled before its turn is admitted.

use a2a_types::{Error, Message, MessageId, Response, Role, SendMessageRequest, Version, header};

use super::{Answer, Call, Handler, turn_end, validate};
use crate::extension::RequestedExtensions;
use crate::runtime::{Admission, Input};
use crate::store::{Claim, Scope, digest};

impl Handler {
    pub(super) async fn send(
        &self,
        call: &Call,
        admission: Box<Admission>,
        history_length: Option<i32>,
    ) -> Result<Answer, Error> {
        let Admission { streamed, awaited, .. } = *admission;
        let mut events = self
            .0
            .runtime
            .send(admission)
            .await?
            .history_length(call.history_length(history_length));
        tracing::Span::current().record("task_id", events.key().id.as_str());
        if streamed {
            return Ok(Answer::Stream(events.until(turn_end(call.version))));
        }
        // A short turn has ended by now.
        if awaited
            && call.takes_stored_json(history_length)
            && events.has_finished()
            && let Some(task) = self.0.runtime.store.task_json(events.key())
        {
            return Ok(Answer::Json([r#"{"task":"#, &task, "}"].concat()));
        }
        Ok(Answer::One(Response::Event(events.result(awaited).await?)))
    }

    /// What the runtime needs of a send, and how much history the caller wants.
    pub(super) fn admission(
        &self,
        call: &mut Call,
        scope: Scope,
        request: SendMessageRequest,
        streamed: bool,
    ) -> Result<(Box<Admission>, Option<i32>), Error> {
        let SendMessageRequest { mut message, configuration, metadata, .. } = request;
        let (configuration, oldest) =
            (configuration.unwrap_or_default(), call.version == Version::V0_1);
        let webhook = configuration
            .webhook
            .map(|w| self.inline_webhook(call, w).map(Box::new))
            .transpose()?;
        validate::media_types(&message, &self.0.card)?;
        // In 0.1 the caller names the task too, and any send may be the one that creates it.
        if let Some(id) = message.task_id.as_ref().filter(|_| oldest) {
            self.check_unguessable(call, "id", id.as_bytes())?;
        }
        if let Some(id) =
            message.context_id.as_ref().filter(|_| oldest || message.task_id.is_none())
        {
            self.check_unguessable(
                call,
                if oldest { "sessionId" } else { "message.contextId" },
                id.as_bytes(),
            )?;
        }

        // An agent that calls another often keeps its own role, but here it is the caller.
        message.role = Role::User;
        let claim = self.claim(call, &message)?;
        if message.message_id.is_empty() {
            message.message_id = MessageId::random();
        }
        let input = Input {
            principal: call.principal().cloned(),
            extensions: RequestedExtensions::active(
                &call.parts,
                &self.0.card.capabilities.extensions,
            )
            .map(Into::into)
            .collect(),
            accepted_output_modes: configuration.accepted_output_modes,
            metadata,
        };
        let needs_task =
            oldest || webhook.is_some() || (configuration.return_immediately && !streamed);
        let (version, http) = (call.version, std::mem::take(&mut call.parts.extensions));
        let admission = Admission {
            scope,
            message,
            input,
            http,
            claim,
            version,
            webhook,
            needs_task,
            streamed,
            awaited: !streamed && !configuration.return_immediately,
        };
        Ok((admission.into(), configuration.history_length))
    }

    /// What makes a repeat of this send recognisable, if anything does.
    fn claim(&self, call: &Call, message: &Message) -> Result<Option<Claim>, Error> {
        let named = call.header(header::IDEMPOTENCY_KEY);
        if let Some(key) = named {
            validate::id("Idempotency-Key", key, self.limits())?;
            self.check_unguessable(call, "Idempotency-Key", key)?;
        } else if call.principal().is_none() || message.message_id.is_empty() {
            return Ok(None);
        }
        // The typed message, so that neither the dialect nor the JSON's layout matters. It holds
        // the `messageId`, which makes it a key of its own.
        let mut json = Vec::with_capacity(512);
        serde_json::to_writer(&mut json, message).expect("messages always encode");
        let message = digest([&*json]);
        let key = named.map_or(message, |key| digest([b"header", key]));
        Ok(Some(Claim { key, message }))
    }

    /// Anonymous callers share one scope, where an id is the only proof of ownership.
    fn check_unguessable(&self, call: &Call, field: &str, id: &[u8]) -> Result<(), Error> {
        if id.len() >= 22 || call.local || self.0.single_user || call.principal().is_some() {
            return Ok(());
        }
        let problem = "must be 22 characters or more, such as a UUID: callers without credentials \
                       share one space of ids, where two of them could pick the same short one";
        Err(Error::invalid(field, problem))
    }
}
