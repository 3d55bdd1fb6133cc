// Run after the report's own script. Uses the page as a reader would, and notes what happened.
/* global charts, wholeAxis */
"use strict";
const results = document.body.dataset;
const countAt = (range) => charts.filter((chart) => `${chart.xAxisRange()}` === `${range}`).length;
results.charts = charts.length;

const pauses = charts[1];
const heights = Array.from({ length: pauses.numRows() }, (_, row) => pauses.getValue(row, 1));
results.longest = heights.sort((a, b) => b - a).slice(0, 3);

const canvas = document.querySelectorAll(".chart canvas")[1];
const box = canvas.getBoundingClientRect();
for (const [type, x] of Object.entries({ mousedown: 200, mousemove: 500, mouseup: 500 })) {
    const where = { clientX: box.left + x, clientY: box.top + 50, bubbles: true };
    canvas.dispatchEvent(new MouseEvent(type, where));
}
results.zoomed = countAt(wholeAxis) === 0 ? countAt(charts[0].xAxisRange()) : 0;

document.getElementById("reset").click();
results.reset = countAt(wholeAxis);
