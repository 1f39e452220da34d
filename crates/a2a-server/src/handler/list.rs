//! `ListTasks`, and its page tokens.

use a2a_types::{Error, ListTasksRequest, ListTasksResponse, Response, TaskId};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::{Answer, Call, Handler};
use crate::store::{JsonPage, Query, Record, Scope};

impl Handler {
    pub(super) async fn list(
        &self,
        call: &Call,
        scope: Scope,
        request: ListTasksRequest,
    ) -> Result<Answer, Error> {
        if scope.owner.is_empty() && request.context_id.is_none() && !self.0.single_user {
            let problem = "is required of callers without credentials, who would otherwise see \
                           each other's tasks";
            return Err(Error::invalid("contextId", problem));
        }
        let page_size = request.page_size.unwrap_or(50);
        let size = page_size as usize;
        let token = Some(&*request.page_token).filter(|token| !token.is_empty());
        let query = Query {
            scope,
            context_id: request.context_id,
            state: request.status,
            // A status shows whole milliseconds, and the filter goes by what it shows.
            since: request
                .status_timestamp_after
                .map(|time| ((time.nanos() + 999_999).div_euclid(1_000_000) * 1000) as i64),
            after: token.map(read_token).transpose()?,
            limit: size + 1,
            conversation: false,
            artifacts: request.include_artifacts,
        };

        let store = &self.0.runtime.store;
        let empty_page = |last: Option<(i64, &TaskId)>, total: u64| ListTasksResponse {
            tasks: Vec::new(),
            next_page_token: last.map(write_token).unwrap_or_default(),
            page_size,
            total_size: total.try_into().unwrap_or(i32::MAX),
        };
        if call.takes_stored_json(request.history_length)
            && let Some(JsonPage { mut tasks, total }) = store.list_json(&query)
        {
            let more = tasks.len() > size;
            tasks.truncate(size);
            let last = tasks.last().filter(|_| more).map(|((updated, id), _)| (*updated, id));
            let page =
                serde_json::to_string(&empty_page(last, total)).expect("pages always encode");
            let (before, after) = page.split_once("[]").expect("a page always lists its tasks");
            let tasks = Vec::from_iter(tasks.iter().map(|(_, json)| json.as_str())).join(",");
            return Ok(Answer::Json([before, "[", &tasks, "]", after].concat()));
        }

        let mut page = store.list(&query).await?;
        let more = page.records.len() > size;
        page.records.truncate(size);
        let last_updated = page.records.last().map(|record| record.head.updated).filter(|_| more);
        let mut tasks: Vec<_> = page.records.into_iter().map(Record::into_task).collect();
        for task in &mut tasks {
            task.trim_history(call.history_length(request.history_length).unwrap_or(usize::MAX));
            if !request.include_artifacts {
                task.artifacts.clear();
            }
        }
        let page = empty_page(last_updated.zip(tasks.last().map(|task| &task.id)), page.total);
        Ok(Answer::One(Response::Tasks(ListTasksResponse { tasks, ..page })))
    }
}

fn write_token((updated, id): (i64, &TaskId)) -> String {
    URL_SAFE_NO_PAD.encode(format!("{updated} {id}"))
}

fn read_token(token: &str) -> Result<(i64, TaskId), Error> {
    let read = || {
        let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
        let (updated, id) = text.split_once(' ')?;
        Some((updated.parse().ok()?, id.into()))
    };
    read().ok_or_else(|| Error::invalid("pageToken", "is not a token that this server gave out"))
}
