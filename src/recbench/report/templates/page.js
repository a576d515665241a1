"use strict";
// A hint above whatever is too wide for the screen.
for (const box of document.querySelectorAll(".scroll")) {
  const hint = Object.assign(document.createElement("p"), { className: "hint", hidden: true });
  hint.textContent = "Scroll sideways to see the rest \u2192";
  box.before(hint);
  const observer = new ResizeObserver(() => requestAnimationFrame(() => {
    hint.hidden = box.scrollWidth <= box.clientWidth + 1;
  }));
  [box, box.firstElementChild].forEach((element) => observer.observe(element));
}

// A link to a folded section opens it.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", () => document.querySelector(`details${link.hash}`)?.setAttribute("open", ""));
}

for (const details of document.querySelectorAll(".latex")) {
  const [button, text] = ["button", "textarea"].map((tag) => details.querySelector(tag));
  button.hidden = false;
  button.addEventListener("click", async () => {
    text.select();
    try {
      await navigator.clipboard.writeText(text.value);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: now copy it with the keyboard";
    }
  });
}
