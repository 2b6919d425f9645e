// Editing a rubric. Edits are kept until they are saved or discarded, even if the tab is closed.

// By question: the rows that the edits were made from, the edited `rows`, and any `problem`.
const edits = new Map();
const editor = { question: null, base: null };

const asRows = (items) => items.map(({ id, points, words }) => ({ id, points, words }));
const typedNumber = (text) => Number(text.replace(",", ".").replace("−", "-"));

function editorRow({ id, points, words }) {
  const remove = element("button", { type: "button" }, "Remove");
  const row = element(
    "li",
    {},
    element("input", {
      value: points,
      ariaLabel: "Points",
      inputMode: "decimal",
      autocomplete: "off",
    }),
    element("textarea", { value: words, ariaLabel: "Words", rows: 2, dir: "auto" }),
    remove,
  );
  row.dataset.id = id;
  remove.onclick = () => {
    row.remove();
    $("editor-add").focus();
    noteEdit();
  };
  return row;
}

/** A row that was added and left empty is no item. */
function editedRows() {
  const isNew = (row) => !editor.base.some((item) => item.id === row.id);
  return [...$("editor-rows").children]
    .map((row) => ({
      id: row.dataset.id,
      points: row.children[0].value,
      words: row.children[1].value,
    }))
    .filter((row) => !isNew(row) || row.points.trim() || row.words.trim());
}

function editorTotal() {
  return editedRows().reduce((sum, row) => sum + Math.max(0, typedNumber(row.points)), 0);
}

function drawEditorTotal() {
  const total = editorTotal();
  const most = page.view.question.points;
  $("editor-total").textContent = Number.isNaN(total)
    ? ""
    : `In all: ${points(total)} of ${points(most)}`;
  $("editor-scale").hidden = !(total > 0) || points(total) === points(most);
}

/** Each running total is rounded, so that the rounded items still add up to the question's points. */
function scaleItems() {
  const factor = page.view.question.points / editorTotal();
  const hundredths = (number) => Math.round(number * factor * 100);
  let sum = 0;
  for (const input of $("editor-rows").querySelectorAll("input")) {
    const worth = typedNumber(input.value);
    if (!worth) continue;
    input.value = (worth < 0 ? hundredths(worth) : hundredths(sum + worth) - hundredths(sum)) / 100;
    sum += Math.max(0, worth);
  }
  $("editor-add").focus();
  noteEdit();
}

function addEditorRow() {
  const row = editorRow({ id: crypto.randomUUID().slice(0, 8), points: "", words: "" });
  $("editor-rows").append(row);
  row.firstChild.focus();
}

function keepEdits(question, edit) {
  if (edit) edits.set(question, edit);
  else edits.delete(question);
  kept.set(`rubric:${question}:${TAB}`, edit && { ...edit, question, tab: TAB });
}

async function recoverEdits() {
  for (const { name, question, base, rows } of await abandoned("rubric")) {
    if (edits.has(question)) continue;
    keepEdits(question, { base, rows });
    kept.set(name, null);
  }
}

function noteEdit() {
  const { question, base } = editor;
  const rows = editedRows();
  keepEdits(question, JSON.stringify(rows) === JSON.stringify(base) ? null : { base, rows });
  drawEditorTotal();
}

function openEditor() {
  const { question, rubric } = page.view;
  const { base = asRows(rubric.items), rows = base, problem = "" } = edits.get(question.id) ?? {};
  Object.assign(editor, { question: question.id, base });
  $("editor-rows").replaceChildren(...rows.map(editorRow));
  $("editor-problem").textContent = problem;
  drawEditorTotal();
  $("editor").showModal();
  if (rows.length) $("editor-rows").querySelector("input").select();
  else addEditorRow();
}

/** Store the change from `base` to `mine`, unless it clashes with another marker's. */
async function changeRubric(question, base, mine, { undo = false } = {}) {
  const { items, version } = await ask("items", { question });
  const theirs = asRows(items);
  const { rows, clashes } = mergeRows(base, mine, theirs);
  if (clashes.length) return { theirs, rows, clashes };
  try {
    const reply = await ask("rubric", { question, version, items: rows, undo });
    if (question === here().question) page.view.rubric = reply;
    return { theirs, rows: asRows(reply.items), clashes, rescored: reply.rescored };
  } catch (failure) {
    if (!failure.isConflict) throw failure;
    return changeRubric(question, base, mine, { undo });
  }
}

/** Resolves to how many marks changed. If the edits are refused, they keep the reason. */
async function storeEdits(question) {
  const edit = edits.get(question);
  try {
    const { theirs, rows, clashes, rescored } = await changeRubric(question, edit.base, edit.rows);
    if (clashes.length) {
      const problem =
        `Not saved. Another marker has edited the rubric: ${clashes.join("; ")}. ` +
        "Save again to put your version in its place.";
      keepEdits(question, { base: theirs, rows, problem });
    } else {
      undoStack.push({ question, before: theirs, after: rows });
      keepEdits(question, null);
    }
    return rescored;
  } catch (failure) {
    if (failure.mayPass || !(failure instanceof Failure)) throw failure;
    return keepEdits(question, { ...edit, problem: `Not saved: ${failure.message}.` });
  }
}

function saveEditor() {
  const { question } = editor;
  let rescored = 0;
  $("editor").close();
  exclusively(async () => {
    if (edits.has(question)) rescored = await storeEdits(question);
    await stay();
    if (!edits.has(question)) return say(`The rubric is saved. Marks changed: ${rescored}.`);
    nothingToShow("the rubric was not saved. Press e to see why");
    openEditor();
  });
}

$("editor-add").onclick = addEditorRow;
$("editor-scale").onclick = scaleItems;
$("editor-close").onclick = () => $("editor").close();
$("editor-discard").onclick = () => {
  keepEdits(editor.question, null);
  $("editor").close();
};
$("editor").onclose = () => draw();
$("editor-form").oninput = noteEdit;
$("editor-form").onsubmit = (event) => {
  event.preventDefault();
  saveEditor();
};
$("editor-rows").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing || event.target.matches("button")) return;
  event.preventDefault();
  event.stopPropagation();
  saveEditor();
};
