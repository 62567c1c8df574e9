// Draws the charts of a report from what page_data.py wrote. The timeline is worked out anew for
// each window of time, so it draws as little for 100,000 jobs as for 100, and zooms without loss.
"use strict";

const STEPS = 240; // Across the window.
const MOST_JOBS = 25;
const ROW_HEIGHT = 19;
const RED = "#b3261e";
const PALETTE = ["#4e79a7", "#f28e2b", "#76b7b2", "#b07aa1", "#edc948", "#9c755f", "#ff9da7", "#17becf"];
const USE_COLOURS = {
  useful: "#3f8f5b", still_running: "#a5d2b2", lost: RED, claimed_idle: "#f0b23e",
  draining: "#8e6bbf", free: "#e1e6eb", unavailable: "#6b7580",
};
const STATE_COLOURS = {
  ran: USE_COLOURS.useful, "still-running": USE_COLOURS.still_running, evicted: RED,
  held: "#323f4b",
};
const TICKS = [0.001, 0.01, 0.1, 1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200,
  ...[1, 2, 7, 14, 28, 91, 364, 3640].map((days) => days * 86400)];
const LAYOUT = { font: { family: "system-ui, sans-serif", size: 12 }, hoverlabel: { align: "left" } };
const STILL = { responsive: true, displayModeBar: false };

const element = (id) => document.getElementById(id);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const some = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Plotly reads tags and entities in every label, so users' text goes through one of these.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const brief = (text) => plain(text.length > 26 ? `${text.slice(0, 25)}…` : text);
const starving = (label) => `<span style="color:${RED}"><b>${label} (starved)</b></span>`;

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

/** A time to the second, such as 1d2h30s, or more exactly if it is under a minute. */
function clock(seconds, digits = seconds < 60 ? 3 : 0) {
  let rest = Number(seconds.toFixed(digits));
  let text = "";
  for (const [unit, length] of [["d", 86400], ["h", 3600], ["m", 60]]) {
    if (rest >= length) text += Math.floor(rest / length) + unit;
    rest %= length;
  }
  return rest || !text ? `${text}${Number(rest.toFixed(digits))}s` : text;
}

/** A length of time in its two largest units, as the tables have it. */
function duration(seconds) {
  if (seconds < 60) return clock(Number(seconds.toPrecision(3)));
  const unit = seconds < 3600 ? 1 : seconds < 86400 ? 60 : 3600;
  return clock(Math.round(seconds / unit) * unit);
}

function timeTicks(start, end, most) {
  const step = TICKS.find((each) => each * most >= end - start);
  const tickvals = [];
  for (let n = Math.ceil(start / step); n * step <= end; n++) tickvals.push(n * step);
  return { tickvals, ticktext: tickvals.map((time) => clock(time, 3)) };
}

/** An axis with a row for each label, from the top. Rows are numbers, since labels may repeat. */
function rowAxis(labels) {
  return {
    tickvals: labels.map((_, row) => row), ticktext: labels, range: [Math.max(labels.length, 1) - 0.5, -0.5],
    fixedrange: true, showgrid: false, zeroline: false, automargin: true, ticks: "", ticklabelstandoff: 5,
  };
}

async function readData() {
  const bytes = Uint8Array.from(atob(element("data").textContent), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(stream).json();
  for (const run of data.runs) run.jobs = run.jobs.map(readJob);
  return data;
}

function readJob([id, user, group, size, cores, status, submitted, wait, realWait, spans]) {
  return { id, user, group, size, cores, status, submitted, wait, realWait, spans };
}

/** Give each state a colour. The causes of the longest waits have the most distinct ones. */
function colourStates({ states, runs }) {
  for (const state of states) state.seconds = 0;
  for (const job of runs.flatMap((run) => run.jobs)) {
    for (const [start, end, state] of job.spans) states[state].seconds += end - start;
  }
  const waits = states.filter((state) => state.waits).sort((a, b) => b.seconds - a.seconds);
  for (const state of states) {
    state.colour = STATE_COLOURS[state.code] ?? PALETTE[waits.indexOf(state) % PALETTE.length];
  }
}

// The comparison

function drawCoreHours({ uses, runs }) {
  const bars = uses.map((use, index) => {
    const hours = runs.map((run) => run.coreHours[index]);
    const parts = runs.map((run, row) => hours[row] / (run.coreHours.reduce((a, b) => a + b) || 1));
    return {
      type: "bar", orientation: "h", name: use.words, marker: { color: USE_COLOURS[use.code] },
      x: parts, y: runs.map((_, row) => row),
      text: parts.map((part) => (part < 0.04 ? "" : `${(100 * part).toFixed(1)}%`)),
      textposition: "inside", insidetextanchor: "middle", hoverinfo: "text",
      hovertext: hours.map((each) => `${each.toLocaleString("en")} core-hours ${use.words}`),
    };
  });
  return Plotly.newPlot("core-hours", bars, {
    ...LAYOUT, barmode: "stack", height: 45 + 34 * runs.length, margin: { t: 35, b: 5, l: 5, r: 5 },
    legend: { orientation: "h", traceorder: "normal", y: 1, yanchor: "bottom" },
    xaxis: { visible: false, range: [0, 1], fixedrange: true },
    yaxis: rowAxis(runs.map((run) => (runs.length > 1 ? brief(run.label) : ""))),
  }, STILL);
}

function drawMeanWaits({ runs, shown }) {
  // One legend for all the charts. Plotly's would wrap in a narrow one, and squeeze its bars.
  for (const [index, run] of runs.length > 1 ? runs.entries() : []) {
    add(element("run-colours"), "span", run.label).style.borderColor = PALETTE[index % PALETTE.length];
  }
  const charts = Object.keys(shown).map((by) => {
    const section = add(element("mean-waits"), "section");
    add(section, "h3", `Mean wait by ${by}`);
    return [add(section, "div"), by];
  });
  return Promise.all(charts.map(([chart, by]) => {
    const names = shown[by];
    const bars = runs.map((run, index) => {
      const classes = names.map((name) => run.classes[by].find((each) => each.name === name));
      const texts = classes.map((each) => (each ? duration(each.meanWait) : ""));
      return {
        type: "bar", orientation: "h", name: brief(run.label),
        x: classes.map((each) => each?.meanWait ?? 0), y: names.map((_, row) => row),
        marker: {
          color: runs.length > 1 ? PALETTE[index % PALETTE.length]
            : classes.map((each) => (each.starved ? RED : PALETTE[0])),
        },
        text: texts.map((text, row) => (classes[row]?.starved ? starving(text) : text)),
        textposition: "outside", cliponaxis: false, constraintext: "none", hoverinfo: "text",
        hovertext: texts.map((text, row) => `${plain(names[row])}, ${plain(run.label)}: ${text}`),
      };
    });
    const longest = largest(bars.flatMap((bar) => bar.x)) || 1;
    return Plotly.newPlot(chart, bars, {
      ...LAYOUT, height: 20 + names.length * (8 + 17 * runs.length), margin: { t: 5, b: 5, l: 5, r: 140 },
      showlegend: false,
      xaxis: { visible: false, range: [0, longest], fixedrange: true }, yaxis: rowAxis(names.map(brief)),
    }, STILL);
  }));
}

// The timeline. Each panel is given a view, and returns its title, height, y axis and traces.

function usePanel({ data, run }) {
  const traces = data.uses.map((use, index) => {
    const cores = run.use.cores[index];
    return area(run.use.times, cores, use.words, USE_COLOURS[use.code]);
  });
  return { title: "Cores, by what they did", height: 130, axis: { fixedrange: true }, traces };
}

/** One layer of a stack. There is a value for each step between two times. */
function area(times, values, name, fillcolor) {
  return {
    type: "scatter", mode: "lines", name, fillcolor, line: { width: 0, shape: "hv", color: fillcolor },
    x: times, y: [...values, values.at(-1) ?? 0], hoverinfo: "y+name", hoverlabel: { namelength: -1 },
    yhoverformat: ",.1~f",
  };
}

/** For each row of classes and each step of the window: cores that ran, jobs that waited, and the
 * longest that one of those had waited by then. */
function sumUp({ data, run, by, names, start, end }) {
  const rowOf = new Map(names.map((name, row) => [name, row]));
  const hasOthers = run.classes[by].some((each) => !rowOf.has(each.name));
  const rows = [...names, ...(hasOthers ? ["all others"] : [])].map((name) => (
    { name, cores: Array(STEPS).fill(0), waiting: Array(STEPS).fill(0), longest: Array(STEPS).fill(null) }));
  const step = (end - start) / STEPS;
  for (const job of run.jobs) {
    const row = rows[rowOf.get(job[by]) ?? names.length];
    let waited = 0;
    for (const [from, to, number] of job.spans) {
      const state = data.states[number];
      const last = Math.min(Math.ceil((to - start) / step), STEPS);
      for (let n = Math.max(Math.floor((from - start) / step), 0); n < last; n++) {
        const until = Math.min(to, start + (n + 1) * step);
        const part = (until - Math.max(from, start + n * step)) / step;
        if (state.runs) row.cores[n] += part * job.cores;
        if (state.waits) {
          row.waiting[n] += part;
          row.longest[n] = Math.max(row.longest[n], waited + until - from);
        }
      }
      if (state.waits) waited += to - from;
    }
  }
  return { rows, times: Array.from({ length: STEPS + 1 }, (_, n) => start + n * step) };
}

function sharePanel({ by, names }, { rows, times }) {
  const traces = rows.map((row, index) => {
    const colour = index < names.length ? PALETTE[index % PALETTE.length] : "#c3cad2";
    return area(times, row.cores, brief(row.name), colour + (index < PALETTE.length || index === names.length ? "" : "88"));
  });
  return { title: `Cores running jobs, by ${by}`, height: 130, axis: { fixedrange: true }, traces };
}

function waitPanel({ data, run, by }, { rows, times }) {
  // One scale for all runs and windows, so that a colour always means the same.
  const zmax = largest(data.runs.map((each) => largest(each.jobs.map((job) => job.wait)))) || 1;
  const isStarved = (name) => run.classes[by].some((each) => each.name === name && each.starved);
  const heatmap = {
    type: "heatmap", x: times, y: rows.map((_, row) => row), z: rows.map((row) => row.longest),
    zmin: 0, zmax, ygap: 2, hoverongaps: false, hoverinfo: "text",
    colorscale: [[0, "#fff3d6"], [0.15, "#fdc97a"], [0.45, "#ec6b3c"], [0.75, RED], [1, "#58100c"]],
    colorbar: { ...timeTicks(0, zmax, 3), thickness: 12, outlinewidth: 0, ypad: 0 },
    text: rows.map((row) => row.longest.map((longest, n) => (longest === null ? ""
      : `${plain(row.name)}: ${row.waiting[n].toFixed(1)} waiting, the longest for ${duration(longest)}`))),
  };
  return {
    title: `How long the longest-waiting job had waited, by ${by}`,
    height: Math.max(70, ROW_HEIGHT * rows.length), traces: [heatmap],
    axis: rowAxis(rows.map(({ name }) => (isStarved(name) ? starving(brief(name)) : brief(name)))),
  };
}

function jobPanel({ data, run, by, only, chosen, start, end }) {
  const isInWindow = ([from, to]) => from < end && to > start;
  const waitInWindow = (job) => job.spans.reduce((sum, [from, to, state]) => (
    sum + (data.states[state].waits ? Math.max(Math.min(to, end) - Math.max(from, start), 0) : 0)), 0);
  const present = run.jobs.filter((job) => (only === null || job[by] === only) && job.spans.some(isInWindow));
  const jobs = present
    .map((job) => ({ job, rank: job === chosen ? Number.MAX_VALUE : waitInWindow(job) }))
    .sort((a, b) => b.rank - a.rank || b.job.wait - a.job.wait)
    .slice(0, MOST_JOBS).map(({ job }) => job)
    .sort((a, b) => a.submitted - b.submitted);
  const traces = data.states.map((state, number) => {
    const bars = jobs.flatMap((job, row) => job.spans
      .filter((span) => span[2] === number && isInWindow(span))
      .map(([from, to, , inTurns]) => ({ job, row, from, to, inTurns })));
    return {
      type: "bar", orientation: "h", name: state.code, width: 0.8,
      marker: { color: state.colour, pattern: { shape: bars.map((bar) => (bar.inTurns ? "/" : "")), solidity: 0.15, fillmode: "overlay" } },
      base: bars.map((bar) => bar.from), x: bars.map((bar) => bar.to - bar.from), y: bars.map((bar) => bar.row),
      customdata: bars.map((bar) => bar.job.id), hoverinfo: "text",
      hovertext: bars.map(({ job, from, to, inTurns }) => (
        `${plain(describe(job))}<br>For ${duration(to - from)}${inTurns ? " in all, on and off," : ""} it ${plain(state.words)}.`)),
    };
  });
  const label = (job) => `${brief(job.id)} ${brief(job.user)} ×${job.cores}`;
  const count = some(present.length, "job");
  return {
    title: jobs.length < present.length ? `The ${jobs.length} that waited longest here, of ${count}` : count,
    height: ROW_HEIGHT * Math.max(jobs.length, 6), traces: traces.filter((trace) => trace.x.length),
    axis: rowAxis(jobs.map((job) => (job === chosen ? `<b>${label(job)}</b>` : label(job)))),
  };
}

const describe = (job) => `Job ${job.id} (${job.user}, ${some(job.cores, "core")})`;

/** Stack the panels over one axis of time, each with its own legend. */
function drawTimeline(view) {
  const sums = sumUp(view);
  const panels = [usePanel(view), sharePanel(view, sums), waitPanel(view, sums), jobPanel(view)];
  const gap = 46;
  const whole = panels.reduce((sum, panel) => sum + gap + panel.height, 0);
  const layout = {
    ...LAYOUT, height: whole + 30, margin: { t: 0, b: 30, l: 170, r: 220 },
    barmode: "overlay", dragmode: "zoom", hovermode: "closest", annotations: [],
  };
  let top = 1;
  const traces = panels.flatMap((panel, index) => {
    const suffix = index ? index + 1 : "";
    const height = panel.height / whole;
    top -= gap / whole;
    layout[`xaxis${suffix}`] = {
      ...timeTicks(view.start, view.end, 10), range: [view.start, view.end], anchor: `y${suffix}`,
      zeroline: false, showgrid: true, ...(index ? { matches: "x" } : {}),
    };
    layout[`yaxis${suffix}`] = { ...panel.axis, anchor: `x${suffix}`, domain: [Math.max(top - height, 0), top] };
    layout[`legend${suffix}`] = { x: 1.01, y: top, yanchor: "top", maxheight: panel.height + gap - 10, font: { size: 11 } };
    layout.annotations.push({
      text: `<b>${panel.title}</b>`, xref: "paper", yref: "paper", x: 0, y: top, yanchor: "bottom", showarrow: false,
    });
    for (const trace of panel.traces) {
      Object.assign(trace, { xaxis: `x${suffix}`, yaxis: `y${suffix}` });
      if (trace.colorbar) Object.assign(trace.colorbar, { y: top, yanchor: "top", len: height });
      else Object.assign(trace, { legend: `legend${suffix}`, showlegend: true });
      if (trace.type === "scatter") trace.stackgroup = `stack${suffix}`;
    }
    top -= height;
    return panel.traces;
  });
  element("timeline").style.height = `${layout.height}px`;
  return Plotly.react("timeline", traces, layout, { ...STILL, doubleClick: false, showTips: false });
}

function tellJob({ data, chosen: job }) {
  const box = element("job");
  box.replaceChildren();
  if (!job) return;
  const really = job.realWait === null ? "" : ` On the real pool it waited ${duration(job.realWait)}.`;
  add(box, "h3", `${describe(job)} waited ${duration(job.wait)}, and is ${job.status} at the end.${really}`);
  const table = add(box, "table");
  for (const [from, to, state, inTurns] of job.spans) {
    const when = inTurns ? "on and off" : `at ${clock(from)}`;
    const row = add(table, "tr");
    row.style.borderLeft = `8px solid ${data.states[state].colour}`;
    for (const text of [when, duration(to - from), `It ${data.states[state].words}.`]) {
      add(row, "td", text);
    }
  }
}

async function runTimeline(data) {
  const longest = largest(data.runs.map((run) => run.duration)) || 1;
  const isStarved = (by) => data.runs.some((run) => run.classes[by].some((each) => each.starved));
  const kinds = Object.keys(data.shown);
  const view = { data, run: data.runs[0], only: null, chosen: null, start: 0, end: longest };
  const findJob = (id) => view.run.jobs.find((job) => job.id === id || job.id === `${id}.0`);

  function show(changes) {
    Object.assign(view, changes);
    view.names = data.shown[view.by];
    view.chosen &&= findJob(view.chosen.id);
    const names = view.run.classes[view.by].map((each) => each.name);
    element("only").replaceChildren(new Option("all jobs"), ...names.map((name) => new Option(name, name)));
    element("only").selectedIndex = names.indexOf(view.only) + 1;
    tellJob(view);
    return drawTimeline(view);
  }

  function zoom(start, end, changes = {}) {
    start = Math.min(Math.max(start, 0), longest - 0.01);
    return show({ start, end: Math.max(Math.min(end, longest), start + 0.01), ...changes });
  }

  element("run").append(...data.runs.map((run) => new Option(run.title)));
  element("run").parentNode.hidden = data.runs.length === 1;
  element("by").append(...kinds.map((by) => new Option(by)));
  element("by").value = kinds.find(isStarved) ?? kinds[0];
  await show({ by: element("by").value });

  element("run").onchange = ({ target }) => show({ run: data.runs[target.selectedIndex] });
  element("by").onchange = ({ target }) => show({ by: target.value, only: null });
  element("only").onchange = ({ target }) => show({ only: target.selectedIndex ? target.value : null });
  element("reset").onclick = () => zoom(0, longest, { only: null, chosen: null });
  element("controls").onsubmit = (event) => {
    event.preventDefault();
    const id = element("find").value.trim();
    const chosen = findJob(id);
    if (!chosen) return element("job").replaceChildren(`This run has no job ${id}.`);
    const end = chosen.spans.at(-1)?.[1] ?? chosen.submitted;
    const margin = (end - chosen.submitted) / 10 || 1;
    return zoom(chosen.submitted - margin, end + margin, { chosen, only: null });
  };
  element("timeline").on("plotly_relayout", () => {
    const [start, end] = element("timeline").layout.xaxis.range;
    if (start !== view.start || end !== view.end) zoom(start, end);
  });
  element("timeline").on("plotly_click", ({ points: [point] }) => {
    if (point.data.type === "bar") show({ chosen: findJob(point.customdata) });
    if (point.data.type === "heatmap") show({ only: view.names[point.y] ?? null });
  });
}

async function main() {
  const data = await readData();
  colourStates(data);
  await Promise.all([drawCoreHours(data), drawMeanWaits(data), runTimeline(data)]);
  document.body.dataset.drawn = "yes";
}

main();
