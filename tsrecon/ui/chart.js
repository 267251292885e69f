// One plotly chart that is redrawn in place, so that its zoom and full screen outlast a rerun. See chart.py.

const EXPAND = {
  width: 24,
  height: 24,
  path: "M2 2h8v3H5v5H2zM14 2h8v8h-3V5h-5zM2 14h3v5h5v3H2zM19 14h3v8h-8v-3h5z",
};

function loadPlotly(address) {
  window.tsreconPlotly ??= new Promise((resolve, reject) => {
    const onload = () => resolve(window.Plotly);
    document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror: reject }));
  });
  return window.tsreconPlotly;
}

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

// Keep as many of an axis's evenly spaced labels as fit side by side.
function thinOut(axis, width) {
  const needed = axis.ticktext.reduce((sum, text) => sum + 7 * text.length + 10, 0);
  const isKept = (_, position) => position % Math.ceil(needed / Math.max(width, 1)) === 0;
  Object.assign(axis, { tickvals: axis.tickvals.filter(isKept), ticktext: axis.ticktext.filter(isKept) });
}

class Chart {
  hiddenGroups = new Set();

  constructor(parent) {
    this.frame = element("div", "ts-chart", parent);
    this.frame.role = "figure";
    this.legend = element("div", "ts-legend", this.frame);
    this.area = element("div", "ts-area", this.frame);
    this.area.addEventListener("mousedown", (press) => (this.press = press), true);
    this.area.addEventListener("click", (click) => this.onClick(click));
    this.resizing = new ResizeObserver(() => this.hasAnotherSize() && this.draw());
    this.resizing.observe(this.area);
  }

  show(data, report) {
    Object.assign(this, { data, report });
    this.frame.ariaLabel = data.title;
    this.area.style.height = `${data.spec.layout.height}px`;
    this.legend.replaceChildren();
    data.legend.forEach((entry) => this.addToLegend(entry));
    this.draw();
  }

  // A chart on a tab that was just left has no width, and plotly cannot place its titles there.
  hasAnotherSize() {
    return this.size && this.area.clientWidth > 0 && this.size !== this.sizeNow();
  }

  sizeNow() {
    return `${this.area.clientWidth} ${this.area.clientHeight}`;
  }

  async draw() {
    this.frame.ariaBusy = "true";
    const Plotly = await loadPlotly(this.data.library);
    if (!this.area.isConnected) return;
    const isNew = !this.size;
    this.size = this.sizeNow();
    const { data: traces, layout } = structuredClone(this.data.spec);
    traces.forEach((trace) => (trace.visible = !this.hiddenGroups.has(trace.legendgroup)));
    if (this.data.is_timeline) thinOut(layout.xaxis, this.area.clientWidth - layout.margin.l - layout.margin.r);
    Object.assign(layout, {
      width: Math.max(this.area.clientWidth, 10),
      height: Math.max(this.area.clientHeight, 10),
      showlegend: false,
      template: this.theme(),
    });
    await Plotly.react(this.area, traces, layout, (this.config ??= this.tools(Plotly)));
    if (isNew) this.area.on("plotly_selected", (selection) => this.onDrag(Plotly, selection));
    this.frame.ariaBusy = "false";
  }

  theme() {
    const style = getComputedStyle(this.frame);
    const page = style.getPropertyValue("--st-background-color");
    const font = { color: style.color, family: style.fontFamily, size: 12 };
    const axis = { gridcolor: "#88888830", zerolinecolor: "#88888880", title: { font, standoff: 8 } };
    return {
      layout: {
        font,
        paper_bgcolor: page,
        plot_bgcolor: page,
        xaxis: { ...axis, showgrid: false, zeroline: false, ticks: "outside", ticklen: 3, tickcolor: "#888" },
        yaxis: { ...axis, ticklabelstandoff: 6 },
        annotationdefaults: { bgcolor: page, borderpad: 0 },
        hoverlabel: { bgcolor: page, bordercolor: "#888", font },
        modebar: { orientation: "v", bgcolor: "#0000", color: "#888888aa", activecolor: style.color },
      },
    };
  }

  tools(Plotly) {
    const fullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : this.frame.requestFullscreen());
    const save = () => {
      const layout = { ...this.area.layout, showlegend: this.data.legend.length > 0 };
      Plotly.downloadImage({ data: this.area.data, layout }, { filename: "chart", width: 1200, height: 600 });
    };
    const buttons = [
      { name: "Full screen", title: "Full screen", icon: EXPAND, click: fullScreen },
      ...(this.data.spec.layout.dragmode === "select" ? ["select2d"] : []),
      ...(this.data.spec.layout.dragmode ? ["zoom2d", "resetScale2d"] : []),
      { name: "Save the picture", title: "Save the picture", icon: Plotly.Icons.camera, click: save },
    ];
    return { displaylogo: false, showSendToCloud: false, showTips: false, doubleClick: false, modeBarButtons: [buttons] };
  }

  addToLegend({ group, words, colour, shape }) {
    const entry = element("button", "", this.legend);
    element("i", `ts-swatch ${shape}`, entry).style.color = colour;
    entry.append(words);
    entry.ariaPressed = !this.hiddenGroups.has(group);
    entry.onclick = () => {
      if (!this.hiddenGroups.delete(group)) this.hiddenGroups.add(group);
      entry.ariaPressed = !this.hiddenGroups.has(group);
      this.draw();
    };
  }

  onClick(click) {
    const isStill = this.press && Math.abs(click.clientX - this.press.clientX) < 8;
    if (isStill && click.target.matches(".nsewdrag")) this.send();
  }

  onDrag(Plotly, selection) {
    if (!selection?.range) return;
    this.send(selection.range.x);
    // The server colours what is selected, so plotly's own box and fading go.
    Plotly.update(this.area, { selectedpoints: null }, { selections: [] });
  }

  // Where the button went down, and for a drag its ends, in the axes' units.
  send(ends) {
    if (!this.data.is_selectable) return;
    const box = this.area.querySelector(".nsewdrag").getBoundingClientRect();
    const [[left, right], [bottom, top]] = [this.area.layout.xaxis.range, this.area.layout.yaxis.range];
    const [xPerPx, yPerPx] = [(right - left) / box.width, (top - bottom) / box.height];
    ends ??= [left + (this.press.clientX - box.left) * xPerPx];
    this.report("gesture", {
      left: Math.min(...ends),
      right: Math.max(...ends),
      y: top - (this.press.clientY - box.top) * yPerPx,
      x_per_px: Math.abs(xPerPx),
      y_per_px: Math.abs(yPerPx),
      hidden: this.area.data.filter((trace) => !trace.visible).map((trace) => trace.meta),
    });
  }

  remove() {
    this.resizing.disconnect();
    window.Plotly?.purge(this.area);
    this.frame.remove();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  if (!data.spec) return void loadPlotly(data.library);
  const chart = (parentElement.tsreconChart ??= new Chart(parentElement));
  chart.show(data, setTriggerValue);
  return () => {
    chart.remove();
    delete parentElement.tsreconChart;
  };
}
