// Carrying a marker's own change over to what the gradebook holds now.
// `base` is what the change was made from, `mine` is the result, and `theirs` is what is stored.

/** Two markers' changes to an answer clash only if they are in the same part. */
const PARTS = {
  mark: ["marked", "items", "adjustment", "typed", "outdated"],
  comment: ["comment", "old_comment"],
  flag: ["flagged"],
};

function samePart(part, first, second) {
  const plain = (state, field) =>
    field === "items" ? Object.entries(state.items).sort() : state[field];
  const text = (state) => JSON.stringify(PARTS[part].map((field) => plain(state, field)));
  return text(first) === text(second);
}

const changedParts = (before, after) =>
  Object.keys(PARTS).filter((part) => !samePart(part, before, after));

const sameState = (first, second) => !changedParts(first, second).length;

function withParts(state, parts, from) {
  const fields = parts.flatMap((part) => PARTS[part]);
  return { ...state, ...Object.fromEntries(fields.map((field) => [field, from[field]])) };
}

/** Where they clash, the state has `mine`. */
function mergeStates(base, mine, theirs) {
  const changed = changedParts(base, mine);
  const clashes = changed.filter(
    (part) => !samePart(part, theirs, base) && !samePart(part, theirs, mine),
  );
  return { state: withParts(theirs, changed, mine), clashes };
}

/** The same for a rubric's rows. Each clash is in words, which quote the other marker's version. */
function mergeRows(base, mine, theirs) {
  const find = (rows, id) => rows.find((row) => row.id === id);
  const rows = theirs.map((row) => ({ ...row }));
  const clashes = [];
  mine.forEach((row, position) => {
    const [was, now] = [find(base, row.id), find(rows, row.id)];
    const changed = ["points", "words"].filter((field) => row[field] !== was?.[field]);
    if (!changed.length) return;
    if (!now) {
      if (was) clashes.push(`“${was.words}” was removed`);
      rows.splice(position, 0, row);
      return;
    }
    if (was && changed.some((field) => ![was[field], row[field]].includes(now[field])))
      clashes.push(`an item now reads “${now.points}: ${now.words}”`);
    for (const field of changed) now[field] = row[field];
  });
  for (const was of base.filter((row) => !find(mine, row.id) && find(rows, row.id))) {
    const [now] = rows.splice(rows.indexOf(find(rows, was.id)), 1);
    if (now.points !== was.points || now.words !== was.words)
      clashes.push(`an item that you removed now reads “${now.points}: ${now.words}”`);
  }
  return { rows, clashes };
}
