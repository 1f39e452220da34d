//! Draws a cover in SVG: a post's title over a landscape that grows from it.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
pub(crate) struct Subject {
    pub(crate) title: String,
    pub(crate) topics: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Style {
    /// From the top down.
    sky: [&'static str; 2],
    sun: &'static str,
    /// From the farthest to the nearest.
    hills: [&'static str; 4],
    /// SVG attributes for the sun and the hills.
    brush: &'static str,
    text: &'static str,
    font: &'static str,
}

impl Style {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match &*name.trim().to_lowercase() {
            "ink" => Some(Self {
                sky: ["#faf6ec", "#f1ead8"],
                sun: "#c8402f",
                hills: ["#e6dfcd", "#bdb7a8", "#77736b", "#2b2a28"],
                brush: r##"stroke="#1d1c1a" stroke-width="3""##,
                text: "#1d1c1a",
                font: "Georgia, 'DejaVu Serif', serif",
            }),
            "neon" => Some(Self {
                sky: ["#0b0826", "#5b1670"],
                sun: "#ff3d9a",
                hills: ["#34125e", "#250e4b", "#170a36", "#0b0620"],
                brush: r##"stroke="#35f0ff" stroke-width="2.5""##,
                text: "#f4f0ff",
                font: "Verdana, 'DejaVu Sans', sans-serif",
            }),
            "watercolour" | "watercolor" => Some(Self {
                sky: ["#d9ecf5", "#fde3cc"],
                sun: "#f6a35c",
                hills: ["#b4b5dc", "#86b3c9", "#5fa59b", "#35786f"],
                brush: r#"fill-opacity="0.8" filter="url(#wet)""#,
                text: "#24404f",
                font: "Georgia, 'DejaVu Serif', serif",
            }),
            _ => None,
        }
    }
}

pub(crate) fn draw(subject: &Subject, style: Style) -> String {
    let Style { sky: [top, bottom], sun, hills, brush, text, font } = style;
    let title = lines(&subject.title, 24, 3);
    let (name, sun_y) = (escape(&title.join(" ")), 250 + pick(&title, 90));
    let hills: String = (0..).zip(hills).map(|(row, fill)| hill(&title, row, fill)).collect();

    let (mut lettering, mut y) = (String::new(), 60);
    let topics = lines(&subject.topics.join(" · "), 50, 1);
    for (lines, size, height) in [(&title, 58, 70), (&topics, 26, 54)] {
        for line in lines.iter().map(|line| escape(line)) {
            y += height;
            lettering += &format!("<text x=\"70\" y=\"{y}\" font-size=\"{size}\">{line}</text>\n");
        }
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1200 630" role="img">
<title>{name}</title>
<linearGradient id="sky" x2="0" y2="0.7">
<stop stop-color="{top}"/><stop offset="1" stop-color="{bottom}"/>
</linearGradient>
<filter id="wet">
<feTurbulence type="fractalNoise" baseFrequency="0.03" numOctaves="3"/>
<feDisplacementMap in="SourceGraphic" scale="4" xChannelSelector="R" yChannelSelector="G"/>
<feGaussianBlur stdDeviation="1.2"/>
</filter>
<rect width="1200" height="630" fill="url(#sky)"/>
<g {brush}>
<circle cx="1040" cy="{sun_y}" r="95" fill="{sun}"/>
{hills}</g>
<g fill="{text}" font-family="{font}">
{lettering}</g>
</svg>
"#
    )
}

/// It runs past the picture's edges, which hides its outline there.
fn hill(title: &[String], row: u64, fill: &str) -> String {
    let height = |column: i64| 360 + 55 * row + pick((title, row, column), 85);
    let mut path = format!("M-300 700V{}", height(-1));
    for column in 0..6 {
        let (x, from, to) = (column * 280 - 70 * row as i64, height(column - 1), height(column));
        path += &format!("C{0} {from} {0} {to} {x} {to}", x - 140);
    }
    format!("<path d=\"{path}H1500V700Z\" fill=\"{fill}\"/>\n")
}

/// A number below `limit` that looks random, but lets a post keep its cover from run to run.
fn pick(seed: impl Hash, limit: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish() % limit
}

/// SVG does not wrap text, and XML forbids control characters even when they are escaped.
fn lines(text: &str, columns: usize, most: usize) -> Vec<String> {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut lines: Vec<String> =
        textwrap::wrap(&text, columns).into_iter().map(Into::into).collect();
    if lines.len() > most {
        lines.truncate(most);
        lines[most - 1].push('…');
    }
    lines
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let subject = Subject { title: "<b>&\x1b\u{ffff}🦊".into(), topics: vec!["</g>".into()] };
        let svg = draw(&subject, Style::named("ink").unwrap());
        assert!(svg.contains(">&lt;b&gt;&amp; 🦊</text>") && svg.contains(">&lt;/g&gt;</text>"));
        assert!(!svg.contains(['\x1b', '\u{ffff}']));
    }

    #[test]
    fn a_long_title_is_wrapped_and_cut() {
        assert_eq!(lines("one two three four five", 8, 2), ["one two", "three…"]);
    }
}
