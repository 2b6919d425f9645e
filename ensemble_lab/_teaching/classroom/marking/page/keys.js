// Keys, clicks and typing, and the start of the page.

const KEYS = {
  n: "nextUnmarked",
  Enter: "nextUnmarked",
  b: "goBack",
  ArrowRight: "next",
  ArrowLeft: "previous",
  g: "nextFlagged",
  l: "listAnswers",
  q: "chooseQuestion",
  y: "giveAll",
  0: "giveZero",
  x: "unmark",
  k: "keepOld",
  o: "openFile",
  a: "adjust",
  c: "comment",
  r: "reuseComment",
  f: "toggleFlag",
  u: "undo",
  e: "editRubric",
  m: "keepMine",
  t: "keepTheirs",
  w: "toggleNames",
  s: "toggleSource",
  z: "toggleZoom",
  "?": "showHelp",
};
const TYPING_MS = 500;
const RENEW_MS = 20000;
let commentRun = null;

function run(command, index) {
  if (turn.busy) wait({ command: [command, index] });
  else if (page.view) commands[command](index);
  else exclusively(start);
}

/** On a keyboard with another alphabet, a letter's key is known by its place. */
function keyName({ key, code }) {
  if (/^Key/.test(code) && /^\P{ASCII}$/u.test(key)) return code.slice(3).toLowerCase();
  return key.length === 1 ? key.toLowerCase() : key;
}

function onKey(event) {
  const key = keyName(event);
  const digitKey = /^Digit([1-9])$/.exec(event.code);
  const { question, rubric, closed } = page.view ?? {};
  const takesNumber = page.draft && !rubric.items.length && !question.typed && !closed;
  if (/^[\d.,]$/.test(key) && takesNumber) {
    selectAdjustment(); // The key itself then goes into the box.
    return;
  }
  if (key === "ArrowUp" || key === "ArrowDown") {
    $(event.shiftKey ? "marking" : "reading").scrollBy(0, key === "ArrowUp" ? -120 : 120);
  } else if (event.repeat && !(key.startsWith("Arrow") && event.isTrusted)) {
    if (!(key in KEYS)) return;
  } else if (/^[1-9]$/.test(key)) {
    run("toggleItem", key - 1);
  } else if (digitKey) {
    run("stepItem", digitKey[1] - 1);
  } else if (key === "Escape" && page.problem?.kind === "refused") {
    run("discard");
  } else if (key === "Escape") {
    run("dismiss");
  } else if (key in KEYS && !(key === "Enter" && event.target.matches("button, summary, a"))) {
    run(KEYS[key]);
  } else {
    return;
  }
  event.preventDefault();
}

function selectAdjustment() {
  $("adjustment").focus();
  $("adjustment").select();
}

function takeAdjustment() {
  const adjustment = $("adjustment").value.trim();
  if (page.draft && adjustment !== page.draft.adjustment) changeMark({ adjustment });
}

/** A refused number gets the focus back, to be mended or given up. Returns whether it did. */
function mendNumber() {
  if (page.problem?.kind !== "refused" || turn.waiting.length) return false;
  if (page.draft.adjustment === page.view.answer.state.adjustment) return false;
  $("adjustment").focus();
  return true;
}

function onKeyInBox(event) {
  const inAdjustment = event.target === $("adjustment");
  if (event.key === "Escape" && inAdjustment) {
    if (page.problem?.kind === "refused") commands.discard();
    $("adjustment").value = page.draft.adjustment;
  } else if (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey)) {
    return;
  }
  event.preventDefault();
  if (inAdjustment) takeAdjustment();
  $("reading").focus();
  // The next keys wait to learn whether the number is taken.
  if (inAdjustment && event.key === "Enter") exclusively(() => {}, { loads: false });
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.target.closest("dialog[open]")) return;
  if (event.target.matches("#adjustment, #comment")) return onKeyInBox(event);
  if (!(event.ctrlKey || event.metaKey || event.altKey)) return onKey(event);
  if (keyName(event) === "z" && !event.altKey && !event.shiftKey) {
    event.preventDefault();
    run("undo");
  }
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-command]");
  if (event.target.matches("main img")) commands.toggleZoom();
  if (event.target.closest("#give-up")) giveUp();
  if (!button || turn.stopped) return;
  if (event.detail) $("reading").focus(); // After a click, Enter means "next" and not "again".
  run(button.dataset.command, Number(button.dataset.index));
});

// While an answer loads, a click in a box is for the box of that answer.
for (const [id, command] of Object.entries({ adjustment: "adjust", comment: "comment" })) {
  $(id).onmousedown = (event) => {
    if (!turn.busy) return;
    event.preventDefault();
    run(command);
  };
}
// Changing windows also takes the focus away, perhaps from half of a number.
$("adjustment").onblur = () => document.activeElement === $("adjustment") || takeAdjustment();
$("adjustment").oninput = drawProblem;
$("comment").onfocus = () => {
  commentRun = {};
};
$("comment").oninput = () =>
  change({ comment: $("comment").value, old_comment: false }, { run: commentRun, delay: TYPING_MS });
$("comment").onblur = () => save();

$("reading").onscroll = drawMore;
for (const id of ["reading", "answer-box", "stray-box"]) new ResizeObserver(drawMore).observe($(id));

addEventListener(
  "beforeunload",
  (event) => (isUnsaved() || isTypingNumber() || turn.waiting.length) && event.preventDefault(),
);
addEventListener("pagehide", () => ask("hold", {}, true).catch(() => {}));
setInterval(() => (turn.busy && !turn.stopped) || ask("hold", here()).catch(() => {}), RENEW_MS);

exclusively(start);
