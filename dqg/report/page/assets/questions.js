// The rows above the passages: the answer, the gold question, and each run's question.

const QUESTION = -1; // in place of a node's number
const questionOf = (output) => output.prediction ?? output.why?.targets[`question ${QUESTION}`]?.question;

function scoreText({ rouge, f1 }) {
  const scores = [["ROUGE-L", rouge], ["F1", f1]].filter(([, value]) => value !== undefined);
  return scores.map(([name, value]) => `${name} ${value.toFixed(0)}`).join(" · ");
}

// Where the run stored each generated word's sources, the words can be clicked.
function generatedWords(example, output) {
  const question = questionOf(output);
  const sources = example.graphs[output.graph]?.words ? output.why?.sources : undefined;
  if (!sources?.length) return [question === undefined ? "(selects only)" : question || "(empty)"];
  const words = sources.flatMap(({ piece }, step) => {
    const word = make("span", { className: "piece", role: "button" }, piece.trim());
    word.dataset.step = step;
    return piece.trim() ? [/^\s/.test(piece) && step ? " " : "", word] : [piece];
  });
  // Explaining generates the question again in 32 bits, which can tip a close choice of word.
  const same = sources.map(({ piece }) => piece).join("").trim() === question?.trim();
  return same ? words : [question, make("br"), make("small", {}, "When explained: "), ...words];
}

// `onChoose` gets the run of the row that was clicked, and the step if a word was.
function showQuestions(example, runs, onChoose) {
  const row = (name, text, aside) =>
    make("div", {}, name, make("span", { className: "text" }, ...text), make("small", { className: "number" }, aside));
  const given = [["Answer", example.answer], ["Gold", example.question]].filter(([, text]) => text);
  const written = example.runs.map((output, run) => {
    const name = runs.length > 1 ? runs[run].name : "Generated";
    if (!output) return row(make("small", {}, name), ["(not scored on this example)"]);
    if (questionOf(output) === undefined && runs.length === 1) return "";
    const element = row(make("button", {}, name), generatedWords(example, output), scoreText(output));
    element.dataset.run = run;
    element.onclick = ({ target }) => onChoose(run, "step" in target.dataset ? Number(target.dataset.step) : null);
    return element;
  });
  byId("questions").replaceChildren(...given.map(([name, text]) => row(make("small", {}, name), [text])), ...written);
  oneTabStop(byId("questions"), "button, .piece");
}

function markQuestion(run, step) {
  for (const row of byId("questions").querySelectorAll("[data-run]")) {
    const current = Number(row.dataset.run) === run;
    row.setAttribute("aria-current", current);
    for (const word of row.querySelectorAll(".piece")) {
      word.setAttribute("aria-pressed", current && Number(word.dataset.step) === step);
    }
  }
}

// The parts are quoted for the shell already; command.py does that.
function showCommand(example, { text, start, folder, end }) {
  const [told, code, copy] = byId("command").children;
  const command = [start, example.ids, folder.replace(/NUMBER(?=\W*$)/, example.place), end].join(" ");
  const advice = example.ids ? text : "Its id cannot be written safely in a command.";
  told.textContent = `This page has no explanation of this example. ${advice}`;
  code.textContent = example.ids ? command : "";
  code.hidden = copy.hidden = !example.ids;
  copy.textContent = "Copy";
  copy.onclick = () => {
    getSelection().selectAllChildren(code); // It can be copied by hand if the browser refuses.
    navigator.clipboard?.writeText(command).then(() => (copy.textContent = "Copied"), () => {});
  };
}
