"use strict";
// Running the grammar of typed answers, step for step as ensemble_lab/_grader/typed/parsing.py does.
// The build writes the grammar into the page. tests/teaching/site/test_practice.py compares the two.

function entryReader(grammar) {
  /** Whether two answers are the same letter, or numbers within the tolerance. */
  function agree(first, second, tolerance) {
    if (typeof first === "string") return first === second;
    return Math.abs(first - second) <= tolerance + grammar.slack;
  }

  /** The entry's number or capital letter, or null. Its steps may differ by `rounding`. */
  function valueOf(entry, kind, rounding) {
    if ([...entry].length > grammar.maxLength) return null;
    const text = rewritten(entry, grammar.before, kind).normalize("NFKC").toLowerCase();
    const found = match(kind, rewritten(text, grammar.rewrites, kind), 0);
    return found && evaluate(found.steps, rounding);
  }

  function rewritten(text, rewrites, kind) {
    for (const [pattern, replacement, kinds] of rewrites) {
      if (!kinds.includes(kind)) continue;
      text = text.replace(new RegExp(pattern, "gu"), replacement.replaceAll("\\", "$"));
    }
    return text;
  }

  /** Where an item of a rule ends, and its values and operations in postfix order. */
  function match(item, text, start) {
    if (item.startsWith(":")) return { end: start, steps: [item] };
    if (item in grammar.tokens) {
      const token = new RegExp(` ?(?:${grammar.tokens[item]})`, "uy");
      token.lastIndex = start;
      const groups = token.exec(text)?.slice(1);
      return groups ? { end: token.lastIndex, steps: groups } : null;
    }
    for (const choice of grammar.rules[item].split("|")) {
      let all = { end: start, steps: [] };
      for (const each of choice.split(" ").filter(Boolean)) {
        const found = all && match(each, text, all.end);
        all = found && { end: found.end, steps: [...all.steps, ...found.steps] };
      }
      if (all) return all;
    }
    return null;
  }

  function evaluate(steps, rounding) {
    const operations = {
      ":add": (a, b) => a + b,
      ":subtract": (a, b) => a - b,
      ":multiply": (a, b) => a * b,
      ":divide": (a, b) => a / b,
      ":power": Math.pow,
      ":negate": (a) => -a,
      ":percent": (a) => a / 100,
      ":exp": Math.exp,
      ":ln": Math.log,
      ":log2": Math.log2,
      ":log10": Math.log10,
      ":sqrt": Math.sqrt,
      ":ceil": Math.ceil,
      ":floor": Math.floor,
      ":round": (a, places) => Math.floor(a * 10 ** places + 0.5) / 10 ** places,
      ":whole": (a) => (agree(a, Math.floor(a + 0.5), 0) ? a : NaN),
      ":first": (a, b) => (agree(a, b, rounding) ? a : NaN),
      ":last": (a, b) => (agree(a, b, rounding) ? b : NaN),
    };
    const stack = [];
    for (const step of steps) {
      const operation = operations[step];
      if (operation) stack.push(operation(...stack.splice(-operation.length)));
      else stack.push(/^[a-z]$/.test(step) ? step.toUpperCase() : Number(step));
      if (typeof stack.at(-1) === "number" && !Number.isFinite(stack.at(-1))) return null;
    }
    return stack[0];
  }

  return { agree, valueOf };
}
