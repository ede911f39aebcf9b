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

class Chart {
  constructor(figure) {
    const { unit, factor, spacing } = figure.dataset;
    const keys = figure.querySelectorAll(".key");
    this.figure = figure;
    this.spacing = Number(spacing);
    this.isThinned = Boolean(figure.closest(".thinned"));
    this.drawing = figure.querySelector(".data");
    this.scales = [...figure.querySelectorAll("[data-top]")];
    this.title = figure.querySelector("h3").firstChild.textContent.trim();
    this.mode = figure.querySelector("h3 small");
    this.write = (value) => (value === undefined ? "-" : writers[unit](value * factor));
    this.lines = [...figure.querySelectorAll(".line")].map((path, index) => {
      const stretches = stretchesOf(path.getAttribute("d"));
      return {
        path,
        stretches,
        samples: stretches.flat().filter(([, , beginsStep]) => !beginsStep),
        label: keys[index].firstChild.textContent.trim(),
        readout: keys[index].lastElementChild,
        peak: keys[index].lastElementChild.textContent,
      };
    });
    this.samples = this.lines.flatMap(({ samples }) => samples);
    this.shade(this.lines[0]);
  }

  // The time of the highest sample within `slack`, so that a spike can't be missed; else of the
  // nearest. Where the line is level or has a gap, none is near, and any time will do.
  snap(time, slack, reach = this.spacing) {
    const within = (margin) => this.samples.filter(([x]) => Math.abs(x - time) <= margin);
    const nearness = ([x]) => -Math.abs(x - time);
    const close = within(slack).sort((one, other) => nearness(other) - nearness(one));
    return (best(close, ([, y]) => y) ?? best(within(reach), nearness))?.[0] ?? time;
  }

  peakTime() {
    return best(this.samples, ([, y]) => y)[0];
  }

  // Done here, since in the file it would be a second copy of the data.
  shade({ path, stretches }) {
    const areas = stretches.map((points) =>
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

  // The values at `time`, or the peaks if it is null. One from a nearby sample is marked with ~.
  show(time, slack) {
    this.mode.textContent = time === null ? "peak" : "at cursor";
    for (const { readout, peak, stretches, samples } of this.lines) {
      const value = time === null ? undefined : valueAt(stretches, time, slack);
      const isNearby = this.isThinned && value && !samples.some(([x]) => x === time);
      readout.textContent = time === null ? peak : (isNearby ? "~" : "") + this.write(value);
    }
  }

  toString() {
    const values = this.lines.map(({ label, readout }) => `${label} ${readout.textContent}`);
    return `${this.title}: ${values.join(", ")}`;
  }
}
