// The course's bar above JupyterLite, and its line for notices.

export const element = (id) => document.getElementById(`course-${id}`);

export function showNotice(words, problem = false) {
  const row = element("notice");
  row.querySelector("p").textContent = words;
  row.classList.toggle("course-problem", problem);
  row.hidden = false;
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
