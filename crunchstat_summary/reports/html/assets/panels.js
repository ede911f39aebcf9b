// An open panel is an entry in the history, so that Back closes it. The page behind takes no focus.

for (const panel of document.querySelectorAll(".panel")) {
  const shield = (isOpen) => {
    for (const part of document.querySelectorAll("body > :not(.panel)")) part.inert = isOpen;
  };
  const isInHistory = () => history.state?.panel === panel.id;
  // It is lifted before the panel closes, so that the focus can go back to where it was.
  panel.addEventListener("beforetoggle", ({ newState }) => {
    if (newState === "open" && !isInHistory()) history.pushState({ panel: panel.id }, "");
    if (newState === "closed") shield(false);
    if (newState === "closed" && isInHistory()) history.back();
  });
  panel.addEventListener("toggle", ({ newState }) => newState === "open" && shield(true));
  for (const event of ["popstate", "pageshow"]) {
    addEventListener(event, () => panel.togglePopover(isInHistory()));
  }
}
