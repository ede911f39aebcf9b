// The bar of links marks the section that is being read, and keeps its link in view.

const sectionBar = document.querySelector("nav");

function markSection() {
  const links = [...sectionBar.children];
  const topOf = ({ hash }) => document.querySelector(hash).getBoundingClientRect().top;
  const passed = links.filter((link) => topOf(link) < 3 * sectionBar.offsetHeight);
  const current = best(passed, topOf);
  if (current?.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  sectionBar.scrollLeft = current ? current.offsetLeft - sectionBar.clientWidth / 2 : 0;
}

addEventListener("scroll", markSection, { passive: true });
