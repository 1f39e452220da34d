//! `ListTasks`, and its page tokens.

use a2a_types::{Error, ListTasksRequest, ListTasksResponse, Response, TaskId};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::{Answer, Call, Handler};
use crate::store::{JsonPage, Page, Query, Record, Scope};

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
        let empty_page = |next_page_token, total: u64| ListTasksResponse {
            tasks: Vec::new(),
            next_page_token,
            page_size,
            total_size: total.try_into().unwrap_or(i32::MAX),
        };
        if call.takes_stored_json(request.history_length)
            && let Some(JsonPage { tasks, total }) = store.page_json(&query)
        {
            let (tasks, next) = cut(tasks, size);
            let page =
                serde_json::to_string(&empty_page(next, total)).expect("pages always encode");
            let (before, after) = page.split_once("[]").expect("a page always lists its tasks");
            return Ok(Answer::Json([before, "[", &tasks.join(","), "]", after].concat()));
        }

        let Page { records, total } = store.list(&query).await?;
        let shown = |record: Record| {
            let (updated, mut task) = (record.head.updated, record.into_task());
            task.trim_history(call.history_length(request.history_length).unwrap_or(usize::MAX));
            task.artifacts.retain(|_| request.include_artifacts);
            ((updated, task.id.clone()), task)
        };
        let (tasks, next) = cut(records.into_iter().map(shown).collect(), size);
        Ok(Answer::One(Response::Tasks(ListTasksResponse { tasks, ..empty_page(next, total) })))
    }
}

/// The first `size` tasks and, if there are more, the token for those.
fn cut<T>(found: Vec<((i64, TaskId), T)>, size: usize) -> (Vec<T>, String) {
    let last = found.get(size - 1).filter(|_| found.len() > size);
    let token = last.map(|((updated, id), _)| URL_SAFE_NO_PAD.encode(format!("{updated} {id}")));
    (found.into_iter().take(size).map(|(_, task)| task).collect(), token.unwrap_or_default())
}

fn read_token(token: &str) -> Result<(i64, TaskId), Error> {
    let read = || {
        let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
        let (updated, id) = text.split_once(' ')?;
        Some((updated.parse().ok()?, id.into()))
    };
    read().ok_or_else(|| Error::invalid("pageToken", "is not a token that this server gave out"))
}
