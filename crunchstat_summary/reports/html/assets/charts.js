// One cursor and one zoom for all the charts of a stack.

const HINT =
  "Click to choose a point, drag to zoom, and drag with Shift to pan. " +
  "Keys: left and right move, P finds each peak, + and - zoom, and 0 resets.";
const BAND_HINT = " Up and down name each bar.";
const MOST_TICKS = 8;
const LEAST_DRAG_PIXELS = 6;
const LEAST_SECONDS = 4;
const MOST_ZOOM = 5000;
const CURSOR_STEPS = 50;
const CURSOR_SLACK = 0.005; // of the view
const EARLY_SHARE = 0.5; // before which a label is set to the right; as in charts.html

function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

class ChartStack {
  constructor(root) {
    this.root = root;
    this.seconds = Number(root.dataset.seconds);
    this.charts = [...root.querySelectorAll(".chart")].map((figure) => new Chart(figure));
    this.clock = root.querySelector(".clock");
    this.caption = this.clock.textContent;
    this.from = 0;
    this.span = this.seconds;
    this.bars = [...root.querySelectorAll(".band")].flatMap(barsOf);
    this.time = this.drag = this.bar = null;
    this.chosen = null; // the time to which the cursor goes back when the pointer leaves
    this.peakChart = -1;

    root.tabIndex = 0;
    root.addEventListener("keydown", (event) => this.onKey(event));
    root.addEventListener("focusout", ({ relatedTarget }) => {
      if (!root.contains(relatedTarget)) this.choose(null);
    });
    root.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType !== "touch") this.point(this.chosen);
    });
    for (const plot of root.querySelectorAll(".plot")) this.follow(plot);
    this.addControls();
  }

  addControls() {
    const button = (textContent, onclick) => element("button", { textContent, onclick });
    const controls = element("div", { className: "controls" });
    this.speaker = element("p", { className: "spoken", role: "status" });
    this.resetButton = button("Reset", () => this.reset());
    this.resetButton.ariaDisabled = true;
    controls.append(
      element("span", { textContent: HINT + (this.bars.length ? BAND_HINT : "") }),
      ...(this.root.querySelector(".fitted") ? [this.fitSwitch()] : []),
      button("Earlier", () => this.view(this.from - this.span / 2, this.span)),
      button("Later", () => this.view(this.from + this.span / 2, this.span)),
      button("Zoom in", () => this.zoomBy(0.5)),
      button("Zoom out", () => this.zoomBy(2)),
      this.resetButton,
    );
    this.root.prepend(controls, this.speaker);
  }

  fitSwitch() {
    const label = element("label");
    const onchange = ({ target }) => this.charts.forEach((chart) => chart.fit(target.checked));
    label.append(element("input", { type: "checkbox", onchange }), "Fit to use");
    return label;
  }

  follow(plot) {
    const timeAt = ({ clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      return this.from + clamp((clientX - left) / width, 0, 1) * this.span;
    };
    const figure = plot.closest("figure");
    const chart = this.charts.find((one) => one.figure === figure);
    const bars = this.bars.filter((bar) => bar.figure === figure);
    const pointAt = (event) => {
      const [time, slack] = [timeAt(event), this.span * CURSOR_SLACK];
      const { top, height } = plot.getBoundingClientRect();
      const bar = barAt(bars, time, slack, (event.clientY - top) / height);
      this.point(chart && !this.drag ? chart.snap(time, slack) : time, bar);
    };
    plot.append(element("div", { className: "cursor" }));
    plot.addEventListener("dblclick", (event) => {
      this.reset();
      pointAt(event);
    });
    plot.addEventListener("pointermove", (event) => {
      if (this.drag?.isPan) this.view(this.from + this.drag.time - timeAt(event), this.span);
      pointAt(event);
    });
    plot.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      plot.setPointerCapture(event.pointerId);
      this.drag = { x: event.clientX, time: timeAt(event), isPan: event.shiftKey || !figure };
      pointAt(event);
    });
    plot.addEventListener("pointerup", (event) => {
      const [drag, time] = [this.drag, timeAt(event)];
      const isClick = drag && Math.abs(event.clientX - drag.x) < LEAST_DRAG_PIXELS;
      this.drag = this.chosen = null;
      if (drag && !isClick && !drag.isPan) {
        this.view(Math.min(drag.time, time), Math.abs(time - drag.time));
      }
      pointAt(event);
      if (isClick) this.chosen = this.time;
    });
    plot.addEventListener("pointercancel", () => {
      this.drag = null;
      this.point(null);
    });
  }

  onKey(event) {
    const step = (this.span / CURSOR_STEPS) * (event.shiftKey ? 10 : 1);
    const action = {
      ArrowLeft: () => this.moveTo((this.time ?? this.from + this.span) - step),
      ArrowRight: () => this.moveTo((this.time ?? this.from) + step),
      ...(this.bars.length && { ArrowUp: () => this.nextBar(-1), ArrowDown: () => this.nextBar(1) }),
      p: () => this.nextPeak(),
      P: () => this.nextPeak(),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(this.seconds),
      "+": () => this.zoomBy(0.5),
      "=": () => this.zoomBy(0.5),
      "-": () => this.zoomBy(2),
      0: () => this.reset(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    this.speaker.textContent = [this.clock.textContent, ...this.charts].join(". ");
  }

  // The view follows a cursor that would leave it.
  moveTo(time) {
    this.choose(clamp(time, 0, this.seconds));
    this.view(clamp(this.from, this.time - this.span, this.time), this.span);
  }

  choose(time) {
    this.chosen = time;
    this.point(time);
  }

  nextPeak() {
    this.peakChart = (this.peakChart + 1) % this.charts.length;
    this.moveTo(this.charts[this.peakChart].peakTime());
  }

  nextBar(step) {
    const bar = this.bars[clamp(this.bars.indexOf(this.bar) + step, 0, this.bars.length - 1)];
    this.moveTo((bar.start + bar.end) / 2);
    this.point(this.time, bar);
    bar.figure.scrollIntoView({ block: "nearest" });
  }

  zoomBy(factor) {
    const isInView = this.time !== null && Math.abs(this.share(this.time) - 0.5) <= 0.5;
    const centre = isInView ? this.time : this.from + this.span / 2;
    const span = this.allowed(this.span * factor);
    this.view(centre - this.share(centre) * span, span);
  }

  reset() {
    this.view(0, this.seconds);
  }

  allowed(span) {
    return clamp(span, Math.max(LEAST_SECONDS, this.seconds / MOST_ZOOM), this.seconds);
  }

  share(time) {
    return (time - this.from) / this.span;
  }

  place(time) {
    return `${this.share(time) * 100}%`;
  }

  view(from, span) {
    this.span = this.allowed(span);
    this.from = clamp(from, 0, this.seconds - this.span);
    this.resetButton.ariaDisabled = this.span === this.seconds;
    for (const svg of this.root.querySelectorAll(".data")) {
      const [, top, , height] = svg.getAttribute("viewBox").split(" ");
      svg.setAttribute("viewBox", `${this.from} ${top} ${this.span} ${height}`);
    }
    for (const label of this.root.querySelectorAll("[data-at]")) {
      const share = this.share(label.dataset.at);
      label.setAttribute("x", this.place(label.dataset.at));
      label.classList.toggle("early", label.matches(".event") && share < EARLY_SHARE);
      label.toggleAttribute("hidden", share < -CURSOR_SLACK || share > 1 + CURSOR_SLACK);
    }
    this.drawTicks();
    this.point(this.time, this.bar);
  }

  drawTicks() {
    const steps = this.root.dataset.steps.split(" ").map(Number);
    const step = steps.find((one) => this.span / one <= MOST_TICKS) ?? this.span;
    const ticks = [];
    for (let at = Math.ceil(this.from / step) * step; at <= this.from + this.span; at += step) {
      ticks.push(svgElement("text", { x: this.place(at), y: "100%" }));
      ticks.at(-1).textContent = offset(at);
    }
    this.root.querySelector(".ticks").replaceChildren(...ticks);
  }

  // Put the cursor at `time`, or take it away if that is null.
  point(time, bar = null) {
    [this.time, this.bar] = [time, bar];
    this.root.classList.toggle("pointing", time !== null && Math.abs(this.share(time) - 0.5) < 0.51);
    for (const chart of this.charts) chart.show(time, this.span * CURSOR_SLACK);
    if (time === null) {
      this.clock.textContent = this.caption;
      return;
    }
    const { origin } = this.root.dataset;
    const anchor = this.drag && !this.drag.isPan ? this.drag.time : time;
    const date = origin && moment(Number(origin) + Math.round(time));
    this.clock.textContent = `At ${offset(time)}\n${bar ? bar.words.join(" ") : date}`;
    this.root.style.setProperty("--from", this.place(Math.min(anchor, time)));
    this.root.style.setProperty("--width", `${(Math.abs(time - anchor) / this.span) * 100}%`);
  }
}

for (const root of document.querySelectorAll(".charts")) {
  const panel = root.closest("[popover]");
  if (panel) panel.addEventListener("beforetoggle", () => new ChartStack(root), { once: true });
  else new ChartStack(root);
}
