// Copying a snippet. Where the browser keeps the clipboard from the page, the text is selected.

for (const button of document.querySelectorAll(".copy")) {
  const code = button.closest(".snippet").querySelector("pre");
  const label = button.textContent;
  button.hidden = false;
  button.ariaLive = "polite";
  button.addEventListener("blur", () => (button.textContent = label));
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      code.closest("details")?.setAttribute("open", "");
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
  });
}
