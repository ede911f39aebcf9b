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

// In a notebook's frame the page has no address, and a link would load the notebook there.
sectionBar.addEventListener("click", (event) => {
  if (location.protocol !== "about:" || !event.target.hash) return;
  event.preventDefault();
  document.querySelector(event.target.hash).scrollIntoView();
});
