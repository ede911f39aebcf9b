// While a panel is open, the page behind it takes no focus.

for (const panel of document.querySelectorAll(".panel")) {
  const shield = (isOpen) => {
    for (const part of document.querySelectorAll("body > :not(.panel)")) part.inert = isOpen;
  };
  // It is lifted before the panel closes, so that the focus can go back to where it was.
  panel.addEventListener("beforetoggle", ({ newState }) => newState === "closed" && shield(false));
  panel.addEventListener("toggle", ({ newState }) => newState === "open" && shield(true));
}
