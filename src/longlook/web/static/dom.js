// Building the page. Text only ever becomes text nodes, so nothing from a file or a model is read as HTML.

export const $ = (id) => document.getElementById(id);

/** `el("p.muted", {title}, ...children)`. Children that are false, null or empty are left out. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const ICONS = {
  alert: "M10 3 2.5 16.5h15zM10 8.5v3.5M10 14.2v.1",
  ask: "M4.5 3.5h11a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H9l-4 3v-3h-.5a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2z",
  atlas: "M3 3h5.5v5.5H3zM11.5 3H17v5.5h-5.5zM3 11.5h5.5V17H3zM11.5 11.5H17V17h-5.5z",
  back: "M16 10H4M9 5l-5 5 5 5",
  cut: "M7 7.5 17 15M7 12.5 17 5M7.3 6a2.2 2.2 0 1 0 0 .1M7.3 14a2.2 2.2 0 1 0 0 .1",
  earlier: "M14.5 5 9 10l5.5 5M5.5 5v10",
  enlarge: "M3.5 8V3.5H8M12 3.5h4.5V8M16.5 12v4.5H12M8 16.5H3.5V12",
  film: "M2.5 4h15v12h-15zM6 4v12M14 4v12M2.5 8H6M2.5 12H6M14 8h3.5M14 12h3.5",
  keys: "M2 5h16v10H2zM5.5 8.3h.1M8.5 8.3h.1M11.5 8.3h.1M14.5 8.3h.1M6.5 12h7",
  later: "M5.5 5 11 10l-5.5 5M14.5 5v10",
  mute: "M3 7.5h3L10 4v12l-4-3.5H3zM13.5 8l4 4M17.5 8l-4 4",
  pause: "M5.5 4.5h2.5v11H5.5zM12 4.5h2.5v11H12z",
  play: "M6.5 4.5v11L15.5 10z",
  report: "M4.5 2.5h7l4 4v11h-11zM7.5 10h5M7.5 13.5h5",
  save: "M10 3v10M6 9l4 4 4-4M4 16.5h12",
  search: "M14.5 9a5.5 5.5 0 1 0 0 .1M13 13l4 4",
  send: "M10 16V4M5 9l5-5 5 5",
  sound: "M3 7.5h3L10 4v12l-4-3.5H3zM13 7.5a3.5 3.5 0 0 1 0 5M15.2 5a7 7 0 0 1 0 10",
  stop: "M5.5 5.5h9v9h-9z",
  theme: "M17 10a7 7 0 1 0 0 .1M10 3v14M10 7l3-3M10 11l5.5-5.2M10 15l6.8-6.3",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.classList.add("icon", `icon-${name}`);
  svg.ariaHidden = true;
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/** `1:15.0` or `1:01:15.5`, as the command line prints times. */
export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const tail = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${tail}` : `${minutes}:${tail}`;
}

export const stretch = (span) => [...new Set(span.map((edge) => clock(edge)))].join(" to ");

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const empty = (name, title, text, ...more) =>
  el("div.empty", {}, el("div.emblem", {}, icon(name)), el("h2", {}, title), el("p", {}, text), ...more);

export const waiting = (text) => el("p.waiting", { role: "status" }, el("span.spinner"), text);

export const problem = (error, retry) =>
  el(
    "div.problem",
    { role: "alert" },
    icon("alert"),
    el("p", {}, error.message),
    retry && el("button", { type: "button", onclick: retry }, "Try again"),
  );
