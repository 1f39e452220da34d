//! The results as Markdown.

use std::fmt::Write;

use anyhow::Result;

use super::contest::Row;
use super::load::Sample;
use super::servers::{Launcher, Server};
use super::workloads::Figure;
use super::{Args, host};

const HEADINGS: [&str; 7] =
    ["Workload", "Server", "Figure", "Per second", "p99", "Busy", "Ours against the best peer"];

const LEGEND: &str = "\
CPU, memory and rates are for each chunk, MiB or set of parts; p99 is of a request or, with
subscribers, of the wait until all have their first chunk. Busy is the server's CPU time over the
round's length: well under 100%, the load, the disk or the database set the pace. A ratio above 1 is
in our favour. Only ratios within one run are comparable.";

type Line = [String; HEADINGS.len()];

pub(super) fn render(args: &Args, launcher: &Launcher, rows: &[Row]) -> Result<String> {
    let mut out = table(&rows.iter().flat_map(lines).collect::<Vec<_>>());
    writeln!(out, "\n{LEGEND}\n")?;
    for row in rows {
        for (server, result) in &row.results {
            if let Err(reason) = result {
                writeln!(out, "- {} failed {}: {reason}", server.name(), row.workload.name)?;
            }
        }
    }
    for server in launcher.programs.keys() {
        writeln!(out, "- {}: {}", server.name(), server.version()?)?;
    }
    let cores = &launcher.cores;
    writeln!(
        out,
        "- {}; {} worker thread(s) on core(s) {}, the load on core {}; median of {} round(s)",
        host::cpu_model(),
        args.threads,
        cores.server_list(),
        cores.load,
        args.rounds,
    )?;
    Ok(out)
}

fn lines(row: &Row) -> Vec<Line> {
    let figure = row.workload.figure;
    let line = |(server, result): &(Server, Result<Vec<Sample>, String>)| {
        let mut line = Line::default();
        let [workload, name, shown, per_second, p99, busy, lead] = &mut line;
        (*workload, *name) = (row.workload.name.clone(), server.name().into());
        let Ok(samples) = result else {
            *shown = "failed".into();
            return line;
        };
        *shown = show(figure, value(figure, samples));
        if matches!(figure, Figure::Throughput | Figure::Latency) {
            *shown += &format!("; {}", show(Figure::Cpu, value(Figure::Cpu, samples)));
        }
        if figure != Figure::Memory {
            *per_second = format!("{:.0}", value(Figure::Throughput, samples));
            *p99 = duration(latency(samples, 0.99));
            *busy = format!("{:.0}%", 100.0 * quantile(samples.iter().map(|s| s.busy), 0.5));
        }
        if *server == Server::Ours {
            let ratio = against_the_best(row)
                .map(|(ratio, best)| format!("**{ratio:.2}x** {}", best.name()));
            let added = [Server::Plain, Server::Baseline].into_iter().filter_map(|other| {
                Some(format!("{:+.0}% on {}", 100.0 * over(row, other)?, other.name()))
            });
            *lead = Vec::from_iter(ratio.into_iter().chain(added)).join("; ");
        }
        line
    };
    row.results.iter().map(line).collect()
}

pub(super) fn against_the_best(row: &Row) -> Option<(f64, Server)> {
    let figure = row.workload.figure;
    let ours = value(figure, row.samples(Server::Ours)?);
    let rivals = row.results.iter().filter(|(server, _)| server.is_rival());
    let ratios = rivals.filter_map(|(server, result)| {
        let theirs = value(figure, result.as_ref().ok()?);
        Some((if figure == Figure::Throughput { ours / theirs } else { theirs / ours }, *server))
    });
    ratios.min_by(|a, b| a.0.total_cmp(&b.0))
}

/// What ours costs beyond `other`, each round against its neighbour, since the difference is small.
fn over(row: &Row, other: Server) -> Option<f64> {
    let pairs = row.samples(Server::Ours)?.iter().zip(row.samples(other)?);
    let cost = |sample: &Sample| match row.workload.figure {
        Figure::Memory => sample.bytes_per_operation,
        _ => sample.cpu_per_operation,
    };
    Some(quantile(pairs.map(|(ours, other)| cost(ours) / cost(other) - 1.0), 0.5))
}

fn value(figure: Figure, samples: &[Sample]) -> f64 {
    let median = |field: fn(&Sample) -> f64| quantile(samples.iter().map(field), 0.5);
    match figure {
        Figure::Cpu => median(|sample| sample.cpu_per_operation),
        Figure::Throughput => median(|sample| sample.per_second),
        Figure::Memory => median(|sample| sample.bytes_per_operation),
        Figure::Latency => latency(samples, 0.5),
    }
}

/// Over the requests of all rounds, as one round may have only a few.
fn latency(samples: &[Sample], rank: f64) -> f64 {
    quantile(samples.iter().flat_map(|sample| &sample.latencies).copied(), rank)
}

pub(super) fn quantile(values: impl Iterator<Item = f64>, rank: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * rank) as usize).copied().unwrap_or(f64::NAN)
}

fn show(figure: Figure, value: f64) -> String {
    match figure {
        Figure::Cpu => format!("{} CPU", duration(value)),
        Figure::Throughput => format!("{value:.0} per second"),
        Figure::Latency => format!("{} median", duration(value)),
        Figure::Memory => format!("{:.2} KiB", value / 1024.0),
    }
}

pub(super) fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-5 => format!("{:.2} µs", seconds * 1e6),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

/// Padded, so that it reads in a terminal too.
fn table(body: &[Line]) -> String {
    let head = HEADINGS.map(String::from);
    let widths: [usize; HEADINGS.len()] = std::array::from_fn(|column| {
        body.iter().chain([&head]).map(|line| line[column].chars().count()).max().unwrap_or(0)
    });
    let rule = widths.map(|width| "-".repeat(width));
    let padded = |line: &Line| {
        let cells = line.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    [&head, &rule].into_iter().chain(body).map(padded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::workloads::{Suite, Workload};

    fn costing(cpu: f64) -> Result<Vec<Sample>, String> {
        Ok(vec![Sample {
            cpu_per_operation: cpu,
            bytes_per_operation: 0.0,
            per_second: 1.0 / cpu,
            busy: 1.0,
            latencies: Vec::new(),
        }])
    }

    #[test]
    fn ours_is_compared_with_the_best_sdk_that_finished() {
        for figure in [Figure::Cpu, Figure::Throughput] {
            let workload = Workload { figure, ..Suite::Core.workloads(&[]).remove(0) };
            let lead = |official| {
                let results = vec![
                    (Server::Ours, costing(2.0)),
                    (Server::Official, official),
                    (Server::ProtocolSdk, costing(8.0)),
                    (Server::Floor, costing(1.0)),
                ];
                lines(&Row { workload: &workload, results })[0][HEADINGS.len() - 1].clone()
            };
            assert_eq!(lead(costing(4.0)), "**2.00x** official");
            assert_eq!(lead(Err("cut".into())), "**4.00x** protocol-sdk");
        }
    }
}
