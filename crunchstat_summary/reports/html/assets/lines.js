// A chart's values, read back from its paths.

function svgElement(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

// The unbroken stretches of a path of M, L, H and V commands, each a list of [x, y].
function stretchesOf(path) {
  const stretches = [];
  let x, y;
  for (const [, command, operand] of path.matchAll(/([MLHV ])([^MLHV ]+)/g)) {
    if (command === "H") x = Number(operand);
    else if (command === "V") y = Number(operand);
    else [x, y] = operand.split(",").map(Number);
    if (command === "M") stretches.push([]);
    stretches.at(-1).push([x, y]);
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

class Chart {
  constructor(figure) {
    const { unit, factor } = figure.dataset;
    const keys = figure.querySelectorAll(".key");
    this.drawing = figure.querySelector(".data");
    this.scales = [...figure.querySelectorAll("[data-top]")];
    this.title = figure.querySelector("h3").firstChild.textContent.trim();
    this.mode = figure.querySelector("h3 small");
    this.write = (value) => (value === undefined ? "-" : writers[unit](value * factor));
    this.lines = [...figure.querySelectorAll(".line")].map((path, index) => ({
      path,
      stretches: stretchesOf(path.getAttribute("d")),
      label: keys[index].firstChild.textContent.trim(),
      readout: keys[index].lastElementChild,
      peak: keys[index].lastElementChild.textContent,
    }));
    this.shade(this.lines[0]);
  }

  // Done here, since in the file it would be a second copy of the data.
  shade({ path, stretches }) {
    const areas = stretches.map((points) => `M${points[0][0]},0 ${points.join(" ")}V0z`);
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
    for (const { readout, peak, stretches } of this.lines) {
      readout.textContent = time === null ? peak : this.write(valueAt(stretches, time, slack));
    }
  }

  toString() {
    const values = this.lines.map(({ label, readout }) => `${label} ${readout.textContent}`);
    return `${this.title}: ${values.join(", ")}`;
  }
}
