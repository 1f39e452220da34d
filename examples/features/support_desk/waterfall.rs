//! Draws where a request's time went.

const WIDTH: f64 = 40.0;

/// One agent's share, in milliseconds since the first message was sent.
pub(crate) struct Hop {
    pub(crate) agent: String,
    pub(crate) start: f64,
    pub(crate) end: f64,
}

impl Hop {
    fn time(&self) -> f64 {
        self.end - self.start
    }
}

pub(crate) fn draw(hops: &[Hop], sla_ms: u32) -> String {
    let total = hops.last().map_or(0.0, |hop| hop.end);
    let columns = |ms: f64| (ms / total * WIDTH).clamp(0.0, WIDTH) as usize;
    let mut lines = Vec::new();
    for hop in hops {
        let bar = " ".repeat(columns(hop.start)) + &"█".repeat(columns(hop.time()).max(1));
        lines.push(format!("{:<10} {:>8.2} ms  {bar}", hop.agent, hop.time()));
    }
    if let Some(slowest) = hops.iter().max_by(|a, b| a.time().total_cmp(&b.time())) {
        lines.push(format!("Bottleneck: {}", slowest.agent));
    }
    let verdict = match hops.iter().find(|hop| hop.end > f64::from(sla_ms)) {
        Some(hop) => format!("breached by {:.2} ms, at {}", total - f64::from(sla_ms), hop.agent),
        None => "met".into(),
    };
    lines.push(format!("Total {total:.2} ms; SLA of {sla_ms} ms {verdict}"));
    lines.join("\n")
}

#[test]
fn names_the_slowest_hop_and_the_one_that_passed_the_sla() {
    let hops = [("a", 0.0, 5.0), ("b", 5.0, 30.0), ("c", 30.0, 40.0)];
    let hops = hops.map(|(agent, start, end)| Hop { agent: agent.into(), start, end });
    let late = draw(&hops, 35);
    assert!(
        late.contains("Bottleneck: b") && late.ends_with("breached by 5.00 ms, at c"),
        "{late}"
    );
    assert!(draw(&hops, 40).ends_with("met"));
}
