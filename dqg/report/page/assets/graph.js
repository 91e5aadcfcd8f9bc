// The graph: a button for each node, over an SVG of the links. It never needs to scroll sideways.

// In pixels. `bow` is the room on the right for links that curve round the boxes.
const TREE = { widest: 150, narrowest: 84, gap: 58, row: 38, bow: 40 };
const OUTLINE = { labels: 64, indent: 18, narrowest: 110, widest: 420, row: 36, bow: 34 };
const MARGIN = 8;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Each node's box: its `left` and `right`, and the `y` of its middle. Null if the trees are too wide.
function treeBoxes(cells, room) {
  const columns = 1 + Math.max(...cells.map((cell) => cell.column));
  const spare = room - 2 * MARGIN - TREE.bow + TREE.gap;
  const pitch = Math.min(TREE.widest + TREE.gap, spare / columns);
  if (pitch - TREE.gap < TREE.narrowest) return null;
  return cells.map(({ column, row }) => {
    const left = MARGIN + (spare - columns * pitch) / 2 + column * pitch;
    return { left, right: left + pitch - TREE.gap, y: MARGIN + (row + 0.5) * TREE.row };
  });
}

// The same for an outline: a line for each node, with the label of its branch in the left margin.
function outlineBoxes(cells, room) {
  const right = Math.min(room - OUTLINE.bow, OUTLINE.labels + OUTLINE.widest);
  const deepest = Math.max(...cells.map((cell) => cell.depth));
  const indent = Math.min(OUTLINE.indent, (right - OUTLINE.labels - OUTLINE.narrowest) / (deepest || 1));
  return cells.map(({ depth, line }) => ({
    left: OUTLINE.labels + depth * indent, right, y: MARGIN + (line + 0.5) * OUTLINE.row,
  }));
}

// A route has an SVG `path`, the last two points before its `end`, and a place for its `label`.
function curve(...points) {
  const middle = (axis) => [1, 3, 3, 1].reduce((sum, times, n) => sum + times * points[n][axis], 0) / 8;
  return { path: `M${points[0]} C${points.slice(1).join(" ")}`, end: points.slice(2), label: [middle(0), middle(1)] };
}

function bowRound(from, to, room) {
  const x = from.right + Math.min(1.2 * room, 16 + Math.abs(from.y - to.y) / 12);
  return curve([from.right, from.y], [x, from.y], [x, to.y], [to.right, to.y]);
}

function treeRoute(from, to, isBranch) {
  if (from.left === to.left) return bowRound(from, to, TREE.bow);
  const [start, end] = from.left < to.left ? [from.right, to.left] : [from.left, to.right];
  const middle = (start + end) / 2;
  if (!isBranch) {
    const lift = Math.abs(from.y - to.y) < TREE.row / 2 ? 0.7 * TREE.row : 0; // over the boxes between
    return curve([start, from.y], [middle, from.y - lift], [middle, to.y - lift], [end, to.y]);
  }
  // Branches part close to their parent, which leaves each a level stretch for its label.
  const child = from.left > to.left ? from : to;
  const fork = Math.min(start, end) + 14;
  const path = `M${start},${from.y} H${fork} V${to.y} H${end}`;
  return { path, end: [[fork, to.y], [end, to.y]], label: [child.left - 3, child.y - 8] };
}

function outlineRoute(from, to, isBranch) {
  if (!isBranch) return { ...bowRound(from, to, OUTLINE.bow), label: null };
  const [parent, child] = from.y < to.y ? [from, to] : [to, from];
  const x = (parent.left + child.left) / 2 - 2;
  const points = [[x, parent.y + 15], [x, child.y], [child.left, child.y]];
  if (from === child) points.reverse();
  return { path: `M${points.join(" L")}`, end: points.slice(1), label: [OUTLINE.labels - 4, child.y] };
}

function arrowhead([[fromX, fromY], [x, y]]) {
  const degrees = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  return svg("polygon", { points: "0,0 -7,-3.5 -7,3.5", transform: `translate(${x} ${y}) rotate(${degrees})` });
}

// Gives an element the colour of a weight's sign, and `--size`: from 0 to 1 on the absolute scale.
function weigh(element, weight, fullWeight) {
  element.classList.toggle("supports", weight >= 0);
  element.classList.toggle("opposes", weight < 0);
  element.style.setProperty("--size", Math.min(1, Math.abs(weight ?? 0) / fullWeight));
  return element;
}

class Drawing {
  constructor(container, { onChoose, onHover }) {
    Object.assign(this, { container, onChoose, buttons: [], edges: [] });
    onReach(container, ".node", (button) => onHover(Number(button.dataset.node)));
    container.onmouseout = () => onHover(null);
    // After the frame, because drawing changes the height of the very element that is observed.
    new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(container);
  }

  show(graph, links, selection) {
    Object.assign(this, layOut(graph.nodes.length, links), { links, room: null });
    this.buttons = graph.nodes.map(([text, type], node) => {
      const className = ["node", type, selection?.[node] > 0.5 && "selected"].filter(Boolean).join(" ");
      const label = make("span", {}, (graph.relevant?.[node] ? "★ " : "") + text);
      const button = make("button", { className, title: text, onclick: () => this.onChoose(node) }, label);
      button.dataset.node = node;
      return button;
    });
    this.edges = links.map(([source, target, label], place) => {
      const classes = ["edge", !this.branches.has(place) && "across", label === "COREF" && "coref", label === UNLABELLED && "unlabelled"];
      return svg("g", { class: classes.filter(Boolean).join(" "), "data-source": source, "data-target": target });
    });
    this.canvas = svg("svg", { "aria-hidden": true }, ...this.edges);
    const line = (button) => this.cells[button.dataset.node].line;
    this.container.replaceChildren(this.canvas, ...[...this.buttons].sort((a, b) => line(a) - line(b)));
    oneTabStop(this.container, ".node");
    this.fit();
  }

  // As trees where they fit the width, and otherwise as an outline.
  fit() {
    const room = this.container.clientWidth;
    if (!room || room === this.room || !this.buttons.length) return;
    this.room = room;
    const trees = treeBoxes(this.cells, room);
    const [boxes, route] = trees ? [trees, treeRoute] : [outlineBoxes(this.cells, room), outlineRoute];
    boxes.forEach(({ left, right, y }, node) =>
      Object.assign(this.buttons[node].style, { left: `${left}px`, width: `${right - left}px`, top: `${y}px` }),
    );
    this.container.style.height = `${Math.max(...boxes.map((box) => box.y)) + TREE.row / 2 + MARGIN}px`;
    this.links.forEach(([source, target, name, bothWays], place) => {
      const { path, end, label } = route(boxes[source], boxes[target], this.branches.has(place));
      const parts = [svg("path", { d: path })];
      if (!(bothWays ?? CROSS_LINKS.includes(name))) parts.push(arrowhead(end));
      if (label && name !== UNLABELLED) parts.push(svg("text", { x: label[0], y: label[1] }, name));
      this.edges[place].replaceChildren(...parts);
    });
  }

  // `weights` maps the place of each link that reaches the threshold to its weight.
  explain(node, weights, fullWeight) {
    this.buttons.forEach((button, each) => button.setAttribute("aria-pressed", each === node));
    this.edges.forEach((edge, place) => {
      edge.classList.toggle("kept", weights.has(place));
      weigh(edge, weights.get(place), fullWeight);
      if (weights.has(place)) this.canvas.append(edge); // Branches share stretches, and the last one shows.
    });
  }

  light(node) {
    this.buttons.forEach((button, each) => button.classList.toggle("lit", each === node));
  }
}
