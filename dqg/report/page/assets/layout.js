// Each sentence as a tree that grows to the right, in reading order, so that no boxes overlap.
// Returns a column and a row for each node, and the links that are branches of a tree.
function layOut(size, links) {
  const neighbours = Array.from({ length: size }, () => []);
  const dependents = new Set();
  links.forEach(([source, target, label], place) => {
    if (label === "SIMILAR" || label === "(unlabelled)") return;
    neighbours[source].push([target, place]);
    neighbours[target].push([source, place]);
    dependents.add(source);
  });

  const nodes = [...neighbours.keys()];
  const children = new Map();
  const branches = new Set();
  const roots = [];
  // Heads go first; what they don't reach hangs in a cycle.
  for (const root of [...nodes.filter((node) => !dependents.has(node)), ...nodes]) {
    if (children.has(root)) continue;
    roots.push(root);
    children.set(root, []);
    const queue = [root];
    for (const node of queue) {
      for (const [other, place] of neighbours[node].sort((a, b) => a[0] - b[0])) {
        if (children.has(other)) continue;
        children.set(other, []).get(node).push(other);
        branches.add(place);
        queue.push(other);
      }
    }
  }

  if (!branches.size) {
    const rows = Math.ceil(size / 4);
    const cell = (node) => ({ column: Math.floor(node / rows), row: 1.3 * (node % rows) });
    return { cells: nodes.map(cell), branches };
  }
  const cells = [];
  let nextRow = 0;
  function place(node, column) {
    const rows = children.get(node).map((child) => place(child, column + 1));
    cells[node] = { column, row: rows.length ? (rows[0] + rows.at(-1)) / 2 : nextRow++ };
    return cells[node].row;
  }
  for (const root of roots.sort((a, b) => a - b)) {
    place(root, 0);
    nextRow += 0.3;
  }
  return { cells, branches };
}
