// Sorting and filtering.

const FOLDED_ROWS = 25; // as in tables.css and tables.html
const collator = new Intl.Collator("en", { numeric: true });

class Listing {
  constructor(root) {
    this.body = root.querySelector("tbody");
    this.rows = [...this.body.rows];
    this.unread = root.querySelector("noscript");
    this.headers = [...root.querySelectorAll("th")];
    this.input = root.querySelector(".filter input");
    this.unfold = root.querySelector(".unfold");
    this.tally = root.querySelector("output");
    this.total = this.tally.value;

    root.querySelector(".filter").hidden = false;
    this.input.addEventListener("input", () => this.show());
    // Going back to the page may fill the box again, and sends no input event.
    addEventListener("pageshow", () => setTimeout(() => this.input.value && this.show()));
    if (this.unread) {
      this.unfold.addEventListener("change", () => this.show(), { once: true });
      addEventListener("beforeprint", () => this.show(), { once: true });
    }
    for (const header of this.headers) {
      const onclick = () => this.sortBy(header);
      header.dataset.label = header.textContent; // a printer repeats no button on later pages
      header.replaceChildren(element("button", { textContent: header.textContent, onclick }));
    }
  }

  allRows() {
    if (this.unread) {
      const { content } = element("template", { innerHTML: this.unread.textContent });
      this.rows = [...this.rows, ...content.querySelectorAll("tbody > tr")];
      this.unread = null;
    }
    return this.rows;
  }

  // Figures start with the greatest and text with A. What is unknown comes last either way.
  sortBy(header) {
    const column = header.cellIndex;
    const isText = header.classList.contains("text");
    const ascends = header.ariaSort ? header.ariaSort === "descending" : isText;
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.ariaSort = ascends ? "ascending" : "descending";

    const keyed = this.allRows().map((row) => {
      const rank = row.dataset.ranks.split(",")[column];
      const text = row.cells[column].textContent.trim();
      return { row, rank: Number(rank), text, isUnknown: !rank && (!isText || text === "-") };
    });
    const compare = (a, b) => a.rank - b.rank || (isText ? collator.compare(a.text, b.text) : 0);
    keyed.sort((a, b) => a.isUnknown - b.isUnknown || (ascends ? compare(a, b) : compare(b, a)));
    this.rows = keyed.map(({ row }) => row);
    this.show();
  }

  // The rows that hold every word of the filter.
  show() {
    const words = this.input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => words.every((word) => textOf(row).includes(word));
    const matching = this.allRows().filter(matches);
    const fragment = new DocumentFragment();
    this.body.replaceChildren();
    for (const row of matching) fragment.append(row);
    this.body.append(fragment);
    this.tally.value = words.length ? `${number(matching.length)} of ${this.total}` : this.total;
    this.tally.dataset.filter = words.join(" ");
    if (this.unfold) {
      this.unfold.hidden = matching.length <= FOLDED_ROWS;
      this.unfold.lastElementChild.textContent = number(matching.length);
    }
  }
}

const rowTexts = new Map();

function textOf(row) {
  if (!rowTexts.has(row)) {
    const texts = Array.from(row.cells, (cell) => cell.textContent);
    if (row.querySelector(".status.bad")) texts.push("failed"); // as out of memory is, too
    rowTexts.set(row, texts.join(" ").toLowerCase());
  }
  return rowTexts.get(row);
}

for (const filter of document.querySelectorAll(".filter")) new Listing(filter.parentElement);
