// The page is complete without this script, which adds searching, sorting and paging.
"use strict";

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// A list that shows its first items, and filters them by the search box. Commas mean "or".
function pagedList(root, textOf, afterChange = () => {}) {
  const box = root.querySelector("[type=search]");
  const more = root.querySelector(".more");
  const [status, button] = more.children;
  const page = Number(root.dataset.list);
  const items = [...root.querySelectorAll(".item")];
  const texts = new Map(items.map((item) => [item, `${plain(textOf(item))} `]));
  let limit = page;

  function update() {
    const queries = plain(box?.value ?? "")
      .split(",")
      .map((query) => query.match(/\S+/g)?.map((word) => word.replace(/^(#|theme:)\d+$/, "$& ")))
      .filter(Boolean);
    const fits = (text) => queries.some((words) => words.every((word) => text.includes(word)));
    const found = items.filter((item) => !queries.length || fits(texts.get(item)));
    const shown = new Set(found.slice(0, limit));
    for (const item of items) item.hidden = !shown.has(item);
    button.hidden = shown.size === found.length;
    more.hidden = shown.size === items.length;
    status.textContent = found.length
      ? `Showing the first ${shown.size.toLocaleString("en")} of ${found.length.toLocaleString("en")}.`
      : "Nothing matches this search.";
    afterChange([...shown], items.filter((item) => item.hidden));
    return [...shown];
  }

  box?.addEventListener("input", () => {
    limit = page;
    update();
  });
  button.addEventListener("click", () => {
    const firstNew = limit;
    limit *= 3;
    update()[firstNew].querySelector("summary, a")?.focus();
  });
  root.querySelector(".controls")?.removeAttribute("hidden");

  function reveal(item) {
    box.value = "";
    limit = Math.max(limit, items.indexOf(item) + 1);
    update();
  }

  function showAll(query) {
    box.value = query;
    limit = items.length;
    update();
    box.focus();
  }
  return { items, update, reveal, showAll };
}

function claimList(root) {
  const order = document.getElementById("order");
  const themed = document.getElementById("themed");
  const headings = new Map([...root.querySelectorAll(".theme")].map((h) => [h.id, h]));
  const headingOf = (claim) => headings.get(claim.dataset.theme);
  // A claim whose parent is hidden is not set in, or it would seem to lie under another.
  const depthOf = (claim) => {
    const parent = claim.dataset.parent && document.getElementById(claim.dataset.parent);
    return parent && !parent.hidden ? depthOf(parent) + 1 : 0;
  };
  const textOf = (claim) =>
    [headingOf(claim)?.firstChild, claim.querySelector(".statement")]
      .map((element) => element?.textContent ?? "")
      .concat(claim.dataset.theme, claim.dataset.keywords)
      .join(" ");
  const list = pagedList(root, textOf, (shown, hidden) => {
    const inUse = new Set(themed.checked ? shown.map(headingOf) : []);
    const withMore = new Set(hidden.map(headingOf));
    for (const heading of headings.values()) {
      heading.hidden = !inUse.has(heading);
      heading.lastChild.hidden = !withMore.has(heading);
    }
    for (const claim of shown) claim.dataset.depth = themed.checked ? depthOf(claim) : 0;
  });
  for (const heading of headings.values()) {
    heading.lastChild.addEventListener("click", () => list.showAll(heading.id));
  }

  function valueOf(claim, key) {
    if (key === "id") return Number(claim.id.replace("claim-", ""));
    if (key === "statement") return plain(claim.querySelector(".statement").textContent);
    return Number(claim.querySelector(`summary .${key}`).dataset.value);
  }

  function sort() {
    const rising = order.value.startsWith("-");
    const values = new Map(list.items.map((c) => [c, valueOf(c, order.value.replace("-", ""))]));
    const untraced = (claim) => values.get(claim) === -1;
    const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0) * (rising ? 1 : -1);
    list.items.sort((a, b) => untraced(a) - untraced(b) || compare(values.get(a), values.get(b)));
    list.update();
  }

  // When grouped, each theme comes where its first claim would, and narrow claims follow theirs.
  function arrange() {
    sort();
    const under = Map.groupBy(list.items, (claim) => themed.checked && claim.dataset.parent || "");
    const family = (claim) => [claim, ...(under.get(claim.id) ?? []).flatMap(family)];
    const runs = new Map();
    for (const claim of (under.get("") ?? []).flatMap(family)) {
      const heading = themed.checked ? headingOf(claim) : undefined;
      if (!runs.has(heading)) runs.set(heading, []);
      runs.get(heading).push(claim);
    }
    document.getElementById("claim-list").append(...[...runs].flat(2).filter(Boolean));
  }

  const unpack = ({ target }) => {
    const packed = target.querySelector("noscript");
    if (packed) packed.outerHTML = packed.textContent;
  };

  root.addEventListener("toggle", unpack, true);
  order.addEventListener("change", arrange);
  themed.addEventListener("change", arrange);
  themed.parentElement.hidden = !headings.size && !root.querySelector("[data-parent]");
  sort();
  return list;
}

const claims = claimList(document.getElementById("claims"));
for (const root of document.querySelectorAll("#groups [data-list]")) {
  pagedList(root, (card) => card.querySelector(".name").textContent).update();
}
document.body.classList.add("paged");

function goTo(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.matches(".claim")) {
    if (target.hidden) claims.reveal(target);
    target.open = true;
    target.firstElementChild.focus({ preventScroll: true });
  }
  target?.scrollIntoView();
}

// Inside a notebook's frame, following a link would load the notebook itself.
document.addEventListener("click", (event) => {
  const hash = event.target.closest("a")?.getAttribute("href");
  if (!hash) return;
  const framed = location.protocol === "about:";
  if (framed) event.preventDefault();
  if (framed || hash === location.hash) goTo(hash);
});
addEventListener("hashchange", () => goTo(location.hash));
goTo(location.hash);
