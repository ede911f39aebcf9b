// Copying a snippet. Where the browser keeps the clipboard from the page, the text is selected.

for (const button of document.querySelectorAll(".copy")) {
  const code = button.closest(".snippet").querySelector("pre");
  button.hidden = false;
  button.ariaLive = "polite";
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
  });
}
