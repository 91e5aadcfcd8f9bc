// The sentences of the panel under an example. Each function returns a list of strings and elements.

const WORDS_NAMED = 5;
const NEGLIGIBLE = 0.1; // of the weight that is drawn at full width
const STAND_IN = "The stand-in is a small, separate GNN fitted to the gold labels, so this is not the model's own reasoning.";
const EDGE_NOTES = {
  none: "This model reads no edges.",
  full: "This model reads an edge between any two nodes; only an explanation's are drawn.",
  complement: "This model reads the edges that the parse lacks; only an explanation's are drawn.",
  shuffled: "This model reads the parse's edges, rewired at random.",
};

// Decimals that show two figures of a value.
const digitsFor = (value) => (value ? Math.min(5, Math.max(2, 1 - Math.floor(Math.log10(Math.abs(value))))) : 2);
const figure = (value, digits = digitsFor(value)) => numeral(fixed(value, digits));
const withCommas = (parts) => parts.flatMap((part, n) => (n ? [", ", ...part] : part));

// `chance` is its probability of selection, if that is to be told.
function nodeDetails(graph, node, chance) {
  const [text, type, tag] = graph.nodes[node];
  const facts = [`tag ${tag}`, type, graph.relevant?.[node] ? "★ in the gold labels" : "not in the gold labels"];
  const probability = chance === undefined ? [] : [" Probability of selection ", figure(chance, 2), "."];
  return [make("b", {}, `“${text}”`), `: ${facts.filter(Boolean).join(", ")}.`, ...probability];
}

function strongestWords(graph, weights) {
  const ranked = [...weights.entries()].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, WORDS_NAMED);
  const named = ranked.map(([place, weight]) => [`“${graph.words[place].trim()}” `, figure(weight, digitsFor(ranked[0][1]))]);
  return [" Words that weigh most: ", ...withCommas(named), "."];
}

// What is explained, how likely it is, and how much of that the edges are worth together.
function prediction(view, target, text) {
  // A node's stored probability is that of its predicted class, which may be "not selected".
  const told = (probability) => figure(Math.abs(target.selected === false ? 1 - probability : probability), 2);
  const asked =
    view === "question"
      ? "Why ask this?"
      : `Why is “${shorten(text, 60)}” ${target.selected ? "" : "not "}selected${view === "stand_in" ? " by the stand-in" : ""}?`;
  const parts = [make("b", {}, asked), view === "question" ? " Probability per word " : " Probability of selection ", told(target.probability)];
  if (target.graph_effect === undefined) return [...parts, "."];
  const on = view === "question" ? "" : " on this decision";
  const without = told(target.probability - target.graph_effect);
  return [...parts, ", and ", without, ` with no edges at all: the whole graph's effect${on} is `, figure(target.graph_effect), "."];
}

// Only weights in probability have a full weight under 1.
function linkSummary(kept, candidates, largest, fullWeight) {
  const parts = [` Links at the threshold or above: ${kept} of ${candidates}. The largest weight is `, figure(largest)];
  if (fullWeight >= 1) return [...parts, "; this explainer's weights only rank the links, and are no probabilities."];
  const verdict = Math.abs(largest) < NEGLIGIBLE * fullWeight ? ", which is negligible" : "";
  return [...parts, ` of probability${verdict}; full width is `, figure(fullWeight, 2), "."];
}

function wordSources({ piece, probability, copied }) {
  const parts = [make("b", {}, `Where is “${piece.trim()}” from?`), " Its probability is ", figure(probability, 2), "."];
  if (copied !== undefined) {
    const share = numeral(`${(100 * copied).toFixed(0)}%`);
    parts.push(copied > 0.5 ? " It was copied: " : " It was not copied: ", share, " of that came from copying.");
  }
  return [...parts, " The decoder attended most to these words."];
}

// A row of the panel's list: a value, a bar on the absolute scale, and what has that value.
function weightRow(weight, digits, fullWeight, ...name) {
  const row = make("li", {}, make("b", {}, figure(weight, digits)), make("i"), make("span", {}, ...name));
  return weigh(row, weight, fullWeight);
}
