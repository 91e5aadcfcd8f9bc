const LINKS_LISTED = 30;

// One example: its questions, passages, graph and explanations.
class ExampleView {
  constructor({ runs, fullWeights }) {
    // `step` is the generated word whose sources are shown, if any.
    Object.assign(this, { runs, fullWeights, run: 0, step: null, explainer: runs[0].explainer });
    const handlers = { onChoose: (node) => this.choose(node), onHover: (node) => this.light(node) };
    this.drawing = new Drawing(byId("graph"), handlers);
    this.passages = new Passages(byId("passages"), {
      ...handlers,
      onRead: (word, told) => byId("word").replaceChildren(...(told ? [make("b", {}, `“${word}”`), `: ${told}.`] : [])),
    });
    byId("target").onchange = ({ target }) => this.choose(Number(target.value));
    byId("explainer").onchange = ({ target }) => {
      this.explainer = target.value;
      this.choose(this.node);
    };
    byId("word-explainer").onchange = () => this.choose(this.node);
    byId("threshold").value = runs[0].threshold;
    byId("threshold").oninput = () => {
      this.step = null;
      this.explain();
    };
  }

  show(example, run = this.run) {
    this.example = example;
    byId("example-id").textContent = `Example ${example.id}`;
    showQuestions(example, this.runs, (clicked, step) => {
      const keepsNode = clicked !== this.run && step === null;
      if (clicked !== this.run) this.switchRun(clicked);
      if (!keepsNode) this.choose(QUESTION, step);
    });
    this.showRun(example.runs[run] ? run : 0);
    this.choose(this.firstTarget());
  }

  // Another run's graph may number its nodes otherwise, so the chosen one is found by its text.
  switchRun(run) {
    const [node, text] = [this.node, this.graph?.nodes[this.node]?.[0]];
    this.showRun(run);
    const same = [...(this.graph?.nodes.keys() ?? [])].filter((each) => this.graph.nodes[each][0] === text);
    this.choose(least(same, (each) => Math.abs(each - node)) ?? this.firstTarget());
  }

  showRun(run) {
    this.run = run;
    this.output = this.example.runs[run];
    this.graph = this.example.graphs[this.output.graph];
    this.targets = this.output.why?.targets ?? {};
    this.passages.show(this.example, this.graph, this.output.selection);
    showCommand(this.example, this.runs[run].command);
    byId("command").hidden = Boolean(this.output.why);
    byId("controls").hidden = !this.output.why;
    byId("no-graph").hidden = Boolean(this.graph);
    for (const id of ["marks", "drawing", "panel"]) byId(id).hidden = !this.graph;
    if (!this.graph) return;

    this.links = [...this.graph.links, ...(this.output.why?.links ?? [])];
    this.drawing.show(this.graph, this.links, this.output.selection);
    const names = ["the question", ...this.graph.nodes.map(([text]) => shorten(text, 50))];
    byId("target").replaceChildren(...names.map((name, n) => new Option(name, n + QUESTION)));
    byId("target").options[0].hidden = questionOf(this.output) === undefined;
    // Words are weighed for one target of an example: its question, or else one node.
    this.weighed = Object.keys(this.targets).find((key) => this.targets[key].words);
    offer(byId("word-explainer"), Object.keys(this.targets[this.weighed]?.words ?? {}), byId("word-explainer").value);
  }

  firstTarget() {
    const { selection } = this.output;
    if (!this.graph || this.targets[`question ${QUESTION}`]) return QUESTION;
    return this.weighed ? Number(this.weighed.split(" ")[1]) : (selection?.indexOf(Math.max(...selection)) ?? 0);
  }

  choose(node, step = null) {
    Object.assign(this, { node, step, choices: new Map() });
    byId("target").value = node;
    for (const view of node === QUESTION ? ["question"] : ["selection", "stand_in"]) {
      const target = this.targets[`${view} ${node}`];
      for (const explainer of Object.keys(target?.strengths ?? {})) {
        const name = view === "stand_in" ? `${explainer} on the stand-in` : explainer;
        this.choices.set(name, { view, target, explainer });
      }
    }
    offer(byId("explainer"), [...this.choices.keys()], this.explainer);
    byId("threshold").parentElement.hidden = !this.choices.size;
    this.explain();
  }

  explain() {
    markQuestion(this.run, this.step);
    if (!this.graph) return;
    byId("threshold").nextElementSibling.textContent = Number(byId("threshold").value).toFixed(2);
    const ownView = this.node === QUESTION ? "question" : "selection";
    const choice = this.choices.get(byId("explainer").value) ?? { view: ownView, target: this.targets[`${ownView} ${this.node}`] };
    const source = this.output.why?.sources[this.step];
    const [aboutLinks, aboutWords] = [this.showLinks(choice), this.showWords(source)];
    const whose = this.runs.length > 1 ? `${this.runs[this.run].name}: ` : "";
    const caption = source ? wordSources(source) : [...aboutLinks, ...aboutWords];
    byId("caption").replaceChildren(whose, ...caption);

    const captionTellsChance = choice.target && choice.view === "selection";
    const chance = captionTellsChance ? undefined : this.output.selection?.[this.node];
    byId("node").replaceChildren(...(this.node === QUESTION ? [] : nodeDetails(this.graph, this.node, chance)));
    byId("word").replaceChildren();
    this.passages.mark("chosen", this.graph.nodes[this.node]?.[3]);
  }

  // Draws and lists the links that reach the threshold, and returns their part of the caption.
  showLinks({ view, target, explainer }) {
    const strengths = (target?.strengths?.[explainer] ?? []).map((thousandths) => thousandths / 1000);
    const ranked = strengths
      .map((strength, n) => ({ strength, place: target.candidates[n], weight: strength * target.units[explainer] }))
      .sort((one, other) => Math.abs(other.strength) - Math.abs(one.strength));
    const kept = ranked.filter(({ strength }) => Math.abs(strength) >= Number(byId("threshold").value));
    const fullWeight = this.fullWeights[explainer] ?? 1;
    this.drawing.explain(this.node, new Map(kept.map(({ place, weight }) => [place, weight])), fullWeight);
    const rows = kept.slice(0, LINKS_LISTED).map(({ place, weight }) =>
      weightRow(weight, digitsFor(ranked[0].weight), fullWeight, ...this.linkName(place)),
    );
    if (kept.length > rows.length) rows.push(make("li", {}, `and ${kept.length - rows.length} weaker`));
    byId("links").replaceChildren(...rows);

    const { edges } = this.runs[this.run];
    const notes = ` ${view === "stand_in" ? STAND_IN : ""} ${EDGE_NOTES[edges] ?? ""}`;
    if (!this.output.why) return ["Click a node or its words for its details.", notes];
    if (!target) return [`This run explained no ${view === "question" ? "questions; click a node" : "nodes"}.`, notes];
    const links = ranked.length
      ? linkSummary(kept.length, ranked.length, ranked[0].weight, fullWeight)
      : [edges === "none" ? "" : " No link can reach this prediction."];
    return [...prediction(view, target, this.graph.nodes[this.node]?.[0]), ...links, notes];
  }

  linkName(place) {
    const [source, target, label] = this.links[place];
    const [from, to] = [source, target].map((node) => this.graph.nodes[node][0]);
    return [`${from} `, label === UNLABELLED ? "–" : make("code", {}, label), ` ${to}`];
  }

  // Shades the passages by a generated word's attention, or else by the words' weights.
  // Returns the weights' part of the caption.
  showWords(source) {
    const explainer = byId("word-explainer").value;
    const weights = this.graph.words && this.targets[this.weighed]?.words[explainer];
    byId("word-explainer").parentElement.hidden = Boolean(source) || byId("word-explainer").length < 2;
    byId("links").classList.toggle("attention", Boolean(source));
    if (source) {
      const told = `attention when “${source.piece.trim()}” was written`;
      this.passages.shade("attention", new Map(source.attended), 1, (share) => `${fixed(share, 2)} of the ${told}`);
      byId("shading").textContent = `Shading is the ${told}.`;
      byId("links").replaceChildren(...source.attended.map(([place, share]) => weightRow(share, 2, 1, this.graph.words[place])));
      return [];
    }
    const fullWeight = this.fullWeights[explainer] ?? 1;
    const node = Number(this.weighed?.split(" ")[1]);
    const what = node === QUESTION ? "the question" : `the decision on “${this.graph.nodes[node]?.[0]}”`;
    this.passages.shade("weights", new Map(weights?.entries()), fullWeight, (weight) => `weight ${fixed(weight, digitsFor(weight))} in ${what}`);
    const key = `Shading is each word's weight in ${what}: blue supports it, orange opposes it, and full colour is ${fullWeight}.`;
    const invitation = this.output.why?.sources.length ? " Click a generated word for its sources." : "";
    byId("shading").textContent = (weights ? key : "") + invitation;
    return weights && node === this.node ? strongestWords(this.graph, weights) : [];
  }

  light(node) {
    this.passages.mark("lit", this.graph?.nodes[node]?.[3]);
    this.drawing.light(node);
  }
}

// Fills a menu, with `preferred` chosen if it is among the names. An empty menu is hidden.
function offer(menu, names, preferred) {
  menu.replaceChildren(...names.map((name) => new Option(name, name, false, name === preferred)));
  menu.parentElement.hidden = !names.length;
}
