const QUESTION = -1; // in place of a node
const LINKS_LISTED = 12;
const EDGE_NOTES = {
  none: "This model reads no edges.",
  full: "This model reads an edge between any two nodes; only an explanation's are drawn.",
  complement: "This model reads the edges that the parse lacks; only an explanation's are drawn.",
  shuffled: "This model reads the parse's edges, rewired at random.",
};

// One example: its questions, passages, graph and explanations.
class ExampleView {
  constructor(runs) {
    this.runs = runs;
    this.run = 0;
    this.drawing = new Drawing(byId("graph"), {
      onChoose: (node) => this.choose(node),
      onHover: (node) => this.light(node),
    });
    const nodeOf = ({ target }) => ("node" in target.dataset ? Number(target.dataset.node) : null);
    byId("passages").onmouseover = (event) => this.light(nodeOf(event));
    byId("passages").onmouseleave = () => this.light(null);
    byId("passages").onclick = (event) => nodeOf(event) !== null && this.choose(nodeOf(event));
    byId("target").onchange = ({ target }) => this.choose(Number(target.value));
    byId("explainer").onchange = ({ target }) => {
      this.explainer = target.value;
      this.explain();
    };
    this.explainer = runs[0].explainer;
    byId("threshold").value = runs[0].threshold;
    byId("threshold").oninput = () => this.explain();
  }

  show(example, run = this.run) {
    this.example = example;
    this.run = example.runs[run] ? run : 0;
    this.output = example.runs[this.run];
    this.graph = example.graphs[this.output.graph];
    this.targets = this.output.why?.targets ?? {};
    this.selection = this.output.selection ?? this.explainedSelection();
    byId("example-id").textContent = `Example ${example.id}`;
    this.showQuestions();
    this.words = showPassages(example, this.graph, this.selection);
    byId("no-graph").hidden = Boolean(this.graph);
    byId("drawing").hidden = !this.graph;
    if (!this.graph) return;

    this.links = [...this.graph.links, ...(this.output.why?.links ?? [])];
    this.drawing.show(this.graph, this.links, this.selection);
    const names = ["the question", ...this.graph.nodes.map(([text]) => shorten(text, 50))];
    byId("target").replaceChildren(...names.map((name, n) => new Option(name, n + QUESTION)));
    byId("target").options[0].hidden = this.questionOf(this.output) === undefined;
    const likeliest = this.selection?.indexOf(Math.max(...this.selection)) ?? 0;
    this.choose(this.targets[`question ${QUESTION}`] ? QUESTION : likeliest);
  }

  // A folder of `dqg explain` has no predictions but those that it explains.
  explainedSelection() {
    const targets = this.graph?.nodes.map((_, node) => this.targets[`selection ${node}`]);
    if (!targets?.every(Boolean)) return undefined;
    return targets.map(({ selected, probability }) => (selected ? probability : 1 - probability));
  }

  questionOf(output) {
    return output.prediction ?? output.why?.targets[`question ${QUESTION}`]?.question;
  }

  showQuestions() {
    const { example, runs } = this;
    const cells = (name, text, aside) =>
      [make("small", {}, name), make("span", {}, text), make("small", {}, aside)];
    const given = [["Answer", example.answer], ["Gold", example.question]].filter(([, text]) => text);
    const written = example.runs.map((output, run) => {
      const name = runs.length > 1 ? runs[run].name : "Generated";
      if (!output) return make("div", {}, ...cells(name, "(not scored on this example)"));
      const question = this.questionOf(output);
      if (question === undefined && runs.length === 1) return "";
      const onclick = () => {
        if (run !== this.run) this.show(example, run);
        if (this.graph && question !== undefined) this.choose(QUESTION);
      };
      const text = question === undefined ? "(selects only)" : question || "(empty)";
      const ariaCurrent = String(runs.length > 1 && run === this.run);
      return make("button", { onclick, ariaCurrent }, ...cells(name, text, scoreText(output)));
    });
    byId("questions").replaceChildren(...given.map((row) => make("div", {}, ...cells(...row))), ...written);
  }

  choose(node) {
    this.node = node;
    byId("target").value = node;
    this.choices = new Map();
    for (const view of node === QUESTION ? ["question"] : ["selection", "stand_in"]) {
      const target = this.targets[`${view} ${node}`];
      for (const explainer of Object.keys(target?.strengths ?? {})) {
        const name = view === "stand_in" ? `${explainer} on the stand-in` : explainer;
        this.choices.set(name, { view, target, explainer });
      }
    }
    byId("explainer").replaceChildren(...[...this.choices.keys()].map((name) => new Option(name, name)));
    if (this.choices.has(this.explainer)) byId("explainer").value = this.explainer;
    byId("controls").hidden = !this.output.why;
    this.explain();
  }

  explain() {
    const threshold = Number(byId("threshold").value);
    byId("threshold").nextElementSibling.textContent = threshold.toFixed(2);
    const choice = this.choices.get(byId("explainer").value);
    const strengths = choice?.target.strengths[choice.explainer] ?? [];
    const kept = strengths
      .map((thousandths, n) => [choice.target.candidates[n], thousandths / 1000])
      .filter(([, strength]) => Math.abs(strength) >= threshold)
      .sort((one, other) => Math.abs(other[1]) - Math.abs(one[1]));
    const whose = this.runs.length > 1 ? `${this.runs[this.run].name}: ` : "";
    const told = choice ? this.caption(choice, kept.length) : [this.whyNothing()];
    byId("caption").replaceChildren(whose, ...told, ` ${EDGE_NOTES[this.runs[this.run].edges] ?? ""}`);
    const rows = kept.slice(0, LINKS_LISTED).map((link) => this.linkRow(...link));
    if (kept.length > rows.length) rows.push(make("li", {}, `and ${kept.length - rows.length} weaker`));
    byId("links").replaceChildren(...rows);
    this.drawing.explain(this.output.why ? this.node : null, choice ? new Map(kept) : null);
  }

  caption({ view, target, explainer }, kept) {
    const model = view === "stand_in" ? " by the stand-in" : "";
    const asked =
      this.node === QUESTION
        ? `Why ask “${target.question ?? ""}”`
        : `Why is “${this.graph.nodes[this.node][0]}” ${target.selected ? "" : "not "}selected${model}?`;
    const probability = `Probability${this.node === QUESTION ? " per word" : ""} ${target.probability.toFixed(2)}`;
    const links = `${kept} of ${target.candidates.length} links reach the threshold`;
    return [make("b", {}, asked), ` ${probability}; ${links}. The largest weight is ${target.largest[explainer]}.`];
  }

  whyNothing() {
    if (!this.output.why) return "This page has no explanation of this example.";
    const view = this.node === QUESTION ? "question" : "selection";
    if (this.targets[`${view} ${this.node}`]) return "No link can reach this prediction.";
    return `This run explained no ${this.node === QUESTION ? "questions; click a node" : "nodes"}.`;
  }

  linkRow(place, strength) {
    const [source, target, label] = this.links[place];
    const [from, to] = [source, target].map((node) => this.graph.nodes[node][0]);
    const className = strength < 0 ? "opposes" : "supports";
    const ends = make("span", {}, `${from} `, label === "(unlabelled)" ? "–" : make("code", {}, label), ` ${to}`);
    return make("li", {}, make("b", { className }, fixed(strength, 2)), ends);
  }

  light(node) {
    markWords(this.words, "lit", this.graph?.nodes[node]?.[3]);
    this.drawing.light(node);
  }
}

function scoreText({ rouge, f1 }) {
  const scores = [["ROUGE-L", rouge], ["F1", f1]].filter(([, value]) => value !== undefined);
  return scores.map(([name, value]) => `${name} ${value.toFixed(0)}`).join(" · ");
}
