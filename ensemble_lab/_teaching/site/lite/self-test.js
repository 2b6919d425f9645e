// The self-test. It opens the students' own page in a hidden frame, and runs cells in its kernel.

const PATIENCE_MINUTES = 5;

const CHECK = `
from ensemble_lab.checks import check

def majority_vote(votes):
    return votes[0]  # A wrong answer, since anyone can read this page.

check("voting", "majority_vote")`;

// Assignments draw with pyplot, and chapters with viz.
const PLOT = `
import matplotlib
import matplotlib.pyplot as plt
from ensemble_lab import viz

plt.plot([1, 2, 3], [1, 4, 9])
plt.show()
ax = viz.axes()
ax.plot([1, 2, 3], [9, 4, 1])
viz.show(ax, alt="A line that falls from 9 to 1")
print("matplotlib", matplotlib.__version__, "drew a rising line and a falling line")`;

const PANDAS = `
import pandas
assert pandas.DataFrame({"a": [1, 1], "b": [2, 4]}).groupby("a").mean().b[1] == 3
print("version", pandas.__version__)`;

const SKLEARN = `
import sklearn
from sklearn.linear_model import LinearRegression
assert round(LinearRegression().fit([[0], [1]], [0, 2]).predict([[2]])[0]) == 4
print("version", sklearn.__version__)`;

const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
let kernel;

/** What a cell prints, and the addresses of its pictures. An error in the cell is thrown. */
async function run(code) {
  const shown = { text: "", pictures: [] };
  const future = kernel.requestExecute({ code });
  future.onIOPub = ({ content: { text = "", data = {} } }) => {
    shown.text += text;
    if (data["image/png"]) shown.pictures.push(`data:image/png;base64,${data["image/png"]}`);
    shown.pictures.push(...(data["text/html"]?.match(/data:image\/[^"]+/g) ?? []));
  };
  const { content } = await future.done;
  if (content.status !== "ok") throw new Error(content.evalue || content.ename);
  return shown;
}

const lastLine = ({ text }) => text.trim().split("\n").at(-1);

async function startPython() {
  const frame = Object.assign(document.createElement("iframe"), { src: "lab/index.html", title: "The students' page" });
  document.body.append(frame);
  while (!frame.contentWindow.jupyterapp) await pause(100);
  const app = frame.contentWindow.jupyterapp;
  await app.restored;
  const started = await app.serviceManager.kernels.startNew({ name: "python" });
  const line = frame.contentDocument.getElementById("course-python");
  while (!line.textContent.includes("Python is ready")) {
    if (line.classList.contains("course-problem")) throw new Error(line.querySelector("p").textContent);
    await pause(100);
  }
  kernel = started;
  return lastLine(await run(`import platform, numpy; print(f"Python {platform.python_version()}, NumPy {numpy.__version__}")`));
}

async function runCheck() {
  const { text } = await run(CHECK);
  if (!/criteria met/.test(text) || !/FAIL/.test(text)) throw new Error(`it did not find the mistake. It said: ${text}`);
  return "it found the mistake in a wrong answer";
}

async function drawPlot(row) {
  const shown = await run(PLOT);
  if (shown.pictures.length !== 2) throw new Error(`${shown.pictures.length} of 2 pictures reached the page`);
  for (const src of shown.pictures) {
    const picture = Object.assign(new Image(), { src, alt: "A plot of one line" });
    await picture.decode();
    row.append(picture);
  }
  return lastLine(shown);
}

const STEPS = {
  "Python loads": startPython,
  "A check runs": runCheck,
  "A plot is drawn": drawPlot,
  "pandas works": async () => lastLine(await run(PANDAS)),
  "scikit-learn works": async () => lastLine(await run(SKLEARN)),
};

/** The result of a step, unless it takes too long. Python is then of no more use. */
function inTime(result) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      kernel = undefined;
      reject(new Error(`nothing came back in ${PATIENCE_MINUTES} minutes`));
    }, PATIENCE_MINUTES * 60_000);
    result.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

const list = document.querySelector("ol");
const verdict = document.getElementById("verdict");
verdict.textContent = "The test is running. It can take a few minutes.";
for (const [name, step] of Object.entries(STEPS)) {
  const row = list.appendChild(document.createElement("li"));
  const words = row.appendChild(document.createElement("span"));
  const report = (result, detail) => {
    row.dataset.result = result;
    words.textContent = `${result}: ${name}${detail ? ` (${detail})` : ""}`;
  };
  if (step !== startPython && !kernel) {
    report("Not tried");
    continue;
  }
  report("Running");
  try {
    report("Passed", await inTime(step(row)));
  } catch (error) {
    report("Failed", error.message);
  }
}
const passed = list.querySelectorAll("[data-result=Passed]").length;
verdict.textContent = `${passed} of ${list.children.length} passed.`;
verdict.dataset.done = passed === list.children.length ? "passed" : "failed";
