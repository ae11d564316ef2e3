// Draws the page's figures and, when served, keeps the page current by fetching it again.
"use strict";

const POLL_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 8000;
const drawn = new WeakMap();
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A card can change its width while the window keeps its own.
const resizer = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) {
      resizer.unobserve(target);
      Plotly.purge(target);
    } else if (contentRect.width && Math.abs(contentRect.width - target.querySelector("svg").clientWidth) > 1) {
      Plotly.Plots.resize(target).then(() => makeScalable(target));
    }
  }
});

// Printing gives no time to draw again, so the style sheet scales each figure to the paper.
function makeScalable(element) {
  for (const svg of element.querySelectorAll(".main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
}

// Round values for an axis of logarithms, however far it is zoomed.
function logTicks([start, end]) {
  const [low, high] = [10 ** start, 10 ** end];
  const within = (values) => values.filter((value) => low <= value && value <= high);
  const powers = Array.from({ length: Math.ceil(end - start) + 2 }, (_, more) => 10 ** (Math.floor(start) + more));
  const unit = 10 ** Math.floor(Math.log10((high - low) / 2));
  const even = (step) => Array.from({ length: 22 }, (_, more) => (Math.floor(low / step) + more) * step);
  const digits = (...leading) => powers.flatMap((power) => leading.map((digit) => digit * power));
  const ways = end - start < 0.8 ? [1, 2, 5].map((step) => even(step * unit)) : [digits(1, 2, 5), digits(1, 3), powers];
  const ticks = ways.map(within).find((values) => values.length <= 5) ?? within(powers).filter((_, at) => at % 3 === 0);
  return { tickvals: ticks.map(Math.log10), ticktext: ticks.map((value) => String(Number(value.toPrecision(6)))) };
}

// The panels of one group share their axes, and so their zoom.
let following = false;
async function follow(leader) {
  if (following) return;
  following = true;
  const update = {};
  for (const name of ["xaxis", "yaxis"]) {
    const { autorange, range } = leader.layout[name];
    Object.assign(update, autorange ? { [`${name}.autorange`]: true } : { [`${name}.range`]: [...range] });
  }
  const { tickvals, ticktext } = logTicks(leader.layout.xaxis.range);
  Object.assign(update, { "xaxis.tickvals": tickvals, "xaxis.ticktext": ticktext });
  const panels = [...leader.closest("[data-linked]").querySelectorAll(".figure")].filter((each) => drawn.has(each));
  await Promise.all(panels.map((each) => Plotly.relayout(each, update)));
  following = false;
}

async function drawFigures() {
  let painted = -Infinity;
  for (const element of document.querySelectorAll("[data-figure]")) {
    const source = element.dataset.figure;
    if (drawn.get(element) === source) continue;
    const { data, layout } = JSON.parse(source);
    // The list of buttons leaves out those of Plotly's that lead to its website.
    const config = { displaylogo: false, showTips: false, modeBarButtons: [["zoom2d", "pan2d", "toImage"]] };
    if (element.classList.contains("small")) config.displayModeBar = false;
    // Under a finger, a drag must scroll the page. The toolbar can still turn zooming on.
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    const group = element.closest("[data-linked]");
    const zoomed = group && [...group.querySelectorAll(".figure")].find((each) => each.layout?.xaxis);
    for (const name of zoomed ? ["xaxis", "yaxis"] : []) {
      const { autorange, range } = zoomed.layout[name];
      if (autorange === false) Object.assign(layout[name], { autorange, range: [...range] });
    }
    const { logarithms, range, autorangeoptions: whole } = layout.xaxis;
    if (logarithms) Object.assign(layout.xaxis, logTicks(range ?? [whole.minallowed, whole.maxallowed]));
    await Plotly.react(element, data, { ...layout, autosize: true }, config);
    if (group && !drawn.has(element)) element.on("plotly_relayout", (change) => change.autosize || follow(element));
    makeScalable(element);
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
  if (old.classList?.contains("copy")) return; // It may be telling what it has done.
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (fresh.dataset.figure || fresh.dataset.rows) {
    Object.assign(old.dataset, fresh.dataset);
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
      response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
      html = response.status < 500 ? await response.text() : null;
    } catch {
      // The server has stopped or stalls. The last picture stays, and the next round tries again.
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
    drawTables();
    await drawFigures();
  }
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const code = target.nextElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    getSelection().removeAllRanges();
    target.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only to secure pages and localhost, and their user may refuse it.
    target.textContent = "Selected: press Ctrl+C or ⌘C";
  }
  await pause(4000);
  target.textContent = "Copy";
});

drawTables();
drawFigures().then(() => {
  document.body.classList.add("drawn");
  if ("live" in document.body.dataset) stayCurrent();
});
