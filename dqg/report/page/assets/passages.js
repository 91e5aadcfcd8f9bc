const titled = (passage, ...text) => make("p", {}, passage.title && make("b", {}, passage.title), ...text);

// Gives a class to just these words, and to the spaces between two of them.
function markWords(words, name, places) {
  const marked = new Set(places);
  words.forEach(([word, space], place) => {
    word.classList.toggle(name, marked.has(place));
    space.classList.toggle(name, marked.has(place) && marked.has(place + 1));
  });
}

// The words that the model read. Returns the elements of each, and of the space after it.
function showWords(example, graph, selection) {
  const words = graph.words.map((text) =>
    [text.trimEnd(), text.endsWith(" ") ? " " : ""].map((part) => make("span", {}, part)),
  );
  const places = graph.nodes.map((node) => node[3]);
  places.forEach((own, node) => own.forEach((place) => (words[place][0].dataset.node = node)));
  markWords(words, "answer", graph.answer_words);
  markWords(words, "selected", places.filter((_, node) => selection?.[node] > 0.5).flat());
  let end = 0;
  const passages = example.context.map((passage, number) =>
    titled(passage, ...words.slice(end, (end += graph.passage_lengths[number])).flat()),
  );
  const selected = selection && make("span", { className: "selected" }, "selected phrase");
  const legend = make("div", { className: "legend" }, make("mark", {}, "answer"), selected);
  byId("passages").replaceChildren(...passages, legend);
  return words;
}

// Without a graph, only the answer can be marked, wherever it stands as whole words.
function showPlainPassages(example) {
  const answer = (example.answer ?? "").trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])(${answer})(?![\\p{L}\\p{N}])`, "iu");
  const findable = !/^(yes|no|)$/i.test(answer);
  const marked = (text) =>
    findable ? text.split(pattern).map((part, n) => (n % 2 ? make("mark", {}, part) : part)) : [text];
  byId("passages").replaceChildren(...example.context.map((each) => titled(each, ...marked(each.text))));
  return [];
}

function showPassages(example, graph, selection) {
  const squeezed = (texts) => texts.join("").replace(/\s/g, "");
  const original = example.context.map((passage) => passage.text);
  byId("passages").hidden = !original.length;
  byId("source").hidden = !graph?.words || squeezed(graph.words) === squeezed(original);
  byId("source").lastChild.replaceChildren(...example.context.map((each) => titled(each, each.text)));
  return graph?.words ? showWords(example, graph, selection) : showPlainPassages(example);
}
