const COLUMNS = 4; // that fit a laptop's screen with room to spare
const UNLABELLED = "(unlabelled)";
const CROSS_LINKS = ["SIMILAR", "COREF", UNLABELLED]; // They join sentences, so they are no tree's branches.

// By breadth-first search.
function spanningTree(root, neighbours) {
  const tree = { root, children: new Map([[root, []]]), branches: [], columns: 1 };
  const queue = [[root, 1]];
  for (const [node, column] of queue) {
    tree.columns = column;
    for (const [other, place] of neighbours[node].sort((a, b) => a[0] - b[0])) {
      if (tree.children.has(other)) continue;
      tree.children.set(other, []).get(node).push(other);
      tree.branches.push(place);
      queue.push([other, column + 1]);
    }
  }
  return tree;
}

// From the head or, if that is too wide, from the nearest node that makes it narrower.
function shallowTree(head, neighbours) {
  let best = spanningTree(head, neighbours);
  for (const node of best.children.keys()) {
    if (best.columns <= COLUMNS) break;
    const tree = spanningTree(node, neighbours);
    if (tree.columns < best.columns) best = tree;
  }
  return best;
}

// Each sentence as a tree that grows to the right, in reading order, so that no boxes overlap.
// Returns the links that are branches of a tree, and a cell for each node: its `column` and `row`,
// and its `depth` and `line` in an outline, where a node stands above its children.
function layOut(size, links) {
  const neighbours = Array.from({ length: size }, () => []);
  const dependents = new Set();
  links.forEach(([source, target, label], place) => {
    if (CROSS_LINKS.includes(label)) return;
    neighbours[source].push([target, place]);
    neighbours[target].push([source, place]);
    dependents.add(source);
  });

  const nodes = [...neighbours.keys()];
  const children = new Map();
  const branches = new Set();
  const roots = [];
  // Heads go first; what they don't reach hangs in a cycle.
  for (const head of [...nodes.filter((node) => !dependents.has(node)), ...nodes]) {
    if (children.has(head)) continue;
    const tree = shallowTree(head, neighbours);
    roots.push(tree.root);
    tree.children.forEach((own, node) => children.set(node, own));
    tree.branches.forEach((place) => branches.add(place));
  }

  if (!branches.size) {
    const rows = Math.ceil(size / COLUMNS);
    const cell = (node) => ({ column: Math.floor(node / rows), row: 1.3 * (node % rows), depth: 0, line: node });
    return { cells: nodes.map(cell), branches };
  }
  const cells = [];
  let [nextRow, nextLine] = [0, 0];
  function place(node, column) {
    const line = nextLine++;
    const rows = children.get(node).map((child) => place(child, column + 1));
    cells[node] = { column, depth: column, line, row: rows.length ? (rows[0] + rows.at(-1)) / 2 : nextRow++ };
    return cells[node].row;
  }
  for (const root of roots.sort((a, b) => a - b)) {
    place(root, 0);
    nextRow += 0.3;
    nextLine += 0.3;
  }
  return { cells, branches };
}
