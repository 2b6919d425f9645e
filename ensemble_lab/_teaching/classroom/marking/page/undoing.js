// Undo reverses one's own change, and only where nobody has changed the same thing since.

async function undoLast() {
  const step = undoStack.at(-1);
  if (!step) return say("There is nothing to undo.");
  const hindrance = await (step.answer ? undoAnswer(step) : undoRubric(step));
  undoStack.splice(undoStack.indexOf(step), 1);
  if (hindrance) return nothingToShow(`your change was not undone, since ${hindrance}`);
  if (step.answer && (await save())) say("Undone.");
}

/** Resolves to what is in the way, if anything. */
async function undoAnswer({ question, answer: id, basis, before, after, declined }) {
  await go({ question, answer: id, move: "stay" });
  const { answer } = page.view;
  if (answer?.id !== id) return "that answer can no longer be marked";
  if (declined) {
    adopt(declined);
    if (page.problem) page.problem.isRepeat = true; // Only once, so that undo can go further back.
    return null;
  }
  if (answer.basis !== basis) return "the work or its points have changed since";
  const { state, clashes } = mergeStates(after, before, answer.state);
  if (clashes.length) return `another marker has changed the ${clashes.join(" and the ")} since`;
  page.draft = state;
  keepDraft();
  return null;
}

async function undoRubric({ question, before, after }) {
  try {
    const { clashes, rescored } = await changeRubric(question, after, before, { undo: true });
    if (clashes.length) return `another marker has edited the rubric: ${clashes.join("; ")}`;
    await go({ ...here(), question, move: "stay" });
    say(`The change to the rubric is undone. Marks changed: ${rescored}.`);
    return null;
  } catch (failure) {
    if (failure.mayPass || !(failure instanceof Failure)) throw failure;
    return failure.message;
  }
}
