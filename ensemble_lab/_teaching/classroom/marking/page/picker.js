// A list to choose from by keyboard: a question, an answer or a comment.

const MOST_SHOWN = 200;

/** Each choice has `words`, a `detail`, and a function to `take` it. */
function pick(title, choices, whenEmpty = "") {
  const [dialog, filter, list] = [$("picker"), $("picker-filter"), $("picker-list")];
  let shown = [];
  let at = 0;

  function select(index) {
    list.children[at]?.setAttribute("aria-selected", "false");
    at = Math.max(0, Math.min(index, shown.length - 1));
    list.children[at]?.setAttribute("aria-selected", "true");
    list.children[at]?.scrollIntoView({ block: "nearest" });
    filter.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  function finish(choice) {
    dialog.close();
    $("reading").focus();
    choice?.take();
  }

  function row(choice, index) {
    const parts = [
      element("span", { dir: "auto" }, choice.words),
      element("span", { className: "soft" }, choice.detail),
    ];
    const properties = {
      id: `choice-${index}`,
      role: "option",
      ariaSelected: "false",
      onclick: () => finish(choice),
    };
    return element("li", properties, ...parts);
  }

  function refill() {
    const terms = filter.value.toLowerCase().split(/\s+/);
    const text = (choice) => `${choice.words} ${choice.detail}`.toLowerCase();
    const matching = choices.filter((choice) => terms.every((term) => text(choice).includes(term)));
    shown = matching.slice(0, MOST_SHOWN);
    list.replaceChildren(...shown.map(row));
    $("picker-count").textContent = !choices.length
      ? whenEmpty
      : !shown.length
        ? "Nothing matches."
        : shown.length < matching.length
          ? `The first ${shown.length} of ${matching.length}.`
          : "";
    select(0);
  }

  filter.value = "";
  filter.oninput = refill;
  dialog.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") select(at + 1);
    else if (event.key === "ArrowUp") select(at - 1);
    else if (event.key === "Enter") shown[at] && finish(shown[at]);
    else if (event.key === "Escape") finish(null);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  dialog.oncancel = () => finish(null);
  $("picker-title").textContent = title;
  dialog.showModal();
  refill();
}
