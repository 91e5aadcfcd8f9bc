const BOX = { width: 126, gap: 62, row: 44, margin: 12, line: 19, bow: 46 };
const FILLS = { verb: "#fdf0d5", argument: "#e6eef8", modifier: "#f1e9f6" };
const MIN_ZOOM = 0.8; // A wider graph scrolls, so that its words stay readable.
const MAX_PIXELS = 8000; // Browsers refuse a larger canvas.
const FONT = getComputedStyle(document.body).fontFamily.replaceAll('"', "");

const GRAPH_STYLE = Object.entries({
  node: {
    label: "data(label)", shape: "round-rectangle", width: BOX.width, height: "data(height)",
    "background-color": "data(fill)", "border-width": 1, "border-color": "#b6bfcc",
    "font-family": FONT, "font-size": 12, color: "#1c2430", "text-valign": "center",
    "text-wrap": "wrap", "line-height": 1.15, "overlay-opacity": 0, "z-index-compare": "manual",
    "z-index": 1,
  },
  "node.selected": { "border-width": 2.5, "border-color": "#17794f" },
  "node.target": { "background-color": "#1c2430", color: "white" },
  "node.lit": { "underlay-color": "#2563a8", "underlay-opacity": 0.25, "underlay-padding": 4 },
  edge: {
    label: "data(label)", width: 1.2, "curve-style": "bezier", events: "no",
    "line-color": "data(colour)", "target-arrow-color": "data(colour)", "arrow-scale": 0.8,
    "font-family": FONT, "font-size": 10, color: "#5b6675", "text-background-color": "white",
    "text-background-opacity": 0.9, "text-background-padding": 1,
  },
  "edge.directed": { "target-arrow-shape": "triangle" },
  "edge.leftwards": { "source-endpoint": "-50% 0", "target-endpoint": "50% 0" },
  "edge.rightwards": { "source-endpoint": "50% 0", "target-endpoint": "-50% 0" },
  "edge.across": {
    "curve-style": "unbundled-bezier", "control-point-distances": "data(bend)",
    "line-style": "dashed", label: "",
  },
  "edge.aside": { "source-endpoint": "50% 0", "target-endpoint": "50% 0", "edge-distances": "endpoints" },
  "edge.weak": { "line-opacity": 0.6 },
  "edge.absent": { display: "none" },
  "edge.kept": {
    width: "data(width)", color: "data(colour)", "font-weight": "bold", "z-index": 2,
    label: "data(label)", "line-style": "solid", "line-opacity": 0.7, "z-index-compare": "manual",
  },
  "edge.kept[?unlabelled]": { "z-index": 0, "line-opacity": 0.4 }, // They would bury the words.
  core: { "active-bg-opacity": 0 },
}).map(([selector, style]) => ({ selector, style }));

// At most two lines.
function boxLabel(text) {
  if (text.length <= BOX.line) return text;
  const space = text.lastIndexOf(" ", BOX.line);
  const end = space > 0 ? space : BOX.line;
  return `${text.slice(0, end)}\n${shorten(text.slice(end).trim(), BOX.line)}`;
}

class Drawing {
  constructor(container, { onChoose, onHover }) {
    this.container = container;
    // The page scrolls; the graph neither pans nor zooms.
    this.cy = cytoscape({
      container, style: GRAPH_STYLE, userPanningEnabled: false, userZoomingEnabled: false,
      boxSelectionEnabled: false, autoungrabify: true, autounselectify: true,
    });
    this.cy.on("tap", "node", ({ target }) => onChoose(target.data("place")));
    this.cy.on("mouseover mouseout", "node", ({ target, type }) => {
      const over = type === "mouseover";
      container.style.cursor = over ? "pointer" : "";
      container.title = over ? target.data("hint") : "";
      onHover(over ? target.data("place") : null);
    });
    container.addEventListener("pointerleave", () => onHover(null));
    // Cytoscape remembers where its container is, and text above may have moved it.
    container.addEventListener("pointerenter", () => this.cy.resize());
    addEventListener("resize", () => this.fit());
  }

  show(graph, links, selection) {
    const { cells, branches } = layOut(graph.nodes.length, links);
    const position = ({ column, row }) => ({ x: column * (BOX.width + BOX.gap), y: row * BOX.row });
    const nodes = graph.nodes.map(([text, type, tag], place) => {
      const label = boxLabel((graph.relevant?.[place] ? "★ " : "") + text);
      const chance = selection ? `; chance of selection ${selection[place].toFixed(2)}` : "";
      const data = {
        id: `n${place}`, place, label, hint: `${text} (${tag})${chance}`,
        fill: FILLS[type] ?? "#f5f7fa", height: label.includes("\n") ? 36 : 26,
      };
      return { data, position: position(cells[place]), classes: selection?.[place] > 0.5 ? "selected" : "" };
    });
    const edges = links.map(([source, target, label, bothWays], place) => {
      const unlabelled = label === "(unlabelled)";
      const directed = !(bothWays ?? (unlabelled || label === "SIMILAR"));
      const way = cells[source].column > cells[target].column ? "leftwards" : "rightwards";
      const aside = cells[source].column === cells[target].column; // It bows round the boxes.
      const level = Math.abs(cells[source].row - cells[target].row) < 0.6;
      const downwards = cells[source].row < cells[target].row;
      const data = {
        id: `e${place}`, source: `n${source}`, target: `n${target}`, place, unlabelled,
        label: unlabelled ? "" : label, colour: "#9aa4b2", width: 1,
        bend: (downwards ? -1 : 1) * (aside ? 70 : level ? 50 : 4),
      };
      const classes = [branches.has(place) ? way : "across", aside && "aside", directed && "directed"];
      return { data, classes: classes.filter(Boolean) };
    });
    this.cy.elements().remove();
    this.cy.add([...nodes, ...edges]);
    this.fit();
  }

  fit() {
    if (this.cy.nodes().empty()) return;
    const box = this.cy.nodes().boundingBox();
    const [width, height] = [box.w + BOX.bow + 2 * BOX.margin, box.h + 2 * BOX.margin];
    const room = this.container.parentElement.clientWidth;
    const zoom = Math.min(1.1, Math.max(MIN_ZOOM, room / width), MAX_PIXELS / Math.max(width, height));
    const pixels = Math.max(room, Math.floor(width * zoom));
    Object.assign(this.container.style, { width: `${pixels}px`, height: `${height * zoom}px` });
    this.cy.resize().zoom(zoom).center(this.cy.nodes()).panBy({ x: (-zoom * BOX.bow) / 2, y: 0 });
  }

  // `kept` maps a link's place to its strength. It is null when nothing is explained.
  explain(node, kept) {
    this.cy.batch(() => {
      this.cy.nodes().forEach((each) => void each.toggleClass("target", each.data("place") === node));
      this.cy.edges().forEach((edge) => {
        const strength = kept?.get(edge.data("place"));
        const shown = strength !== undefined;
        edge.data("colour", shown ? (strength < 0 ? "#d2601a" : "#2563a8") : "#9aa4b2");
        edge.data("width", 1.5 + 3 * Math.abs(strength ?? 0));
        edge.toggleClass("kept", shown).toggleClass("weak", !shown && kept !== null);
        edge.toggleClass("absent", !shown && edge.data("unlabelled"));
      });
    });
    this.cy.resize();
  }

  light(node) {
    this.cy.nodes().forEach((each) => void each.toggleClass("lit", each.data("place") === node));
  }
}
