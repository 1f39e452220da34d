//! Reading records. Each read is one statement, and so sees one moment.

use a2a_server::store::{Digest, Head, Page, Query, Record};
use a2a_types::Json;

use crate::database::{Result, Rows, Session, Value, values};
use crate::keys::{Keys, read_names, read_state};
use crate::log::{self, Kind};

const COLUMNS: &str = "t.task, t.names, t.state, t.visible, t.updated, t.seq, \
                       coalesce(l.seq, -1), l.kind, l.data";

pub(crate) async fn record(
    session: &mut dyn Session,
    task: Digest,
    after: u64,
) -> Result<Option<Record>> {
    // Only a whole read needs the notes, and one that is up to date needs no row at all.
    let sql = format!(
        "SELECT {COLUMNS} FROM a2a_tasks t \
         LEFT JOIN a2a_log l ON l.task = t.task AND l.seq >= $2 AND t.seq >= $2 WHERE t.task = $1"
    );
    let from = if after == 0 { 0 } else { after + 1 };
    let mut record = records(session.run(sql, &values![&task, from]).await?)?.pop();
    // The first row may begin with events that the reader has.
    if let Some(Record { events, seq, .. }) = &mut record {
        let wanted = seq.saturating_sub(after).try_into().unwrap_or(usize::MAX);
        events.drain(..events.len().saturating_sub(wanted));
    }
    Ok(record)
}

pub(crate) async fn page(session: &mut dyn Session, keys: Keys, query: &Query) -> Result<Page> {
    let scope = keys.scope(&query.scope);
    let context = query.context_id.as_ref().map(|id| keys.context(&query.scope, id));
    let after =
        query.after.as_ref().map(|(updated, id)| (*updated, keys.task(&query.scope.key(id))));
    let mut filter = match &context {
        Some(context) => Filter::new("context =", context),
        None => Filter::new("scope =", &scope),
    };
    if let Some(state) = query.state {
        filter.and("state =", [Value::Int(state as i64)]);
    }
    let counted = filter.clone();
    if !query.conversation {
        filter.sql += " AND visible = 1";
    }
    if let Some(since) = query.since {
        filter.and("updated >=", values![since]);
    }

    // A whole scope's tasks are counted as they change, since there may be millions.
    let total = match (query.conversation, context, query.since) {
        (true, ..) => Vec::new(),
        (_, None, None) => {
            let sql = "SELECT CAST(coalesce(sum(tasks), 0) AS BIGINT) FROM a2a_counts WHERE ";
            session.run(format!("{sql}{}", counted.sql), &counted.params).await?
        }
        _ => {
            session
                .run(format!("SELECT count(*) FROM a2a_tasks WHERE {}", filter.sql), &filter.params)
                .await?
        }
    };

    if let Some((updated, task)) = &after {
        filter.and("(updated, task) <", values![*updated, task]);
    }
    // With the limit as a parameter, PostgreSQL would plan for a tenth of the table. Rounding it
    // keeps the number of prepared statements small.
    let ceiling = query.limit.min(1 << 30).next_power_of_two();
    let kinds = if query.artifacts { Kind::Artifacts } else { Kind::Events } as i64;
    // The notes are in the row numbered zero.
    let first = i64::from(!query.conversation);
    let newest = "ORDER BY updated DESC, task DESC LIMIT";
    filter.params.push(Value::from(query.limit as u64));
    let sql = format!(
        "SELECT {COLUMNS} FROM (SELECT * FROM (SELECT * FROM a2a_tasks WHERE {} {newest} {ceiling}) c {newest} ${}) t \
         JOIN a2a_log l ON l.task = t.task AND l.seq >= {first} AND l.kind <= {kinds}",
        filter.sql,
        filter.params.len(),
    );
    let records = records(session.run(sql, &filter.params).await?)?;
    Ok(Page { records, total: total.first().map_or(Ok(0), |row| row.int(0))?.max(0) as u64 })
}

/// Conditions, and their parameters.
#[derive(Clone)]
struct Filter<'a> {
    sql: String,
    params: Vec<Value<'a>>,
}

impl<'a> Filter<'a> {
    fn new(test: &str, key: &'a Digest) -> Self {
        Self { sql: format!("{test} $1"), params: vec![key.into()] }
    }

    fn and<const N: usize>(&mut self, test: &str, params: [Value<'a>; N]) {
        let places = std::array::from_fn::<_, N, _>(|i| format!("${}", self.params.len() + i + 1));
        self.sql += &format!(" AND {test} ({})", places.join(", "));
        self.params.extend(params);
    }
}

/// Puts rows of [`COLUMNS`] together, the most recently updated record first. They are sorted
/// here, where sorting does not move their data.
fn records(rows: Rows) -> Result<Vec<Record>> {
    let place = |row: Box<dyn crate::database::Row>| {
        Ok((std::cmp::Reverse((row.int(4)?, row.digest(0)?)), row.int(6)?, row))
    };
    let mut rows = rows.into_iter().map(place).collect::<Result<Vec<_>>>()?;
    rows.sort_by_key(|(task, seq, _)| (*task, *seq));

    let mut records = Vec::new();
    for rows in rows.chunk_by(|a, b| a.0 == b.0) {
        let first = &*rows[0].2;
        let (context_id, state) = (read_names(first, 1)?.1, read_state(first, 2)?);
        let head = Head { context_id, state, visible: first.int(3)? == 1, updated: first.int(4)? };
        let mut record =
            Record { head, notes: Json::default(), seq: first.int(5)? as u64, events: Vec::new() };
        for (_, _, row) in rows.iter().filter(|(_, seq, _)| *seq >= 0) {
            log::add(&mut record, &**row, 7)?;
        }
        records.push(record);
    }
    Ok(records)
}
