const titled = (title, ...text) => make("p", {}, title && make("b", {}, title), ...text);

// The passages of one example, word by word as the model read them where the run stored that.
class Passages {
  constructor(container, { onChoose, onHover, onRead }) {
    Object.assign(this, { container, words: [], spaces: [] });
    const nodeOf = (word) => ("node" in word.dataset ? Number(word.dataset.node) : null);
    onReach(container, ".word", (word) => onHover(nodeOf(word)));
    container.onmouseout = () => onHover(null);
    for (const type of ["click", "focusin"]) {
      container.addEventListener(type, ({ target }) => {
        if (!this.words.includes(target)) return;
        if (type === "click" && nodeOf(target) !== null) onChoose(nodeOf(target));
        onRead(target.textContent, target.title);
      });
    }
  }

  show(example, graph, selection) {
    this.container.hidden = !example.context.length;
    this.words = (graph?.words ?? []).map((text) => make("span", { className: "word", role: "button" }, text.trimEnd()));
    this.spaces = (graph?.words ?? []).map((text) => make("span", {}, text.endsWith(" ") ? " " : ""));
    const passages = graph?.words ? this.asRead(example, graph, selection) : plainPassages(example);
    this.container.replaceChildren(...passages);
    oneTabStop(this.container, ".word");
    showGiven(example, graph);
  }

  asRead(example, graph, selection) {
    const places = graph.nodes.map((node) => node[3]);
    places.forEach((own, node) => own.forEach((place) => (this.words[place].dataset.node = node)));
    this.mark("title", graph.title_words);
    this.mark("answer", graph.answer_words);
    this.mark("selected", places.filter((_, node) => selection?.[node] > 0.5).flat());
    let end = 0;
    return graph.passage_lengths.map((length, number) => {
      const words = this.words.slice(end, end + length).flatMap((word, n) => [word, this.spaces[end + n]]);
      end += length;
      const titleWasRead = words.some((word) => word.classList.contains("title"));
      return titled(titleWasRead ? null : example.context[graph.order?.[number] ?? number].title, ...words);
    });
  }

  // Gives a class to just these words, and to the spaces between two of them.
  mark(name, places) {
    const marked = new Set(places);
    this.words.forEach((word, place) => {
      word.classList.toggle(name, marked.has(place));
      this.spaces[place].classList.toggle(name, marked.has(place) && marked.has(place + 1));
    });
  }

  // `values` maps a word's place to its weight or attention, which `describe` puts into words.
  shade(kind, values, fullValue, describe) {
    this.container.className = kind;
    this.words.forEach((word, place) => {
      weigh(word, values.get(place), fullValue);
      word.title = values.has(place) ? describe(values.get(place)) : "";
    });
  }
}

// Without a graph, only the answer can be marked, wherever it stands as whole words.
function plainPassages(example) {
  const answer = (example.answer ?? "").trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])(${answer})(?![\\p{L}\\p{N}])`, "iu");
  const findable = !/^(yes|no|)$/i.test(answer);
  const marked = (text) =>
    findable ? text.split(pattern).map((part, n) => (n % 2 ? make("mark", {}, part) : part)) : [text];
  return example.context.map(({ title, text }) => titled(title, ...marked(text)));
}

// Offers the passages as the data has them, if the model read only part of them, or in another order or wording.
function showGiven({ context }, graph) {
  const squeezed = (texts) => texts.join("").replace(/[^\p{L}\p{N}]/gu, "");
  const order = graph?.order ?? [...context.keys()];
  const read = graph?.words?.filter((_, place) => !graph.title_words?.includes(place));
  const changes = [
    graph?.narrowed && "only in part",
    order.some((given, number) => given < order[number - 1]) && "in another order",
    read && !graph.narrowed && squeezed(read) !== squeezed(order.map((given) => context[given].text)) && "with words replaced",
  ].filter(Boolean);
  const [summary, body] = byId("source").children;
  byId("source").hidden = !changes.length;
  summary.textContent = `The passages as given (the model read them ${changes.join(" and ")})`;
  body.replaceChildren(...context.map(({ title, text }) => titled(title, text)));
}
