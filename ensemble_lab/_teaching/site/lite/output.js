// The limits on what a cell sends to the page: how much, and how fast. This runs in the worker, so
// the page never has to handle what is dropped.

const MOST = { lines: 2000, characters: 200_000, displays: 200, bytes: 5_000_000 };
const TAIL = { lines: 30, characters: 3000 };
/** The page's work is counted in messages. After a burst, they are gathered and sent together. */
const BURST = 100;
const PER_SECOND = 10;
const CHARACTERS_PER_MESSAGE = 5000;
const BYTES_PER_MESSAGE = 50_000;
const WIDGET_MESSAGE = 0.2;

const IF_ENDLESS = "If it does not end, press Stop (the square button).";
const TEXT_IS_CUT = `\n[This cell prints too much to show. ${IF_ENDLESS} Its last lines will follow.]\n`;
const DISPLAYS_ARE_CUT = `\n[This cell displays too much, so some of it is left out. ${IF_ENDLESS}]\n`;

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most)} [and ${text.length - most} more characters]` : text);

/** A progress bar writes a line again after "\r". This leaves only its last two states. */
function lastStates(line) {
  const states = line.split("\r").filter(Boolean);
  return states.length > 2 ? `\r${states.slice(-2).join("\r")}${line.endsWith("\r") ? "\r" : ""}` : line;
}

/** `post` sends a message to the page. The kernel's messages are given to `add`. */
export function limitOutput(post) {
  let waiting = [];
  let credit = BURST;
  let creditTime = Date.now();
  let timer;
  /** What the cell's output holds, since it began or was last cleared. */
  let used;
  const reset = () => (used = { lines: 0, characters: 0, lastLine: 0, displays: 0, bytes: 0 });
  reset();

  function isDue() {
    const now = Date.now();
    credit = Math.min(BURST, credit + (Math.max(0, now - creditTime) * PER_SECOND) / 1000);
    creditTime = now;
    return credit >= 1;
  }

  function send() {
    for (const { message, cost } of waiting.splice(0)) {
      if (message.type === "stream") message.bundle.text = message.bundle.text.split("\n").map(lastStates).join("\n");
      credit -= cost ?? 1 + message.bundle.text.length / CHARACTERS_PER_MESSAGE;
      post({ _kernelMessage: message });
    }
  }

  function sendIfDue() {
    if (waiting.length && isDue()) send();
    // The timer serves code that prints between cells. It cannot fire while Python is busy.
    if (waiting.length) timer ??= setTimeout(() => ((timer = undefined), sendIfDue()), 1000 / PER_SECOND);
  }

  function write(parentHeader, name, text) {
    const last = waiting.at(-1)?.message;
    if (last?.type === "stream" && last.bundle.name === name) last.bundle.text += text;
    else waiting.push({ message: { type: "stream", parentHeader, bundle: { name, text } } });
  }

  /** How many of the text's first characters there is room for. They are counted as used. */
  function takeRoom(text) {
    let length = 0;
    for (; length < text.length && used.lines < MOST.lines && used.characters < MOST.characters; length += 1) {
      used.characters += 1;
      used.lastLine += 1;
      if (text[length] === "\n") used.lines += 1;
      if (text[length] === "\r" && text[length + 1] !== "\n") used.characters -= used.lastLine;
      if (text[length] === "\n" || text[length] === "\r") used.lastLine = 0;
    }
    return length;
  }

  function addText({ parentHeader, bundle: { name, text } }) {
    if (!used.tail) {
      // Each change between stdout and stderr is a new box on the page.
      if (name !== used.stream) used.lines += MOST.lines / MOST.displays;
      used.stream = name;
      const length = takeRoom(text);
      if (length) write(parentHeader, name, text.slice(0, length));
      if (length === text.length) return;
      write(parentHeader, "stderr", TEXT_IS_CUT);
      used.tail = { parentHeader, text: "" };
      text = text.slice(length);
    }
    used.tail.text = (used.tail.text + text.slice(-TAIL.characters)).slice(-TAIL.characters);
  }

  /** A check's result, or a loop's last state, comes at the end of what was printed. */
  function writeTail() {
    if (!used.tail?.text) return;
    write(used.tail.parentHeader, "stdout", used.tail.text.split("\n").slice(-TAIL.lines - 1).join("\n"));
    used.tail.text = "";
  }

  function addDisplay(message) {
    const { data, transient } = message.bundle;
    if (typeof data["text/plain"] === "string") data["text/plain"] = shortened(data["text/plain"], MOST.characters);
    const bytes = JSON.stringify(data).length;
    const isUpdate = message.type === "update_display_data";
    const isFull = !isUpdate && (used.displays >= MOST.displays || used.bytes + bytes > MOST.bytes);
    if (isFull || bytes > MOST.bytes) return leaveOut(message);
    if (isUpdate) {
      const isReplaced = (earlier) => earlier.type === message.type && earlier.bundle.transient.display_id === transient.display_id;
      waiting = waiting.filter((earlier) => !isReplaced(earlier.message));
    } else {
      used.displays += 1;
      used.bytes += bytes;
    }
    waiting.push({ message, cost: 1 + bytes / BYTES_PER_MESSAGE });
  }

  function leaveOut({ parentHeader }) {
    if (!used.isCut) write(parentHeader, "stderr", DISPLAYS_ARE_CUT);
    used.isCut = true;
  }

  function addError(message) {
    const { bundle } = message;
    bundle.evalue = shortened(bundle.evalue, TAIL.characters);
    bundle.traceback = Array.from(bundle.traceback, (part) => shortened(part, TAIL.characters));
    writeTail();
    waiting.push({ message, cost: 1 });
  }

  /** A widget needs every message, in order, so Python is made to wait. */
  function addWidgetMessage(message) {
    const bytes = JSON.stringify(message.content).length;
    if (bytes > MOST.bytes) return leaveOut(message);
    while (!isDue());
    waiting.push({ message, cost: WIDGET_MESSAGE + bytes / BYTES_PER_MESSAGE });
  }

  function clear(message) {
    reset();
    waiting = [{ message, cost: 1 }];
  }

  const adders = { stream: addText, clear_output: clear, execute_error: addError };
  for (const type of ["display_data", "update_display_data", "execute_result"]) adders[type] = addDisplay;

  return {
    sendIfDue,
    add(message) {
      (adders[message.type] ?? addWidgetMessage)(message);
      sendIfDue();
    },
    /** The cell has ended. */
    end() {
      writeTail();
      send();
      reset();
      credit = BURST;
    },
  };
}
