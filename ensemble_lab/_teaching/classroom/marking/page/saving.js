// Getting the draft into the gradebook. Until it is there, the browser keeps a copy of it.

const RETRY_MS = 2000;
// A step has a `question`, what was there `before` and `after`, and for an `answer` its `basis`.
const undoStack = [];
let saveInFlight = null;
let saveTimer = null;
let unconfirmed = []; // states that were sent but got no reply, and so may have been stored

function isUnsaved() {
  return Boolean(page.view?.answer) && !sameState(page.draft, page.view.answer.state);
}

/** In a conflict, the copy keeps what the draft was made from, so that a reload asks again. */
function keepDraft() {
  const { question, answer } = page.view;
  const { base = answer.state, basis = answer.basis } = page.problem ?? {};
  const draft = { question: question.id, base, basis, state: page.draft, tab: TAB };
  kept.set(`draft:${answer.id}:${TAB}`, isUnsaved() ? draft : null);
}

function noteStep(before, more = {}) {
  const { basis } = page.view.answer;
  undoStack.push({ ...here(), basis, before, after: page.draft, ...more });
}

function dropUnsavedSteps() {
  while (undoStack.at(-1)?.answer && !undoStack.at(-1).saved) undoStack.pop();
}

/** Change the draft and save it. Changes with one `run`, such as typing, are undone together. */
function change(fields, { run = null, delay = 0 } = {}) {
  const { answer, closed } = page.view;
  if (!answer || closed) return say(closed || "No answer is open.");
  const before = page.draft;
  page.draft = { ...before, ...fields };
  if (sameState(before, page.draft)) return;
  const last = undoStack.at(-1);
  if (run && last?.run === run) last.after = { ...last.after, ...fields };
  else noteStep(before, { run });
  say("");
  if (page.problem?.kind === "refused") page.problem = null;
  keepDraft();
  draw();
  saveAfter(delay);
}

function saveAfter(delay) {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(save, delay);
}

/** Resolves to whether all of the draft is in the gradebook. */
async function save() {
  while (saveInFlight) {
    const succeeded = await saveInFlight;
    if (!succeeded) return false; // The same draft would only fail again.
  }
  if (!isUnsaved() && !unconfirmed.length) {
    for (const step of undoStack) step.saved = true;
    if (page.problem?.kind !== "other") page.problem = null;
    draw();
    return true;
  }
  if (page.problem?.kind === "conflict") return false;
  clearTimeout(saveTimer);
  saveInFlight = sendDraft().finally(() => {
    saveInFlight = null;
  });
  const goOn = await saveInFlight;
  draw();
  return goOn && save();
}

/** Resolves to whether saving can go on. If not, `page.problem` says why. */
async function sendDraft() {
  const [sent, steps] = [page.draft, [...undoStack]];
  try {
    const request = { ...here(), version: page.view.answer.version, state: sent };
    const reply = await ask("save", request).catch((failure) => {
      if (!failure.isConflict) throw failure;
      return null;
    });
    if (reply) acceptSave(sent, steps, reply);
    else await reconcile();
    unconfirmed = [];
    keepDraft();
    return true;
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    const words = `Not saved: ${failure.message}.`;
    if (failure.mayPass) {
      if (!unconfirmed.includes(sent)) unconfirmed.push(sent);
      page.problem = {
        kind: "waiting",
        words: `${words} Your work is kept here, and the page keeps trying.`,
      };
      saveAfter(RETRY_MS);
    } else if (page.draft !== sent) {
      return true; // The refusal is about an older draft. The present one is sent next.
    } else {
      page.problem = { kind: "refused", words };
    }
    return false;
  }
}

/** Whether a number would give another item in this rubric than in the one on the page. */
const isRenumbered = ({ items }) =>
  page.view.rubric.items.some((item, index) => item.id !== items[index]?.id);

function acceptSave(sent, steps, { answer, rubric, counts }) {
  if (rubric.version !== page.view.rubric.version) say("The rubric has been changed elsewhere.");
  Object.assign(page.view.answer, answer);
  page.view.counts = counts;
  if (!isRenumbered(rubric)) page.view.rubric = rubric; // Keys keep their items for this answer.
  // "7,5" comes back as "7.5".
  const tidied = (state) =>
    state.adjustment === sent.adjustment ? { ...state, adjustment: answer.state.adjustment } : state;
  page.draft = tidied(mergeStates(sent, page.draft, answer.state).state);
  for (const step of undoStack.filter((each) => each.answer === page.view.answer.id))
    Object.assign(step, { before: tidied(step.before), after: tidied(step.after) });
  for (const step of steps) step.saved = true;
  page.problem = null;
}

/** The answer is not as this tab last saw it. That may be the work of one of its own saves. */
async function reconcile() {
  const { state: base, basis } = page.view.answer;
  const view = await fetchView({ ...here(), move: "stay" });
  if (view.answer?.id !== here().answer) throw new Failure(400, "this answer is no longer there");
  page.view = view;
  drawWork();
  const own = unconfirmed.find((sent) => sameState(sent, view.answer.state));
  if (own && basis === view.answer.basis) return;
  dropUnsavedSteps();
  adopt({ base, basis, state: page.draft });
}

/** Take up the change from `base` to `state`. If it clashes with another's, the marker decides. */
function adopt({ base, basis, state }) {
  const { answer } = page.view;
  const sameWork = basis === answer.basis;
  const merged = mergeStates(base, state, answer.state);
  const clashes = sameWork ? merged.clashes : changedParts(answer.state, merged.state);
  page.draft = merged.state;
  page.problem = clashes.length ? { ...conflict(clashes, sameWork), base, basis } : null;
  if (!clashes.length && !sameState(base, answer.state)) say("A change made elsewhere is kept too.");
  if (isUnsaved()) noteStep(answer.state);
  if (page.draft.comment !== $("comment").value) $("comment").value = page.draft.comment;
  keepDraft();
}

function conflict(clashes, sameWork) {
  const { mark, state } = page.view.answer;
  const cause = sameWork
    ? "this answer was changed elsewhere"
    : "the student's work, or the question's points, changed";
  const comment = state.comment ? `the comment “${state.comment}”` : "no comment";
  const now = `The gradebook has ${mark ? `the mark ${mark}` : "no mark"} and ${comment}.`;
  return { kind: "conflict", clashes, words: `Not saved: ${cause} after you saw it. ${now}` };
}

/** What closed tabs kept of this kind, by `name` and `id`. An open tab holds a lock in its name. */
async function abandoned(kind) {
  const { held } = await navigator.locks.query();
  return kept
    .names()
    .filter((name) => name.startsWith(`${kind}:`))
    .map((name) => ({ name, id: name.split(":")[1], ...kept.get(name) }))
    .filter(({ tab }) => tab && !held.some((lock) => lock.name === tab));
}

navigator.locks.request(TAB, () => new Promise(() => {}));
