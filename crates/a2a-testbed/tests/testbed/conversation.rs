//! What an agent can read of the turns before its own.

use a2a::prelude::*;

use crate::support::*;

#[tokio::test]
async fn holds_direct_replies_questions_and_artifacts_in_the_order_of_their_turns() {
    let agent = testbed();
    let asked = agent.send("msg:one").await.unwrap().answer("ask").await.unwrap();
    let context = asked.context_id().unwrap();
    agent.send(Message::user("between").context(context)).await.unwrap();
    agent.send("another conversation").await.unwrap();
    let recalled = asked.answer("blue").await.unwrap().answer("recall").await.unwrap();
    assert_eq!(recalled.text(), "msg:one\nmsg:one\nask\nWhat next?\nbetween\nbetween\nblue\nblue");
}

#[tokio::test]
async fn last_gives_the_newest_turns_across_pages() {
    let agent = a2a::test::client(agent_fn(async |turn: Turn| {
        let Some(count) = turn.text().strip_prefix("last ").map(str::parse).transpose()? else {
            return Ok(if turn.text() == "0" { Outcome::ask("?") } else { Outcome::reply("ok") });
        };
        let earlier = turn.conversation().last(count).await?;
        Ok(Outcome::reply(earlier.iter().map(|e| e.message.text()).collect::<Vec<_>>().join(",")))
    }));
    let paused = agent.send("0").await.unwrap();
    let say = async |text: String| {
        agent.send(Message::user(text).context(paused.context_id().unwrap())).await.unwrap().text()
    };
    for number in 1..300 {
        say(number.to_string()).await;
    }
    // The oldest turn is now in the most recently updated record.
    agent.cancel(&paused.task().unwrap().id).await.unwrap();
    let all: Vec<_> = (0..300).map(|number| number.to_string()).collect();
    assert_eq!(say("last 1000".into()).await, all.join(","));
    assert_eq!(say("last 3".into()).await, "298,299,last 1000");
}
