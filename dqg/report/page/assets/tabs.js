for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = [...tabs.querySelectorAll(":scope > .choices > button")];
  const panels = tabs.querySelectorAll(":scope > .panel");
  for (const chosen of buttons) {
    chosen.onclick = () =>
      buttons.forEach((button, place) => {
        button.setAttribute("aria-pressed", button === chosen);
        panels[place].hidden = button !== chosen;
      });
  }
}
