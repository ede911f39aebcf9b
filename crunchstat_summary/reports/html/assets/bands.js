// The containers of a timeline's band, so that the cursor can name them.

function barsOf(figure) {
  const lines = figure.dataset.roster.split("\n").filter(Boolean);
  return lines.map((line) => {
    const [lane, start, end, ...words] = line.split(" ");
    return { figure, lane: Number(lane), start: Number(start), end: Number(end), words };
  });
}

// The bar that runs at `time` in the lane nearest to `depth`, which goes from 0 to 1.
function barAt(bars, time, slack, depth) {
  const running = bars.filter(({ start, end }) => start - slack <= time && time <= end + slack);
  return best(running, ({ figure, lane }) => -Math.abs(lane + 0.5 - depth * figure.dataset.lanes));
}
