// The page as the scripts see it. Every word comes from the page, in its language.

export const find = (selector, within = document) => within.querySelector(selector);

export const copyOf = (id) => find(`template#${id}`).content.firstElementChild.cloneNode(true);

export function word(key) {
  const words = [...find("#words").children];
  const named = (name) => words.find((each) => each.dataset.key === name);
  return (named(key) ?? named("bad_request")).textContent;
}

export function warn(key) {
  const alert = find("#alert");
  alert.hidden = !key;
  alert.textContent = key ? word(key) : "";
  if (key) alert.scrollIntoView({ block: "nearest" });
}

export function clock(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

// Listens on the document, so that a listener outlives a change of language.
export function on(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) listener(element, event);
  });
}

export const onAction = (name, listener) => on("click", `[data-action="${name}"]`, listener);

// Shows `button` as busy during `work`, and says why if that fails.
export async function whileBusy(button, work) {
  if (button.getAttribute("aria-busy")) return;
  button.setAttribute("aria-busy", "true");
  warn(null);
  try {
    await work();
  } catch (error) {
    warn(typeof error.code === "string" ? error.code : "unreachable");
  } finally {
    button.removeAttribute("aria-busy");
  }
}
