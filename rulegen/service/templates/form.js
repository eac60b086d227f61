// A case is sent from here, not by loading a page. So the browser's history never holds it, and a failure loses nothing.
// The listeners are on the document, since a field's name hides any property of its form that has the same.
const PATIENCE = 20_000; // milliseconds

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const main = document.querySelector("main");
  const address = new URL(main.dataset.address, location.href);
  const body = new URLSearchParams(new FormData(event.target));
  main.inert = true; // the answer must be for the values that are shown
  try {
    const response = await fetch(address, { method: "POST", body, signal: AbortSignal.timeout(PATIENCE) });
    const html = (await response.text()).split("</head>").pop(); // this page's policy would refuse that one's style
    const page = new DOMParser().parseFromString(html, "text/html");
    const answered = page.querySelector("main[data-address]");
    if (!answered) throw new Error("the reply is not the form");
    main.replaceWith(answered);
  } catch {
    main.inert = false;
    document.querySelector("#result")?.remove();
    document.querySelector("#unanswered").hidden = false;
  }
  history.replaceState(null, "", location.pathname); // without the anchor of a field that was needed
  document.querySelector("h1").focus();
  scrollTo(0, 0);
});

document.addEventListener("input", ({ target }) => {
  document.querySelector("#result")?.classList.add("outdated");
  if (target.type === "checkbox" && target.checked) {
    for (const box of target.closest(".boxes").querySelectorAll("input")) {
      if (!box.value !== !target.value) box.checked = false; // only "None of these" has no value
    }
  }
});

// A browser may keep a page that was left, whole, for its Back button.
addEventListener("pagehide", () => document.querySelector("main").replaceChildren());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
