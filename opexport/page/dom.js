// SPDX-License-Identifier: GPL-2.0-or-later
// What the views share. Names enter the page only as text nodes: no markup is ever parsed.

export function byId(id) {
  return document.getElementById(id);
}

export function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

export function button(className, action, ...content) {
  const made = element("button", className, ...content);
  made.addEventListener("click", action);
  return made;
}

// `colour` names one of the style sheet's variables.
export function swatch(colour, className = "") {
  const made = element("span", `swatch ${className}`);
  made.style.backgroundColor = `var(--${colour})`;
  return made;
}

// `actions` maps the names of keys to what they do.
export function onKeys(target, actions) {
  target.addEventListener("keydown", event => {
    const action = actions[event.key];
    if (!action || event.target !== target || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action(event);
  });
}

// Make the button `target` copy what `textOf` returns. The newer navigator.clipboard is missing
// from a page that is served over plain HTTP.
export function copyOnClick(target, textOf) {
  const label = target.textContent;
  const fill = event => {
    event.clipboardData.setData("text/plain", textOf());
    event.preventDefault();
  };
  target.addEventListener("click", () => {
    document.addEventListener("copy", fill);
    target.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
    document.removeEventListener("copy", fill);
    setTimeout(() => target.replaceChildren(label), 1500);
  });
}

// Keep the box whose id is `key` and that part of the address the same. Returns a function that
// brings the box up to date.
export function bindQuery(key, address) {
  const box = byId(key);
  box.addEventListener("input", () => address.type(key, box.value));
  onKeys(box, { Enter: () => address.type(key, box.value) });
  return () => {
    if (box.value !== address.view[key]) box.value = address.view[key];
  };
}

// Clear a canvas, with one pixel for each of the screen's. Drawing is then in CSS pixels.
export function startDrawing(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const style = getComputedStyle(canvas);
  const colours = new Map();
  const colour = name => {
    if (!colours.has(name)) colours.set(name, style.getPropertyValue(`--${name}`));
    return colours.get(name);
  };
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  return { context, width, height, colour, style };
}

// Call `redraw` when the size of `target` or the colour scheme changes.
export function keepDrawn(target, redraw) {
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(target);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

export function showTooltip(x, y, lines) {
  const tooltip = byId("tooltip");
  const gap = 14;
  tooltip.replaceChildren(...lines);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const room = document.documentElement;
  tooltip.style.left = `${Math.max(0, Math.min(x + gap, room.clientWidth - width - 8))}px`;
  tooltip.style.top = `${Math.max(0, y + gap + height > room.clientHeight ? y - gap - height : y + gap)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
