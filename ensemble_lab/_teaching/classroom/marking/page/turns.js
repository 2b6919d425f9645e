// Commands take turns. Keys that are pressed while one runs wait, and are then carried out in order.
// So the same keys do the same thing, however slow the server is.

const turn = {
  busy: false,
  waiting: [], // each is a {press} of a key, {text} from a paste or an input method, or a {command}
  stopped: false, // the command has failed, and the keys behind it were meant for what it would show
  givenUp: false,
  wake: () => {},
  composing: false,
};

const HELD_KEYS = /^(.|Enter|Escape|Tab|Backspace|Delete|Home|End|Arrow\w+)$/u;
const HELD_SHORTCUTS = /^([az]|Backspace|Delete|Home|End|Arrow\w+)$/;

/** Save the draft, and then run a task. If either fails, the page stops until the marker sees it. */
async function exclusively(task, { loads = true } = {}) {
  Object.assign(turn, { busy: true, givenUp: false });
  document.body.ariaBusy = loads;
  try {
    while (!turn.givenUp && !(await attempt(task)) && !mendNumber()) await stop();
  } finally {
    if (turn.givenUp) setAside();
    Object.assign(turn, { busy: false, stopped: false });
    document.body.ariaBusy = false;
    draw();
    replay();
  }
}

async function attempt(task) {
  try {
    if (!(await save())) return false;
    await task();
    return true;
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    page.problem = failure.mayPass
      ? { kind: "waiting", words: `${sentence(failure.message)}. The page keeps trying.` }
      : { kind: "other", words: `${sentence(failure.message)}.` };
    return false;
  }
}

/** Resolves when it is time to try again, or when the marker gives the command up. */
function stop() {
  if (turn.givenUp) return null;
  turn.stopped = true;
  document.body.ariaBusy = false;
  draw();
  return new Promise((resolve) => {
    turn.wake = resolve;
    if (page.problem?.kind === "waiting") setTimeout(resolve, RETRY_MS);
  });
}

function giveUp() {
  turn.givenUp = true;
  turn.wake();
}

/** A command did not show what was expected. Keys that were meant for that must not be used. */
function nothingToShow(words) {
  if (turn.waiting.length) throw new Failure(400, words);
  say(`${sentence(words)}.`);
}

/** The same for a command that starts typing, whose letters must not be taken for commands. */
const refuseTyping = (words) => exclusively(() => Promise.reject(new Failure(400, words)));

function waitingText() {
  const signs = { Enter: "⏎", Backspace: "⌫", Escape: "" };
  const shown = ({ key }) => ([...key].length === 1 ? key : (signs[key] ?? `[${key}]`));
  return turn.waiting.map(({ press, text }) => (press ? shown(press) : text)).join("");
}

function setAside() {
  page.setAside = [page.setAside, waitingText()].filter(Boolean).join(" ");
  turn.waiting = [];
  if (page.problem?.kind === "other") page.problem = null;
}

function wait(entry) {
  turn.waiting.push(entry);
  drawProblem();
}

function holdKey(event) {
  if (!event.isTrusted || !(turn.busy || turn.composing)) return;
  event.stopPropagation();
  $("catcher").focus(); // Accents, input methods and pasting work only in a box.
  const { key, code, shiftKey, ctrlKey, metaKey, altKey, repeat } = event;
  const held = ctrlKey || metaKey || altKey ? HELD_SHORTCUTS : HELD_KEYS;
  if (event.isComposing || !held.test(key)) return;
  event.preventDefault();
  // After other keys, one Esc may only be the end of a comment.
  const last = turn.waiting.at(-1);
  if (turn.stopped && key === "Escape" && (!last || last.press?.key === "Escape")) giveUp();
  else wait({ press: { key, code, shiftKey, ctrlKey, metaKey, altKey, repeat } });
}

function holdText() {
  if (turn.composing || !$("catcher").value) return;
  wait({ text: $("catcher").value });
  $("catcher").value = "";
}

function replay() {
  while (!turn.busy && !turn.composing) {
    if (document.activeElement === $("catcher")) $("reading").focus();
    if (!turn.waiting.length) return;
    const { press, text, command } = turn.waiting.shift();
    if (command) run(...command);
    else if (text) document.execCommand("insertText", false, text);
    else pressAgain(press);
  }
}

/** A browser does nothing of its own for a key that a script presses, so that is done here. */
function pressAgain(press) {
  const target = document.activeElement;
  const event = new KeyboardEvent("keydown", { ...press, bubbles: true, cancelable: true });
  if (!target.dispatchEvent(event)) return;
  if (press.key === "Tab") moveFocus(target, press.shiftKey ? -1 : 1);
  else if (press.key === "Escape") target.closest("dialog")?.close();
  else if (document.activeElement.matches("input, textarea")) edit(document.activeElement, press);
  else if (press.key === "Enter" || press.key === " ") target.click();
}

function moveFocus(from, step) {
  const scope = from.closest("dialog") ?? document.querySelector("main");
  const stops = [...scope.querySelectorAll("input, textarea, button, summary, a, [tabindex]")];
  const open = stops.filter((each) => each.offsetParent && !each.matches(":disabled"));
  const next = open.at((open.indexOf(from) + step) % open.length);
  next.focus();
  if (next.matches("input")) next.select();
}

function edit(box, { key, shiftKey, ctrlKey, metaKey, altKey }) {
  const byWord = ctrlKey || altKey;
  const behind = { Home: /.*$/u, ArrowUp: /^.*/su };
  const ahead = { End: /^.*/u, ArrowDown: /^.*/su };
  behind.ArrowLeft = behind.Backspace = byWord ? /\S*\s*$/u : /.?$/su;
  ahead.ArrowRight = ahead.Delete = byWord ? /^\s*\S*/u : /^.?/su;
  if (!behind[key] && !ahead[key]) {
    if (ctrlKey || metaKey) document.execCommand(key === "a" ? "selectAll" : "undo");
    else document.execCommand("insertText", false, key === "Enter" ? "\n" : key);
    return;
  }
  const deletes = key === "Backspace" || key === "Delete";
  let { selectionStart: start, selectionEnd: end } = box;
  if (start === end || shiftKey || !(deletes || /Left|Right/.test(key))) {
    if (behind[key]) start -= behind[key].exec(box.value.slice(0, start))[0].length;
    else end += ahead[key].exec(box.value.slice(end))[0].length;
  }
  if (!deletes && !shiftKey) start = end = behind[key] ? start : end;
  box.setSelectionRange(start, end);
  if (deletes && start < end) document.execCommand("delete");
}

addEventListener("keydown", holdKey, { capture: true });
$("catcher").oninput = holdText;
$("catcher").onfocus = () => turn.busy || $("reading").focus(); // A closing dialog returns it here.
$("catcher").addEventListener("compositionstart", () => {
  turn.composing = true;
});
$("catcher").addEventListener("compositionend", () => {
  turn.composing = false;
  holdText();
  replay();
});
