// Draws the page's figures and, when served, keeps the page current by fetching it again.
"use strict";

const POLL_MILLISECONDS = 2000;
const drawn = new WeakMap();
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A card can change its width while the window keeps its own.
const resizer = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) {
      resizer.unobserve(target);
      Plotly.purge(target);
    } else if (contentRect.width && Math.abs(contentRect.width - target.querySelector("svg").clientWidth) > 1) {
      Plotly.Plots.resize(target);
    }
  }
});

async function drawFigures() {
  let painted = -Infinity;
  for (const element of document.querySelectorAll("[data-figure]")) {
    const source = element.dataset.figure;
    if (drawn.get(element) === source) continue;
    const { data, layout } = JSON.parse(source);
    // The list of buttons leaves out those of Plotly's that lead to its website.
    const config = { displaylogo: false, showTips: false, modeBarButtons: [["zoom2d", "pan2d", "toImage"]] };
    if (element.classList.contains("small")) config.displayModeBar = false;
    await Plotly.react(element, data, { ...layout, autosize: true }, config);
    drawn.set(element, source);
    resizer.observe(element);
    // Lets the browser paint the first figure at once, and the others in batches.
    if (performance.now() - painted > 300) {
      await pause(0);
      painted = performance.now();
    }
  }
}

// Makes `old` look like `fresh`, keeping its nodes, and with them zoom, selection and scroll position.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (fresh.dataset.figure) {
    old.dataset.figure = fresh.dataset.figure;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const spare = [...old.childNodes];
  const wanted = [...fresh.childNodes].map((child) => {
    const index = spare.findIndex((node) => node.nodeName === child.nodeName && node.id === child.id);
    if (index < 0) return child;
    const [kept] = spare.splice(index, 1);
    morph(kept, child);
    return kept;
  });
  for (const node of spare) node.remove();
  wanted.forEach((node, index) => {
    if (old.childNodes[index] !== node) old.insertBefore(node, old.childNodes[index] ?? null);
  });
}

async function stayCurrent() {
  let shown;
  for (;;) {
    await pause(POLL_MILLISECONDS);
    if (document.hidden) continue;
    let response, html;
    try {
      response = await fetch(location.href);
      html = response.status < 500 ? await response.text() : null;
    } catch {
      // The server has stopped. The last picture stays, and the next round tries again.
    }
    document.body.classList.toggle("disconnected", !html);
    if (!html || html === shown) continue;
    shown = html;
    if (response.redirected) history.replaceState(null, "", response.url);
    const fresh = new DOMParser().parseFromString(html, "text/html");
    const page = fresh.getElementById("page");
    if (!page) continue;
    document.title = fresh.title;
    morph(document.getElementById("page"), page);
    await drawFigures();
  }
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const code = target.nextElementSibling;
  getSelection().selectAllChildren(code);
  // Browsers offer the clipboard only to secure pages and localhost. Elsewhere the text stays selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(code.textContent);
  getSelection().removeAllRanges();
  target.textContent = "Copied";
  await pause(1500);
  target.textContent = "Copy";
});

drawFigures().then(() => {
  document.body.classList.add("drawn");
  if ("live" in document.body.dataset) stayCurrent();
});
