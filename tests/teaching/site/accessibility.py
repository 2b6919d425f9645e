"""Asking axe what would keep a reader from using a page of the book."""

from axe_playwright_python.base import AXE_SCRIPT

# Finding a text's contrast is by far axe's slowest work, and a chapter has thousands of texts in a
# hundred looks. Two texts look the same if they, and all the elements around them, are of the same
# kinds and have the same colours and type. The three with the most letters stand for their look.
# A text that is taken out of the page's flow can lie over anything, so it stands for itself.
_MARK_REPEATS = """() => {
  const PAINT = ["color", "-webkit-text-fill-color", "-webkit-text-stroke", "text-shadow",
    "background-color", "background-image", "opacity", "mix-blend-mode", "font-size",
    "font-weight", "visibility"];
  const looks = new Map();
  const visit = (element, around) => {
    const style = getComputedStyle(element);
    if (!element.checkVisibility()) return;
    const isPlaced = /absolute|fixed/.test(style.position) || style.transform !== "none";
    if (isPlaced && !element.closest("svg, mjx-container")) return;
    const paint = PAINT.map((name) => style.getPropertyValue(name));
    const name = [around, element.tagName, element.className, element.disabled, ...paint].join();
    if (!looks.has(name)) looks.set(name, { number: looks.size, texts: [] });
    const { number, texts } = looks.get(name);
    const words = [...element.childNodes].map((node) => (node instanceof Text ? node.data : ""));
    texts.push({ element, letters: words.join("").replace(/\\W|_/g, "").length });
    for (const child of element.children) visit(child, number);
  };
  visit(document.querySelector("article.bd-article"));
  for (const { texts } of looks.values()) {
    texts.sort((a, b) => b.letters - a.letters);
    for (const { element } of texts.slice(3)) element.toggleAttribute("data-repeat", true);
  }
}"""
_FIND = """async () => {
  axe.configure({ rules: [{ id: "color-contrast", selector: ":not([data-repeat])" }] });
  const options = { resultTypes: ["violations"], preload: false };
  return (await axe.run("article.bd-article", options)).violations;
}"""


def serious_findings(page):
    """The rules that the page's article breaks, each with its first few elements."""
    page.evaluate(AXE_SCRIPT)
    page.evaluate(_MARK_REPEATS)
    return [
        (finding["id"], [node["html"][:150] for node in finding["nodes"][:3]])
        for finding in page.evaluate(_FIND)
        if finding["impact"] in ("serious", "critical")
    ]
