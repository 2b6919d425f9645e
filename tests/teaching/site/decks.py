"""Looking at a lecture's slides in a browser."""

import io

from PIL import Image

from tests.teaching.site.browser import Tab

SCREEN = {"viewport": {"width": 1280, "height": 720}}
# What is wrong with the slide on show, with each answer of a quiz and each caption of an explorer.
_FAULTS = """async () => {
  const slide = Reveal.getCurrentSlide().querySelector(".slide");
  const frame = slide.getBoundingClientRect();
  const scale = frame.width / 1280;
  const faults = new Set();
  const look = () => {
    for (const part of slide.querySelectorAll("*")) {
      const inFormula = part.closest("mjx-math > *, mjx-assistive-mml");
      if (inFormula || !part.checkVisibility()) continue;
      const box = part.getBoundingClientRect();
      if (box.bottom > frame.bottom - 20 * scale) faults.add("too tall");
      if (box.right > frame.right - 20 * scale) faults.add("too wide");
      if (part.matches("pre") && part.scrollWidth > part.clientWidth) faults.add("too wide");
      const hasText = [...part.childNodes].some((node) => node.data?.trim());
      if (hasText && parseFloat(getComputedStyle(part).fontSize) < 24) faults.add("small text");
      if (part.matches("img")) {
        const zoom = Math.min(box.width / part.naturalWidth, box.height / part.naturalHeight);
        if (zoom / scale < 0.72) faults.add("a picture is too small to read");
      }
    }
  };
  await Promise.all([...slide.querySelectorAll("img")].map((image) => image.decode()));
  look();
  for (const button of slide.querySelectorAll(".quiz-choice button")) {
    button.click();
    look();
    button.click();
  }
  for (const explorer of slide.querySelectorAll(".explorer")) {
    const caption = explorer.querySelector(".explorer-caption");
    const first = caption.textContent;
    const { frames } = JSON.parse(explorer.querySelector("script").textContent);
    for (caption.textContent of [...Object.values(frames).map((f) => f.caption), first]) look();
  }
  if (slide.querySelector("mjx-merror, mjx-mtext[style*=red], .math:not(:has(mjx-container))")) {
    faults.add("maths that did not render");
  }
  return [...faults].map((fault) => `${slide.querySelector("h1, h2").textContent}: ${fault}`);
}"""


def open_deck(tab, url):
    page = tab.open(url)
    page.wait_for_function("Reveal.isReady()")
    return page


def each_slide(page):
    for number in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate("async (n) => { Reveal.slide(n); await document.fonts.ready }", number)
        yield number


def faults(page):
    """Every slide that overflows, or that could not be read from the back of a room."""
    return [fault for _ in each_slide(page) for fault in page.evaluate(_FAULTS)]


def photograph_deck(browser, url, shots):
    """Save the slides at half size, twelve to a sheet, and print their faults."""
    page = open_deck(Tab(browser, SCREEN), url)
    print("Faults of the slides:", *faults(page) or ["none"], sep="\n  ")
    pictures = [Image.open(io.BytesIO(page.screenshot())).reduce(2) for _ in each_slide(page)]
    for first in range(0, len(pictures), 12):
        sheet = Image.new("RGB", (3 * 644, 4 * 364), "grey")
        for place, picture in enumerate(pictures[first : first + 12]):
            sheet.paste(picture, (place % 3 * 644, place // 3 * 364))
        sheet.save(shots / f"slides-{first // 12 + 1}.png")
