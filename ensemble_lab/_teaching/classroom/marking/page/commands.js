// What each key and button does.

const visited = [];
const NO_MARK = { marked: false, items: {}, adjustment: "", typed: null, outdated: false };
const UNTOUCHED = { ...NO_MARK, comment: "", old_comment: false, flagged: false };

const here = () => ({ question: page.view?.question.id, answer: page.view?.answer?.id });
const fetchView = (request) => ask("open", { names: page.names, ...request });

async function show(view, { remember = true } = {}) {
  const from = here();
  const moved = from.answer !== view.answer?.id;
  const draft = (await abandoned("draft")).find((each) => each.id === view.answer?.id);
  await recoverEdits();
  const renumbered = from.question === view.question.id && isRenumbered(view.rubric);
  if (remember && moved && from.answer) visited.push(from);
  Object.assign(page, { view, draft: view.answer?.state ?? null, problem: null });
  history.replaceState(
    null,
    "",
    `#${new URLSearchParams({ question: view.question.id, answer: view.answer?.id ?? "" })}`,
  );
  say("");
  drawWork();
  if (moved) $("reading").scrollTop = $("marking").scrollTop = 0;
  if (draft) {
    // An earlier release kept no base, so the marker is asked about its drafts.
    adopt({ base: UNTOUCHED, ...draft, state: { ...UNTOUCHED, ...draft.state } });
    kept.set(draft.name, null);
    if (await save()) say("Work that had not been saved is restored.");
  }
  if (renumbered) nothingToShow("the rubric has been changed elsewhere, and has new numbers");
}

const go = async (request, options) => show(await fetchView(request), options);

/** Read the open answer and its rubric again. */
const stay = () => go({ ...here(), move: "stay" });

/** Only an answer that is left to mark leads to the page that says none is. */
async function step(move, whenNone) {
  const view = await fetchView({ ...here(), move });
  if (view.answer) return show(view);
  await stay();
  nothingToShow(whenNone);
}

function changeMark(fields) {
  const { items, adjustment } = { ...NO_MARK, ...page.draft, ...fields };
  const hasItem = page.view.rubric.items.some((item) => item.id in items);
  change({ marked: hasItem || adjustment.trim() !== "", typed: null, outdated: false, ...fields });
}

function giveItem(index, partAfter) {
  const item = page.view.rubric.items[index];
  if (!item) return say(`The rubric has no item ${index + 1}.`);
  const items = { ...page.draft?.items };
  const part = partAfter(items[item.id] ?? 0, item.steps);
  if (part) items[item.id] = part;
  else delete items[item.id];
  changeMark({ items });
}

/** Only the parts that clash are given up. An undo brings the choice back. */
function resolveConflict(keepMine) {
  if (page.problem?.kind !== "conflict") return;
  const { base, basis, clashes, isRepeat } = page.problem;
  const { state } = page.view.answer;
  page.problem = null;
  if (!keepMine) {
    const declined = { base, basis, state: withParts(base, clashes, page.draft) };
    page.draft = withParts(page.draft, clashes, state);
    dropUnsavedSteps();
    if (isUnsaved()) noteStep(state);
    if (!isRepeat) noteStep(page.draft, { declined });
  }
  keepDraft();
  draw();
  save();
}

/** Start typing about the open answer, if it can be changed. */
function typeWith(start) {
  const { question, answer, closed } = page.view;
  if (question.typed) refuseTyping("a typed answer takes only y, 0 or x");
  else if (answer && !closed) start();
  else refuseTyping(closed || "no answer is open");
}

const STATUS_WORDS = {
  marked: "marked",
  unmarked: "to mark",
  changed: "changed since its mark",
  blank: "blank",
  ungraded: "not graded",
};

async function chooseAnswer() {
  const { answers } = await ask("answers", { ...here(), names: page.names });
  const choices = answers.map(({ id, name, about, mark, status, flagged }, index) => ({
    words: [`Answer ${index + 1}`, about, name].filter(Boolean).join(": "),
    detail: [flagged && "flagged", STATUS_WORDS[status], mark].filter(Boolean).join(" · "),
    take: () => exclusively(() => go({ ...here(), answer: id, move: "stay" })),
  }));
  pick("All answers", choices);
}

async function chooseComment() {
  const { comments } = await ask("comments", here());
  const choices = comments.map(([words, uses]) => ({
    words,
    detail: plural(uses, "use"),
    take() {
      if (page.draft.comment.split("\n").includes(words)) return;
      const comment = `${page.draft.comment.trimEnd()}\n${words}`.trimStart();
      change({ comment, old_comment: false });
    },
  }));
  pick("Reuse a comment", choices, "No comment has been written on this question yet.");
}

const commands = {
  toggleItem: (index) => giveItem(index, (part) => (part ? 0 : 1)),
  stepItem: (index) =>
    giveItem(index, (part, steps) =>
      part === 1 ? 0 : (Math.floor(part * steps + 1e-9) + 1) / steps,
    ),
  giveZero: () => changeMark({ items: {}, adjustment: "", marked: true }),
  giveAll() {
    const earned = page.view.rubric.items.filter((item) => Number(item.points) > 0);
    if (!earned.length) changeMark({ adjustment: String(page.view.question.points) });
    else changeMark({ items: Object.fromEntries(earned.map((item) => [item.id, 1])) });
  },
  unmark: () => change(NO_MARK),
  keepOld: () => change({ outdated: false, old_comment: false }),
  toggleFlag() {
    if (page.view.question.typed) say("A typed answer takes no flag.");
    else change({ flagged: !page.draft?.flagged });
  },
  openFile() {
    const file = openNextFile();
    if (!file) return say("No file is left to open.");
    exclusively(() => loadFile(file).then(() => file.scrollIntoView()), { loads: false });
  },
  adjust: () => typeWith(selectAdjustment),
  comment: () =>
    typeWith(() => {
      $("comment").focus();
      $("comment").setSelectionRange($("comment").value.length, $("comment").value.length);
    }),
  reuseComment: () => typeWith(() => exclusively(chooseComment)),
  keepMine: () => resolveConflict(true),
  keepTheirs: () => resolveConflict(false),
  /** A comment is typing, and is not thrown away with a number that was refused. */
  discard() {
    const { state } = page.view.answer;
    const onlyTheNumber = page.draft.adjustment !== state.adjustment;
    page.problem = null;
    page.draft = onlyTheNumber ? withParts(page.draft, ["mark"], state) : state;
    dropUnsavedSteps();
    if (isUnsaved()) noteStep(state);
    $("adjustment").value = page.draft.adjustment;
    $("comment").value = page.draft.comment;
    keepDraft();
    save();
  },
  dismiss() {
    page.setAside = "";
    draw();
  },
  undo: () => (page.problem?.kind === "refused" ? commands.discard() : exclusively(undoLast)),

  nextUnmarked: () =>
    exclusively(async () => {
      if (await restoreDraft()) return;
      const from = here();
      const view = await fetchView({ ...from, move: "unmarked" });
      const other = !from.answer && !view.answer && questionWithAnswersLeft();
      await (other ? go({ question: other.id, move: "unmarked" }) : show(view));
      if (from.answer && from.answer === view.answer?.id)
        nothingToShow("this is the last answer that is left to mark");
    }),
  nextFlagged: () => exclusively(() => step("flagged", "no flagged answer is free to look at")),
  next: () => exclusively(() => step("next", "no other answer is free")),
  previous: () => exclusively(() => step("previous", "no other answer is free")),
  goBack: () =>
    exclusively(async () => {
      if (!visited.length) return nothingToShow("this is the first answer that you have seen");
      await go({ ...visited.at(-1), move: "stay" }, { remember: false });
      visited.pop();
    }),
  chooseQuestion() {
    const choices = page.view.counts.questions.map(({ id, title, left }) => ({
      words: title,
      detail: `${left} left`,
      take: () => exclusively(() => go({ question: id, move: "unmarked" })),
    }));
    pick("Choose a question", choices);
  },
  listAnswers: () => exclusively(chooseAnswer),
  editRubric: () =>
    exclusively(async () => {
      if (page.view.question.typed) throw new Failure(400, "a typed answer has no rubric");
      await stay();
      if (page.view.closed) throw new Failure(400, page.view.closed);
      openEditor();
    }),
  toggleNames() {
    page.names = !page.names;
    exclusively(async () => {
      await stay();
      say(page.names ? "Names are shown." : "Names are hidden.");
    });
  },
  toggleSource() {
    page.asTyped = !page.asTyped;
    drawWork();
  },
  toggleZoom: () => document.body.classList.toggle("zoomed"),
  showHelp: () => $("help").showModal(),
};

/** Open work that a closed tab never saved. Resolves to whether there was any. */
async function restoreDraft() {
  const [draft] = await abandoned("draft");
  if (!draft) return false;
  await go({ question: draft.question, answer: draft.id, move: "stay" });
  if (page.view.answer?.id !== draft.id) kept.set(draft.name, null); // It is gone.
  return true;
}

/** Open the answer in the address, or else the next one. */
async function start() {
  if (await restoreDraft()) return;
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = await fetchView({ question: asked.question, answer: asked.answer, move: "stay" });
  // A copied address must not give a second marker the same answer. A reload keeps its own.
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (!view.answer?.held || reloaded) return show(view);
  return go({ question: view.question.id, move: "unmarked" });
}
