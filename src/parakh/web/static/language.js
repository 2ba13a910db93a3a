// Changing the language in place, so that answers and a running queue survive it.

import { find, onAction, whileBusy } from "./dom.js";
import { fetchBlob } from "./requests.js";

export function onLanguageChanged(redraw) {
  onAction("language", (link, event) => {
    event.preventDefault();
    whileBusy(link, async () => {
      const html = await (await fetchBlob(link.href)).text();
      const page = new DOMParser().parseFromString(html, "text/html");
      find("#order", page).value = find("#order").value;
      document.documentElement.lang = page.documentElement.lang;
      document.title = page.title;
      document.body.replaceWith(page.body);
      history.replaceState(null, "", link.href);
      redraw();
      find("nav [aria-current]").focus({ preventScroll: true });
    });
  });
}
