//! Parts going up, and artifacts coming down.

use a2a_server::{Outcome, Turn, agent_fn};
use a2a_types::{Artifact, Part};
use serde_json::json;

use crate::support::{User, as_windows_saves, has};

#[test]
fn parts_keep_their_order_and_media_types() {
    let user = User::of_testbed();
    user.save("a.png", [0, 255]);
    let link = format!("{}/b.pdf", user.url());
    let flags = "--file a.png --text parts --file a.png --media-type x/y --data [1] --file";
    assert_eq!(
        user.json(&format!("send {flags} {link}"))["task"]["artifacts"][0]["parts"],
        json!([
            { "raw": "AP8=", "filename": "a.png", "mediaType": "image/png" },
            { "text": "parts" },
            { "raw": "AP8=", "filename": "a.png", "mediaType": "x/y" },
            { "data": [1] },
            { "url": link, "filename": "b.pdf", "mediaType": "application/pdf" },
        ])
    );
    has(&user.text("send parts --file a.png"), "File: a.png (image/png, 2 bytes)");
    user.fails("send --media-type x/y --text hi", 2, "A2ACLI_ERR_USAGE");
}

#[test]
fn data_is_read_as_windows_saves_it_or_refused_with_the_cause() {
    let user = User::of_testbed();
    for saved in as_windows_saves("{\"é\": [123456789012345678901234567890, {}]\n}\n") {
        user.save("data.json", saved);
        let shown = "Data:\n  {\n    \"é\": [\n      123456789012345678901234567890,\n      {}\n    ]\n  }\n\n";
        has(&user.text("send parts --data data.json"), shown);
    }
    for (saved, cause) in [(&b"\"\xe9\""[..], "not UTF-8"), (b"{\n1}", "line 2")] {
        user.save("data.json", saved);
        has(&user.fails("send --data data.json", 2, "A2ACLI_ERR_USAGE"), cause);
    }
}

#[test]
fn a_download_stays_in_its_folder_and_overwrites_nothing() {
    let agent = agent_fn(async |turn: Turn| {
        let (absolute, long) = (turn.text(), "é".repeat(300));
        for name in ["../up", &absolute, "..\\back", "..", ".env", "mine.txt", "a\x1bb", &long] {
            turn.add_artifact(Artifact::new("", Part::file(name, "", "theirs"))).await?;
        }
        Ok(Outcome::done())
    });
    let user = User::of(agent, |server, _| server);
    user.save("out/mine.txt", "mine");
    let id = user.start(user.path("absolute").to_str().unwrap());
    user.text(&format!("task download {id} --dir out"));

    let names = |folder| {
        let entries = std::fs::read_dir(user.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    };
    assert_eq!(names(""), [".env", "out"]);
    let long = "é".repeat(100);
    let safe = ["ab", "absolute", "artifact", "back", "env", "mine-1.txt", "mine.txt", "up", &long];
    assert_eq!(names("out"), safe);
    assert_eq!(std::fs::read(user.path("out/mine.txt")).unwrap(), b"mine");
}
