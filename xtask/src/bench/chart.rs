//! The ratios against the best peer, as an SVG bar chart on a logarithmic scale.

use std::fmt::Write;

use super::contest::Row;
use super::report::against_the_best;

const LEFT: f64 = 210.0;
/// The width of one doubling.
const STEP: f64 = 90.0;
const ROW: usize = 22;
const GOAL: f64 = 2.0;

pub(super) fn render(rows: &[Row]) -> Result<String, std::fmt::Error> {
    let ratios = rows.iter().filter_map(|row| Some((&row.workload.name, against_the_best(row)?.0)));
    let ratios: Vec<_> = ratios.collect();
    let x = |ratio: f64| LEFT + STEP * ratio.clamp(0.5, 32.0).log2() + STEP;
    let (width, bottom) = (x(32.0) + 50.0, 40 + ROW * ratios.len());
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='22' font-weight='bold'>The best other SDK's cost over ours. Blue reaches 2×.</text>\n",
        bottom + 28
    );
    for ratio in [1.0, GOAL, 4.0, 8.0, 16.0, 32.0] {
        let (x, colour) = (x(ratio), if ratio == GOAL { "#222" } else { "#ccc" });
        writeln!(svg, "<path d='M{x} 34V{bottom}' stroke='{colour}'/>")?;
        writeln!(svg, "<text x='{x}' y='{}' text-anchor='middle'>{ratio}×</text>", bottom + 16)?;
    }
    for (index, (name, ratio)) in ratios.into_iter().enumerate() {
        let (y, colour) = (49 + ROW * index, if ratio >= GOAL { "#2b6cb0" } else { "#dd6b20" });
        let (from, to) = (x(1.0), x(ratio));
        writeln!(svg, "<text x='12' y='{}'>{name}</text>", y + 4)?;
        writeln!(svg, "<path d='M{from} {y}H{to:.0}' stroke='{colour}' stroke-width='14'/>")?;
        writeln!(svg, "<text x='{:.0}' y='{}'>{ratio:.1}</text>", to.max(from) + 5.0, y + 4)?;
    }
    Ok(svg + "</svg>\n")
}
