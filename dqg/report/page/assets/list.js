const PAGE = 60; // examples listed at a time
const FIGURES = { rouge: "ROUGE-L", f1: "selection F1", confidence: "log-probability" };

// What the list needs of an example. Its figures are means over the runs that have them.
function summarise(example) {
  const outputs = example.runs.filter(Boolean);
  const entry = { example, explained: outputs.some((output) => output.why) };
  for (const key of Object.keys(FIGURES)) {
    const values = outputs.map((output) => output[key]).filter((value) => value !== undefined);
    if (values.length) entry[key] = values.reduce((sum, value) => sum + value) / values.length;
    if (values.length > 1 && key !== "confidence") entry.spread ??= Math.max(...values) - Math.min(...values);
  }
  const asked = outputs.map((each) => each.prediction ?? each.why?.targets[`question ${QUESTION}`]?.question);
  const passages = example.context.flatMap((passage) => [passage.title, passage.text]);
  entry.title = example.question || asked[0] || example.id;
  entry.text = [example.id, example.answer, example.question, ...asked, ...passages].join("\n").toLowerCase();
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

function startBrowser({ runs, examples }) {
  const view = new ExampleView(runs);
  const entries = examples.map(summarise);
  const keys = orders(entries, runs.length > 1);
  byId("sort").append(...[...keys.keys()].map((name) => new Option(name)));

  function button(entry) {
    const aside = [scoreText(entry), entry.explained && "explained"].filter(Boolean).join(" · ");
    const element = make("button", {}, make("span", {}, entry.title), make("small", {}, aside));
    element.onclick = () => {
      byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
      element.setAttribute("aria-current", true);
      view.show(entry.example);
    };
    return element;
  }

  function extend(rest) {
    byId("list").append(...rest.slice(0, PAGE).map(button));
    if (rest.length <= PAGE) return;
    const more = make("button", { className: "supports" }, "Show more");
    more.onclick = () => {
      more.remove();
      extend(rest.slice(PAGE));
    };
    byId("list").append(more);
  }

  function refresh() {
    const terms = byId("search").value.toLowerCase().split(/\s+/);
    const key = keys.get(byId("sort").value);
    const rank = (entry) => (Number.isNaN(key(entry)) ? Number.MAX_VALUE : key(entry));
    const found = entries.filter((entry) => terms.every((term) => entry.text.includes(term)));
    found.sort((one, other) => rank(one) - rank(other));
    byId("count").textContent = `${found.length.toLocaleString("en")} of ${entries.length.toLocaleString("en")}`;
    byId("example").hidden = !found.length;
    byId("list").replaceChildren();
    extend(found);
    byId("list").scrollTop = 0;
    byId("list").firstChild?.click();
  }

  byId("search").oninput = byId("sort").onchange = refresh;
  refresh();
}

if (byId("list")) startBrowser(JSON.parse(byId("data").textContent));
