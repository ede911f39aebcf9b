// The writers of units.py, for the values that only the script shows.

function number(value) {
  if (value === 0 || value >= 100) return Math.round(value).toLocaleString("en-US");
  return value < 0.005 ? "<0.01" : String(Number(value.toFixed(value >= 10 ? 1 : 2)));
}

function size(value) {
  for (const unit of ["B", "KiB", "MiB", "GiB", "TiB"]) {
    if (value < 1023.5) return `${number(value).replace(",", "")} ${unit}`;
    value /= 1024;
  }
  return `${number(value)} PiB`;
}

const writers = {
  number,
  size,
  speed: (value) => `${size(value)}/s`,
  rate: (value) => `${number(value)}/s`,
  cores: (value) => (number(value) === "1" ? "1 core" : `${number(value)} cores`),
};

// Two written amounts as one, with the unit once if they share it.
function range(low, high) {
  if (low === high) return high;
  const [[amount, unit], [, otherUnit]] = [low, high].map((words) => words.split(" "));
  const isAlike = amount === "0" || unit?.replace(/s$/, "") === otherUnit?.replace(/s$/, "");
  return `${isAlike ? amount : low}\u2013${high}`;
}

function offset(seconds) {
  const whole = Math.round(seconds);
  const amounts = [whole / 86400, (whole / 3600) % 24, (whole / 60) % 60, whole % 60];
  const parts = amounts.map((amount, index) => amount >= 1 && Math.floor(amount) + "dhms"[index]);
  return parts.filter(Boolean).join(" ") || "0";
}

function moment(epochSeconds) {
  return `${new Date(epochSeconds * 1000).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}
