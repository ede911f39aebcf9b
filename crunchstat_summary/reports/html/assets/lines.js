// A chart's values, read back from its paths.

function svgElement(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

// The unbroken stretches of a path of M, L, H and V commands, each a list of [x, y].
// A point that only begins a step is no sample, and has a third item that says so.
function stretchesOf(path) {
  const stretches = [];
  const isInSteps = path.includes("H");
  let x, y;
  for (const [, command, operand] of path.matchAll(/([MLHV ])([^MLHV ]+)/g)) {
    if (command === "H") x = Number(operand);
    else if (command === "V") y = Number(operand);
    else [x, y] = operand.split(",").map(Number);
    if (command === "M") stretches.push([]);
    stretches.at(-1).push([x, y, isInSteps && command !== "H"]);
  }
  return stretches;
}

// The nearest sample's value, or undefined where the line is more than `slack` away.
function valueAt(stretches, time, slack) {
  const within = (margin) =>
    stretches.find((points) => points[0][0] - margin <= time && time <= points.at(-1)[0] + margin);
  const points = within(0) ?? within(slack);
  if (!points) return undefined;
  const index = points.findIndex(([x]) => x >= time);
  if (index <= 0) return points.at(index)[1];
  const [before, after] = [points[index - 1], points[index]];
  return (time - before[0] < after[0] - time ? before : after)[1];
}

function best(items, score) {
  return items.reduce((one, other) => (score(other) > score(one) ? other : one), items[0]);
}

// A series that is drawn through every sample.
class Line {
  constructor(path) {
    this.highs = this.lows = stretchesOf(path.getAttribute("d"));
    this.samples = this.highs.flat().filter(([, , beginsStep]) => !beginsStep);
  }

  // Its lowest and highest value at `time`.
  rangeAt(time, slack) {
    return [valueAt(this.lows, time, slack), valueAt(this.highs, time, slack)];
  }
}

// A series that is drawn as a band. Only its spikes are samples with a time of their own.
class Extent {
  constructor(path) {
    const outlines = path.getAttribute("d").split("z").filter(Boolean);
    const sides = outlines.map((outline) => outline.split("L"));
    this.highs = sides.flatMap(([out]) => stretchesOf(out));
    this.lows = sides.map(([, back]) => stretchesOf(`M${back}`)[0].reverse());
    this.spikes = stretchesOf(path.nextElementSibling.getAttribute("d").replaceAll("h0", "")).flat();
    this.samples = [...this.spikes, ...this.highs.flatMap((points) => this.middlesOf(points))];
  }

  // The middle of each step that has no spike to stand for it.
  middlesOf(points) {
    return points.flatMap(([end, y, beginsStep], index) => {
      const start = points[index - 1]?.[0];
      const hasSpike = this.spikes.some(([x, top]) => top === y && start <= x && x <= end);
      return beginsStep || hasSpike ? [] : [[(start + end) / 2, y]];
    });
  }

  rangeAt(time, slack) {
    const spike = this.spikes.find(([x]) => x === time);
    if (spike) return [spike[1], spike[1]];
    return [valueAt(this.lows, time, slack), valueAt(this.highs, time, slack)];
  }
}

class Chart {
  constructor(figure) {
    const { unit, factor, spacing } = figure.dataset;
    const keys = figure.querySelectorAll(".key");
    this.figure = figure;
    this.spacing = Number(spacing);
    this.drawing = figure.querySelector(".data");
    this.scales = [...figure.querySelectorAll("[data-top]")];
    this.title = figure.querySelector("h3").firstChild.textContent.trim();
    this.mode = figure.querySelector("h3 small");
    this.write = (value) => (value === undefined ? "-" : writers[unit](value * factor));
    this.lines = [...figure.querySelectorAll(".line")].map((path, index) => ({
      path,
      series: path.matches(".extent") ? new Extent(path) : new Line(path),
      label: keys[index].firstChild.textContent.trim(),
      readout: keys[index].lastElementChild,
      peak: keys[index].lastElementChild.textContent,
    }));
    const foreground = this.lines.filter(({ path }) => !path.matches(".backdrop"));
    this.sought = (foreground.length ? foreground : this.lines).map(({ series }) => series);
    this.samples = this.sought.flatMap(({ samples }) => samples);
    this.shade(this.lines[0]);
  }

  // The time of a spike within `slack`, even one under another line; else of the highest sample
  // there; else of the nearest. Where the line is level or has a gap, any time will do.
  snap(time, slack) {
    const nearness = ([x]) => -Math.abs(x - time);
    const within = (samples, margin) => samples.filter((sample) => -nearness(sample) <= margin);
    const tops = this.sought.flatMap(({ samples, highs }) => {
      const close = within(samples, slack).sort((one, other) => nearness(other) - nearness(one));
      if (!close.length) return [];
      const [x, y] = best(close, ([, value]) => value);
      const sides = [x - slack, x + slack].map((at) => valueAt(highs, at, slack) ?? y);
      return [{ x, y, rise: y - Math.max(...sides) }];
    });
    const spikes = tops.filter(({ rise }) => rise > 0);
    const top = best(spikes, ({ rise }) => rise) ?? best(tops, ({ y }) => y);
    return top?.x ?? best(within(this.samples, this.spacing), nearness)?.[0] ?? time;
  }

  peakTime() {
    return best(this.samples, ([, y]) => y)[0];
  }

  // Done here, since in the file it would be a second copy of the data.
  shade({ path, series }) {
    const areas = series.lows.map((points) =>
      `M${points[0][0]},0 ${points.map(([x, y]) => `${x},${y}`).join(" ")}V0z`);
    path.before(svgElement("path", { class: "area", d: areas.join("") }));
  }

  // A chart whose request dwarfs its use has a second scale.
  fit(toUse) {
    const chosen = this.scales.at(toUse ? -1 : 0);
    for (const scale of this.scales) scale.toggleAttribute("hidden", scale !== chosen);
    const [from, , span] = this.drawing.getAttribute("viewBox").split(" ");
    const { top } = chosen.dataset;
    this.drawing.setAttribute("viewBox", `${from} -${top} ${span} ${top}`);
  }

  // The values at `time`, or the peaks if it is null.
  show(time, slack) {
    this.mode.textContent = time === null ? "peak" : "at cursor";
    for (const { readout, peak, series } of this.lines) {
      if (time === null) readout.textContent = peak;
      else readout.textContent = range(...series.rangeAt(time, slack).map(this.write));
    }
  }

  toString() {
    const values = this.lines.map(({ label, readout }) => `${label} ${readout.textContent}`);
    return `${this.title}: ${values.join(", ")}`;
  }
}
