// The course's bar above JupyterLite, and its line for notices.

export const element = (id) => document.getElementById(`course-${id}`);

/** `offer` adds a button: its `label`, and its `action`. */
export function showNotice(words, problem = false, offer = undefined) {
  const row = element("notice");
  row.querySelector("p").textContent = words;
  row.classList.toggle("course-problem", problem);
  row.hidden = false;
  element("offer").hidden = !offer;
  element("offer").textContent = offer?.label;
  element("offer").onclick = reported("That did not work", offer?.action);
}

element("more").onclick = ({ target }) => target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
element("dismiss").onclick = () => (element("notice").hidden = true);

/** Such as "at 14:05" for today, or "on 3 Mar 2026, 14:05". */
export function timeInWords(time) {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return `at ${date.toLocaleTimeString([], { timeStyle: "short" })}`;
  return `on ${date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
}

/** The action, with any error shown to the student. */
export function reported(what, action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      showNotice(`${what}: ${error.message ?? error}`, true);
    }
  };
}
