// Makes each heading a button that sorts its table. An empty cell is last in either direction.
const sortKey = (cell) => {
  const text = cell.textContent.trim();
  if (!cell.classList.contains("number")) return text || null;
  const number = parseFloat(text.replace(/[,<]/g, "").replace("−", "-"));
  return Number.isNaN(number) ? null : number;
};
for (const heading of document.querySelectorAll("thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const table = heading.closest("table");
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = [...table.tBodies[0].rows].sort((...pair) => {
      const [a, b] = pair.map((row) => sortKey(row.cells[heading.cellIndex]));
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "number" ? a - b : a.localeCompare(b));
    });
    table.tBodies[0].append(...rows);
  });
}
