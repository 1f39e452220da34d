//! `ListTasks`, and its page tokens.

use a2a_types::{Error, ListTasksRequest, ListTasksResponse, TaskId};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::{Call, Handler};
use crate::store::{Query, Record, Scope};

impl Handler {
    pub(super) async fn list(
        &self,
        call: &Call,
        scope: Scope,
        request: ListTasksRequest,
    ) -> Result<ListTasksResponse, Error> {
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

        let mut page = self.0.runtime.store.list(&query).await?;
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
        let token = |(updated, id)| URL_SAFE_NO_PAD.encode(format!("{updated} {id}"));
        let next = last_updated.zip(tasks.last().map(|task| &task.id)).map(token);
        let total_size = page.total.try_into().unwrap_or(i32::MAX);
        Ok(ListTasksResponse {
            tasks,
            next_page_token: next.unwrap_or_default(),
            page_size,
            total_size,
        })
    }
}

fn read_token(token: &str) -> Result<(i64, TaskId), Error> {
    let read = || {
        let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
        let (updated, id) = text.split_once(' ')?;
        Some((updated.parse().ok()?, id.into()))
    };
    read().ok_or_else(|| Error::invalid("pageToken", "is not a token that this server gave out"))
}
