// Showing the state of the page. Only HTML that the server has made inert is set as HTML.

const page = {
  view: null, // the server's last reply to "open", kept up to date by its replies to "save"
  draft: null, // the open answer's state as the marker wants it
  problem: null, // {kind, words}; a kind is "waiting", "refused", "conflict" or "other"
  setAside: "", // keys that were not carried out, as text
  names: false,
  asTyped: false,
};

const $ = (id) => document.getElementById(id);
const points = (number) => String(Math.round(number * 100) / 100).replace("-", "−");
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const sentence = (words) => words[0].toUpperCase() + words.slice(1);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(words) {
  $("message").textContent = words;
}

function drawNotes(id, notes) {
  const shown = notes.filter(Boolean);
  $(id).replaceChildren(...shown.map((words) => element("p", { className: "note" }, words)));
}

function fill(id, html, box = id) {
  $(id).innerHTML = html;
  $(box).hidden = !html.trim();
}

/** Draw what changes only when another answer is opened. */
function drawWork() {
  const { question, answer } = page.view;
  $("title").textContent = question.title;
  document.body.classList.toggle("typed", Boolean(question.typed));
  $("earlier-box").open ||= Boolean(question.typed);
  fill("words", question.words);
  fill("earlier", question.earlier, "earlier-box");
  fill("model", question.model, "model-box");
  $("work").hidden = !answer;
  $("done").hidden = Boolean(answer);
  if (!answer) return drawDone();
  const { work } = answer;
  const isEmpty = !work.source.trim();
  const nothing = work.stray ? "Nothing was written here. See below." : "Nothing was written.";
  if (isEmpty) $("answer").replaceChildren(element("p", { className: "soft" }, nothing));
  else if (page.asTyped) $("answer").replaceChildren(element("pre", {}, work.source));
  else $("answer").innerHTML = work.html;
  fill("stray", work.stray, "stray-box");
  if (page.asTyped && work.straySource) $("stray").prepend(element("pre", {}, work.straySource));
  if (isEmpty && !work.straySource) openNextFile();
  fill("outputs", work.outputs, "outputs-box");
  fill("other-outputs", work.otherOutputs, "other-box");
}

function drawDone() {
  const { counts, elsewhere } = page.view;
  const { blank, ungraded } = counts.statuses;
  const next = questionWithAnswersLeft();
  $("done-title").textContent = elsewhere ? "No answer is free to mark" : "This question is marked";
  const lines = [
    elsewhere &&
      `Open in other tabs, and still unmarked: ${elsewhere}. Press l to see all answers.`,
    counts.flagged && `Flagged for a second look: ${counts.flagged}. Press g to see them.`,
    blank && `Left blank, and so at 0: ${blank}.`,
    ungraded &&
      `Left out, since the submission is not graded: ${ungraded}. The class report says why.`,
    next && `Press n to go on to ${next.title}, which has ${next.left} left.`,
    !next &&
      !elsewhere &&
      "No answer is left. You can stop ensemble-lab mark, and export the marks.",
  ];
  $("done-notes").replaceChildren(...lines.filter(Boolean).map((words) => element("p", {}, words)));
}

function questionWithAnswersLeft() {
  const { counts, question } = page.view;
  return counts.questions.find((other) => other.left && other.id !== question.id);
}

/** Draw what a key can change. */
function draw() {
  drawProblem();
  if (!page.view) return;
  const { answer, rubric, counts, closed } = page.view;
  const inAll = counts.questions.reduce((sum, question) => sum + question.left, 0);
  $("left").textContent =
    `${counts.left} left of ${counts.all}` +
    (counts.questions.length > 1 ? ` · ${inAll} left in all questions` : "") +
    (counts.flagged ? ` · ${counts.flagged} flagged` : "");
  $("progress").max = counts.all || 1;
  $("progress").value = counts.all - counts.left;
  $("controls").disabled = !answer || Boolean(closed);
  $("adjustment-name").textContent = rubric.items.length ? "Adjust by" : "Mark";
  $("part-hint").hidden = !rubric.items.length;
  const old = [page.draft?.outdated && "mark", page.draft?.old_comment && "comment"];
  $("keep").hidden = !old.some(Boolean);
  $("keep-what").textContent = old.filter(Boolean).join(" and the ");
  $("old-comment").hidden = !page.draft?.old_comment;
  $("comment").classList.toggle("old", Boolean(page.draft?.old_comment));
  $("give").ariaPressed = Boolean(page.draft?.adjustment);
  $("withhold").ariaPressed = Boolean(page.draft?.marked && !page.draft.adjustment);
  const edited = edits.has(page.view.question.id) && !turn.busy;
  const editsNote = edited && "Your edits to this rubric are not saved yet. Press e to see them.";
  drawNotes("rubric-notes", [closed, editsNote, ...rubric.notes]);
  drawItems();
  drawMark();
  for (const id of ["adjustment", "comment"]) {
    if (document.activeElement !== $(id)) $(id).value = page.draft?.[id] ?? "";
  }
  if (answer) drawStanding();
}

let drawnItems = "";

function drawItems() {
  const { items } = page.view.rubric;
  // The buttons are made again only when the rubric changes, so that they keep the focus.
  if (drawnItems !== JSON.stringify(items)) $("items").replaceChildren(...items.map(itemRow));
  drawnItems = JSON.stringify(items);
  $("items").classList.toggle("outdated", Boolean(page.draft?.outdated));
  items.forEach((item, index) => {
    const row = $("items").children[index];
    const part = page.draft?.items[item.id] ?? 0;
    const worth = points(Number(item.points));
    row.classList.toggle("given", part > 0);
    row.firstChild.setAttribute(
      "aria-pressed",
      part === 0 ? "false" : part === 1 ? "true" : "mixed",
    );
    row.lastChild.textContent =
      part === 0 ? worth : part === 1 ? `✓ ${worth}` : `${points(part * item.points)} of ${worth}`;
  });
}

function itemRow(item, index) {
  const words = element("span", {
    innerHTML: `${item.html} <span class="soft">${item.advice}</span>`,
  });
  const key = element("kbd", {}, index < 9 ? String(index + 1) : "·");
  const whole = element("button", { type: "button", className: "item" }, key, words);
  const part = element("button", {
    type: "button",
    className: "worth",
    title: "Give part of this item",
  });
  Object.assign(whole.dataset, { command: "toggleItem", index });
  Object.assign(part.dataset, { command: "stepItem", index });
  return element("li", {}, whole, part);
}

/** The mark is the gradebook's own, so one that is not saved never looks as if it were. */
function drawMark() {
  const { answer, question } = page.view;
  const counted = answer && !answer.state.outdated && (answer.mark || (answer.blank && "0"));
  $("mark").textContent = `${counted || "–"} of ${points(question.points)}`;
  $("mark").classList.toggle("none", !counted);
  $("mark").hidden = !question.points;
}

function drawStanding() {
  const { answer, counts } = page.view;
  const { state, mark, total } = answer;
  $("whose").textContent =
    `Answer ${answer.number} of ${counts.all}${answer.name ? `: ${answer.name}` : ""}`;
  $("flag").hidden = !page.draft.flagged;
  drawNotes("answer-notes", [
    ...answer.work.notes,
    answer.students > 1 && `${answer.students} students typed this. One decision is for them all.`,
    answer.held && "Another tab has this answer open.",
    state.outdated &&
      `This answer has changed since it was given ${mark}. Mark it again, or press k to keep that mark.`,
    state.typed !== null &&
      `Its mark of ${mark} was typed in formgrader. A mark from here takes its place.`,
    answer.blank && !mark && "This answer was left blank, so it has 0.",
    total &&
      Number(total) !== Number(mark) &&
      `The items and the adjustment come to ${total}. The mark is ${mark}.`,
    answer.extraCredit && `It also has extra credit of ${answer.extraCredit}, from formgrader.`,
  ]);
}

/** Some systems show no scroll bar, and a marker must not take the screen's end for the answer's. */
function drawMore() {
  const bottom = (id) => $(id).getBoundingClientRect().bottom;
  const isBelow = (id) => bottom(id) > bottom("reading") + 8;
  $("more").hidden = !isBelow("answer") && !isBelow("stray");
  $("more-words").textContent = isBelow("answer") ? "The answer goes on" : "More work is below";
}

function isTypingNumber() {
  return (
    document.activeElement === $("adjustment") && $("adjustment").value !== page.draft?.adjustment
  );
}

function drawProblem() {
  const { problem } = page;
  const failed = Boolean(problem) && isUnsaved();
  const unused = [page.setAside, turn.stopped && waitingText()].filter(Boolean).join(" ");
  $("problem").hidden = !problem && !unused && !turn.stopped;
  $("stopped").hidden = !turn.stopped;
  $("twice").hidden = !turn.waiting.length;
  $("unused").hidden = !unused;
  if ($("unused-keys").textContent !== unused) $("unused-keys").textContent = unused;
  $("dismiss").hidden = turn.stopped || problem?.kind === "refused";
  if ($("problem-words").textContent !== problem?.words)
    $("problem-words").textContent = problem?.words ?? "";
  $("conflict").hidden = problem?.kind !== "conflict" || turn.stopped;
  $("refused").hidden = problem?.kind !== "refused" || turn.stopped;
  $("saving").textContent = failed
    ? "Not saved"
    : isUnsaved()
      ? "Saving…"
      : isTypingNumber()
        ? "Enter saves"
        : "Saved";
  $("saving").classList.toggle("failed", failed);
}
