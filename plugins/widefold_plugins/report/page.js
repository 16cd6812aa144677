const axis = {
  automargin: true,
  gridcolor: "#eef1f4",
  linecolor: "#9aa3ad",
  showline: true,
  ticks: "outside",
  tickcolor: "#9aa3ad",
  zeroline: false,
  zerolinecolor: "#9aa3ad",
  title: { standoff: 8, font: { size: 12 } },
};

const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1f2933" },
    margin: { l: 56, r: 12, t: 28, b: 40 },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", itemsizing: "constant" },
    hovermode: "closest",
    xaxis: axis,
    yaxis: axis,
  },
};

const config = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  // The default buttons include one that uploads the plot's data.
  modeBarButtons: [["resetScale2d", "toImage"]],
};

async function draw(plot) {
  const { data, layout } = JSON.parse(plot.firstElementChild.textContent);
  const toImageButtonOptions = { format: "svg", filename: plot.getAttribute("aria-label") };
  await Plotly.newPlot(plot, data, { template, ...layout }, { toImageButtonOptions, ...config });
}

async function drawAll() {
  for (const plot of document.querySelectorAll(".plot")) {
    // A pause between plots lets the reader begin and scroll.
    await new Promise((resume) => setTimeout(resume));
    await draw(plot).catch(console.error);
  }
  document.body.dataset.drawn = "";
}

drawAll();
