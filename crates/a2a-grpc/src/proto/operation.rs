//! Each operation's request and response.

use a2a_types::{self as a2a, Op, Operation, Response};
use bytes::Bytes;
use prost_types::{Struct, Timestamp};

use super::card::AgentCard;
use super::model::{Event, Message, Task};
use super::{Result, Wire, within, wrong};

message! {
    SendMessageRequest for a2a::SendMessageRequest {
        tenant: String = [string, tag = "1"],
        message: Option<Message> = [message, optional, tag = "2"],
        configuration: Option<SendConfiguration> = [message, optional, tag = "3"],
        metadata: Option<Struct> = [message, optional, tag = "4"],
    }
}

message! {
    SendConfiguration for a2a::SendConfiguration {
        accepted_output_modes: Vec<String> = [string, repeated, tag = "1"],
        webhook: Option<Webhook> = [message, optional, tag = "2"],
        history_length: Option<i32> = [int32, optional, tag = "3"],
        return_immediately: bool = [bool, tag = "4"],
    }
}

message! {
    GetTaskRequest for a2a::GetTaskRequest {
        tenant: String = [string, tag = "1"],
        id: String = [string, tag = "2"],
        history_length: Option<i32> = [int32, optional, tag = "3"],
    }
}

message! {
    ListTasksRequest for a2a::ListTasksRequest {
        tenant: String = [string, tag = "1"],
        context_id: String = [string, tag = "2"],
        status: i32 = [int32, tag = "3"],
        page_size: Option<i32> = [int32, optional, tag = "4"],
        page_token: String = [string, tag = "5"],
        history_length: Option<i32> = [int32, optional, tag = "6"],
        status_timestamp_after: Option<Timestamp> = [message, optional, tag = "7"],
        include_artifacts: Option<bool> = [bool, optional, tag = "8"],
    }
}

message! {
    ListTasksResponse for a2a::ListTasksResponse {
        tasks: Vec<Task> = [message, repeated, tag = "1"],
        next_page_token: String = [string, tag = "2"],
        page_size: i32 = [int32, tag = "3"],
        total_size: i32 = [int32, tag = "4"],
    }
}

message! {
    CancelTaskRequest for a2a::CancelTaskRequest {
        tenant: String = [string, tag = "1"],
        id: String = [string, tag = "2"],
        metadata: Option<Struct> = [message, optional, tag = "3"],
    }
}

message! {
    SubscribeRequest for a2a::SubscribeRequest {
        tenant: String = [string, tag = "1"],
        id: String = [string, tag = "2"],
    }
}

message! {
    Webhook for a2a::Webhook {
        tenant: String = [string, tag = "1"],
        id: String = [string, tag = "2"],
        task_id: String = [string, tag = "3"],
        url: String = [string, tag = "4"],
        token: String = [string, tag = "5"],
        authentication: Option<WebhookAuthentication> = [message, optional, tag = "6"],
    }
}

message! {
    WebhookAuthentication for a2a::WebhookAuthentication {
        scheme: String = [string, tag = "1"],
        credentials: String = [string, tag = "2"],
    }
}

message! {
    WebhookRequest for a2a::WebhookRequest {
        tenant: String = [string, tag = "1"],
        task_id: String = [string, tag = "2"],
        id: String = [string, tag = "3"],
    }
}

message! {
    ListWebhooksRequest for a2a::ListWebhooksRequest {
        task_id: String = [string, tag = "1"],
        page_size: i32 = [int32, tag = "2"],
        page_token: String = [string, tag = "3"],
        tenant: String = [string, tag = "4"],
    }
}

message! {
    ListWebhooksResponse for a2a::ListWebhooksResponse {
        configs: Vec<Webhook> = [message, repeated, tag = "1"],
        next_page_token: String = [string, tag = "2"],
    }
}

message! {
    ExtendedCardRequest for a2a::ExtendedCardRequest {
        tenant: String = [string, tag = "1"],
    }
}

fn encode<W: prost::Message>(value: &impl Wire<W>) -> Result<Vec<u8>> {
    Ok(value.to_wire()?.encode_to_vec())
}

fn decode<W: prost::Message + Default, T: Wire<W>>(bytes: Bytes) -> Result<T> {
    T::from_wire(W::decode(bytes).map_err(|error| wrong(error.to_string()))?)
}

macro_rules! requests {
    ($($op:ident($wire:ty),)*) => {
        pub(crate) fn encode_request(operation: &Operation) -> Result<Vec<u8>> {
            match operation {
                $(Operation::$op(request) => encode::<$wire>(request),)*
            }
        }

        pub(crate) fn decode_request(op: Op, bytes: Bytes) -> Result<Operation> {
            match op {
                $(Op::$op => decode::<$wire, _>(bytes).map(Operation::$op),)*
            }
        }
    };
}

requests! {
    Send(SendMessageRequest),
    Stream(SendMessageRequest),
    Get(GetTaskRequest),
    List(ListTasksRequest),
    Cancel(CancelTaskRequest),
    Subscribe(SubscribeRequest),
    CreateWebhook(Webhook),
    GetWebhook(WebhookRequest),
    ListWebhooks(ListWebhooksRequest),
    DeleteWebhook(WebhookRequest),
    ExtendedCard(ExtendedCardRequest),
}

pub(crate) fn encode_event(event: &a2a::Event) -> Result<Vec<u8>> {
    encode::<Event>(event)
}

pub(crate) fn encode_response(response: &Response) -> Result<Vec<u8>> {
    match response {
        Response::Event(event) => encode_event(event),
        Response::Task(task) => encode::<Task>(task),
        Response::Tasks(page) => encode::<ListTasksResponse>(page),
        Response::Webhook(webhook) => encode::<Webhook>(webhook),
        Response::Webhooks(page) => encode::<ListWebhooksResponse>(page),
        Response::Card(card) => encode::<AgentCard>(&**card),
        Response::Empty {} => Ok(Vec::new()),
    }
}

pub(crate) fn decode_response(op: Op, bytes: Bytes) -> Result<Response> {
    match op {
        Op::Send | Op::Stream | Op::Subscribe => decode::<Event, _>(bytes).map(Response::Event),
        Op::Get | Op::Cancel => decode::<Task, _>(bytes).map(Response::Task),
        Op::List => decode::<ListTasksResponse, _>(bytes).map(Response::Tasks),
        Op::CreateWebhook | Op::GetWebhook => decode::<Webhook, _>(bytes).map(Response::Webhook),
        Op::ListWebhooks => decode::<ListWebhooksResponse, _>(bytes).map(Response::Webhooks),
        Op::DeleteWebhook => Ok(Response::Empty {}),
        Op::ExtendedCard => {
            decode::<AgentCard, _>(bytes).map(|card| Response::Card(Box::new(card)))
        }
    }
}
