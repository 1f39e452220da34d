//! The desk's three agents. Each reads what the one before it wrote.

use a2a::prelude::*;

/// Each team, the beginnings of the words that point to it, and what it asks for first.
const TEAMS: [(&str, &[&str], &str); 3] = [
    ("billing", &["charg", "refund", "invoice", "pay", "bill"], "the invoice's number"),
    ("accounts", &["password", "login", "locked", "account"], "the account's email address"),
    ("engineering", &["crash", "error", "slow", "outage", "bug"], "the steps that lead to it"),
];
const URGENT: [&str; 5] = ["urgent", "asap", "immediately", "outage", "twice"];

async fn hand_over(turn: &Turn, text: String) -> Result<Outcome, AgentError> {
    turn.add_artifact(Artifact::new("ticket", text)).await?;
    Ok(Outcome::done())
}

fn field<'a>(ticket: &'a str, name: &str) -> Option<&'a str> {
    ticket.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

/// Makes a ticket of a complaint, and hides each word with as many digits as a card's number.
pub(crate) async fn reception(turn: Turn) -> Result<Outcome, AgentError> {
    let text = turn.text().replace(char::is_control, " ");
    let digits = |word: &str| word.chars().filter(char::is_ascii_digit).count();
    let words =
        text.split_whitespace().map(|word| if digits(word) > 12 { "[hidden]" } else { word });
    let words: Vec<_> = words.collect();
    if words.is_empty() {
        return Ok(Outcome::reject("Please say what is wrong."));
    }
    let mut ticket = format!("Complaint: {}", words.join(" "));
    if let Some(order) = words.iter().find(|word| word.starts_with('#') && digits(word) > 0) {
        ticket += &format!("\nOrder: {}", order.trim_end_matches(|c: char| !c.is_alphanumeric()));
    }
    hand_over(&turn, ticket).await
}

/// Picks the team with the most matching words, and a priority.
pub(crate) async fn analysis(turn: Turn) -> Result<Outcome, AgentError> {
    let ticket = turn.text();
    let complaint = field(&ticket, "Complaint").unwrap_or_default().to_lowercase();
    let hits = |stems: &[&str]| {
        let words = complaint.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| stems.iter().any(|stem| word.starts_with(stem))).count()
    };
    let best = TEAMS.iter().filter(|team| hits(team.1) > 0).max_by_key(|team| hits(team.1));
    let team = best.map_or("general support", |team| team.0);
    let priority = if hits(&URGENT) > 0 { "high" } else { "normal" };
    hand_over(&turn, format!("{ticket}\nTeam: {team}\nPriority: {priority}")).await
}

/// Decides the next step, and how soon it is due.
pub(crate) async fn specialist(turn: Turn) -> Result<Outcome, AgentError> {
    let ticket = turn.text();
    let Some(team) = field(&ticket, "Team") else {
        return Ok(Outcome::reject("The ticket has not been analysed."));
    };
    let needed = TEAMS.iter().find(|known| known.0 == team).map_or("more details", |team| team.2);
    let step = match field(&ticket, "Order") {
        Some(order) if team == "billing" => format!("review the charges of order {order}"),
        _ => format!("ask for {needed}"),
    };
    let due = if field(&ticket, "Priority") == Some("high") { "an hour" } else { "two days" };
    hand_over(&turn, format!("{ticket}\nNext: {step} within {due}")).await
}
