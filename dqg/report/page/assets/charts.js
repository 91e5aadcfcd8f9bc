// The line of text under each heat map and curve, which tells the values at one place.

for (const map of document.querySelectorAll(".heat")) {
  const readout = map.closest("figure").querySelector(".readout");
  oneTabStop(map, "[data-hint]");
  onReach(map, "[data-hint]", (cell) => {
    map.querySelector(".read")?.classList.remove("read");
    cell.classList.add("read");
    const names = [cell.parentElement.cells[0], map.rows[0].cells[cell.cellIndex]];
    readout.replaceChildren(make("b", {}, names.map((name) => name.textContent).join(", ")), `: ${cell.dataset.hint}`);
  });
}

for (const plot of document.querySelectorAll(".plot")) {
  const { name, ends: [left, right], lines } = JSON.parse(plot.dataset.readings);
  const readout = plot.closest("figure").querySelector(".readout");
  const stops = [...new Set(lines.flatMap((line) => line.points.map(([x]) => x)))].sort((a, b) => a - b);
  const written = (value) => value.toLocaleString("en", { maximumSignificantDigits: 12 }).replace("-", "−");
  if (!stops.length) continue;
  let at = 0;

  const read = (stop) => {
    at = Math.max(0, Math.min(stops.length - 1, stop));
    const place = `${(100 * (stops[at] - left)) / (right - left)}%`;
    for (const end of ["x1", "x2"]) plot.querySelector(".cursor").setAttribute(end, place);
    const values = lines.flatMap((line) => {
      const [, y, low, high] = line.points.find(([x]) => x === stops[at]) ?? [];
      if (y === undefined) return [];
      const band = high === undefined ? "" : ` (${written(low)} to ${written(high)})`;
      return [` · ${line.name} `, numeral(written(y) + band)];
    });
    readout.replaceChildren(make("b", {}, `${name} ${written(stops[at])}`), ...values);
  };

  plot.onpointerdown = plot.onpointermove = ({ clientX }) => {
    const box = plot.firstElementChild.getBoundingClientRect();
    const x = left + ((right - left) * (clientX - box.left)) / box.width;
    read(stops.indexOf(least(stops, (stop) => Math.abs(stop - x))));
  };
  plot.onfocus = () => read(at);
  plot.onkeydown = (event) =>
    handleKey(event, {
      ArrowLeft: () => read(at - 1),
      ArrowRight: () => read(at + 1),
      Home: () => read(0),
      End: () => read(Infinity),
    });
}
