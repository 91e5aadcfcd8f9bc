const PAGE = 60; // examples listed at a time
const FIGURES = { rouge: "ROUGE-L", f1: "selection F1", confidence: "log-probability" };

// Unicode does not write these as a plain letter and an accent.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ħ: "h", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };

// Text as search compares it: without case, accents or invisible characters, and with one kind of quote and dash.
function searchable(text) {
  return text
    .replace(/[\p{Quotation_Mark}`´ʻʼ′″]+/gu, "'")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\p{Cf}]/gu, "")
    .replace(/\p{Dash}/gu, "-")
    .replace(/[^\0-\x7f]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

// What the list needs of an example. Its figures are means over the runs that have them.
function summarise(example) {
  const outputs = example.runs.filter(Boolean);
  const entry = { example, explained: outputs.some((output) => output.why) };
  for (const key of Object.keys(FIGURES)) {
    const values = outputs.map((output) => output[key]).filter((value) => value !== undefined);
    if (values.length) entry[key] = values.reduce((sum, value) => sum + value) / values.length;
    if (values.length > 1 && key !== "confidence") entry.spread ??= Math.max(...values) - Math.min(...values);
  }
  const asked = outputs.map(questionOf);
  const passages = example.context.flatMap((passage) => [passage.title, passage.text]);
  entry.title = example.question || asked[0] || example.id;
  entry.text = [example.id, example.answer, example.question, ...asked, ...passages].join("\n");
  return entry;
}

// Each order's name, and a key to sort by; examples without the key go last.
function orders(entries, severalRuns) {
  const found = new Map();
  if (entries.some((entry) => entry.explained)) found.set("Explained first", (entry) => -entry.explained);
  found.set("In the data's order", (entry) => entry.example.place);
  for (const [key, name] of Object.entries(FIGURES)) {
    if (!entries.some((entry) => key in entry)) continue;
    const mean = severalRuns ? "mean " : "";
    found.set(`Highest ${mean}${name}`, (entry) => -entry[key]);
    found.set(`Lowest ${mean}${name}`, (entry) => +entry[key]);
  }
  if (entries.some((entry) => "spread" in entry)) found.set("Runs differ most", (entry) => -entry.spread);
  return found;
}

// What the reader had chosen, if they have come back to this page or reloaded it. A page in a
// sandboxed frame is refused storage, and then simply starts afresh.
function recall(describe) {
  try {
    const [storage, key] = [sessionStorage, `dqg report ${location.pathname}`];
    addEventListener("pagehide", () => storage.setItem(key, JSON.stringify(describe())));
    return performance.getEntriesByType("navigation")[0].type === "navigate" ? null : JSON.parse(storage.getItem(key));
  } catch {
    return null;
  }
}

function startBrowser({ shared, examples }) {
  const view = new ExampleView(shared);
  const entries = examples.map(summarise);
  const keys = orders(entries, shared.runs.length > 1);
  const list = byId("list");
  byId("sort").append(...[...keys.keys()].map((name) => new Option(name)));
  byId("explained").parentElement.hidden = !entries.some((entry) => entry.explained);

  function button(entry) {
    const aside = [scoreText(entry), entry.explained && "explained"].filter(Boolean).join(" · ");
    const element = make("button", {}, make("span", {}, entry.title), make("small", {}, aside));
    element.setAttribute("aria-current", entry.example === view.example);
    element.onclick = () => {
      for (const other of list.children) other.setAttribute("aria-current", other === element);
      view.show(entry.example);
      // On a phone the example is under the list, and on a laptop its top may have scrolled away.
      const { top } = byId("example").getBoundingClientRect();
      if (top < 0 || top > list.getBoundingClientRect().bottom) byId("example").scrollIntoView();
    };
    return element;
  }

  function extend(rest, count = PAGE) {
    list.append(...rest.slice(0, count).map(button));
    if (rest.length > count) {
      const onclick = ({ target }) => {
        const last = target.previousElementSibling;
        target.remove();
        extend(rest.slice(count));
        last.nextElementSibling.focus();
      };
      list.append(make("button", { className: "more", onclick }, "Show more"));
    }
    oneTabStop(list, "button");
  }

  // Lists the examples that match, and shows the one with this id, or else the first.
  function refresh(id) {
    const terms = searchable(byId("search").value).split(/\s+/).filter(Boolean);
    const matches = (entry) => terms.every((term) => (entry.searchable ??= searchable(entry.text)).includes(term));
    const found = entries.filter((entry) => (entry.explained || !byId("explained").checked) && matches(entry));
    const key = keys.get(byId("sort").value);
    const rank = (entry) => (Number.isNaN(key(entry)) ? Number.MAX_VALUE : key(entry));
    found.sort((one, other) => rank(one) - rank(other) || other.explained - one.explained || one.example.place - other.example.place);
    byId("count").textContent = `${found.length.toLocaleString("en")} of ${entries.length.toLocaleString("en")}`;
    byId("example").hidden = !found.length;
    const at = Math.max(0, found.findIndex((entry) => entry.example.id === id));
    if (found.length) view.show(found[at].example);
    list.replaceChildren();
    extend(found, PAGE + at);
    list.scrollTop = list.children[at]?.offsetTop ?? 0;
  }

  const [search, sort, explained, threshold] = ["search", "sort", "explained", "threshold"].map(byId);
  search.oninput = sort.onchange = explained.onchange = () => refresh();
  const earlier = recall(() => ({
    search: search.value, sort: sort.value, explained: explained.checked, threshold: threshold.value,
    id: view.example?.id, run: view.run, explainer: view.explainer,
    node: view.example && view.node !== view.firstTarget() ? view.node : null,
  }));
  if (earlier) {
    [search.value, threshold.value] = [earlier.search, earlier.threshold];
    if (keys.has(earlier.sort)) sort.value = earlier.sort;
    explained.checked = earlier.explained && !explained.parentElement.hidden;
    Object.assign(view, { run: earlier.run, explainer: earlier.explainer });
  }
  refresh(earlier?.id);
  if (earlier && view.example?.id === earlier.id && view.graph?.nodes[earlier.node]) view.choose(earlier.node);
}

if (byId("list")) startBrowser(JSON.parse(byId("data").textContent));
