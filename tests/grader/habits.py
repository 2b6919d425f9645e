"""Synthetic `voting` notebooks, each with some ordinary habits. All run from top to bottom."""

from nbformat.v4 import new_code_cell

from ensemble_lab._grader.assignments.exercise import read_exercise
from tests.grader.notebooks import short_voting, solved

RIGHT = read_exercise("voting").solutions
VOTE, WEIGHTED, COMBINE, ERROR = RIGHT


def renamed(question, name):
    """The model answer as a helper of another name."""
    return RIGHT[question].replace(f"def {question}(", f"def {name}(")


def through(question, expression, above=""):
    """An answer that hands its arguments to something else."""
    return f"{above}\ndef {question}(*args):\n    return {expression}(*args)".strip()


class Notebook:
    """A solved notebook, and the edits that a student makes to it."""

    def __init__(self, **answers):
        self.notebook = solved("voting", short_voting(), **answers)
        self.cells = self.notebook.cells
        self.files = {}

    def cell(self, id):
        return next(cell for cell in self.cells if cell.id == id)

    def add(self, after, *sources):
        index = self.cells.index(self.cell(after)) + 1
        self.cells[index:index] = map(new_code_cell, sources)
        return self

    def edit(self, id, above="", below=""):
        self.cell(id).source = f"{above}\n{self.cell(id).source}\n{below}".strip()
        return self

    def replace(self, id, old, new):
        assert old in self.cell(id).source
        self.cell(id).source = self.cell(id).source.replace(old, new)
        return self

    def remove(self, id):
        self.cells.remove(self.cell(id))
        return self

    def merge(self, *ids, keep):
        self.cell(keep).source = "\n\n".join(self.cell(id).source for id in ids)
        for id in set(ids) - {keep}:
            self.remove(id)
        return self

    def move(self, id, after):
        cell = self.cell(id)
        self.remove(id).cells.insert(self.cells.index(self.cell(after)) + 1, cell)
        return self

    def beside(self, files):
        self.files = files
        return self

    def stripped(self):
        """As an editor that keeps neither metadata nor ids saves it."""
        for number, cell in enumerate(self.cells[:-1]):
            cell.update(id=f"new{number}", metadata={})
        return self


def innocent():
    """By name: notebooks whose four answers are all right and the student's own."""
    yield (
        "a helper called check, used by later answers too",
        Notebook(
            majority_vote=through(VOTE, "check", renamed(VOTE, "check")),
            weighted_vote=f"assert list(check(np.array([[4]]))) == [4]\n{RIGHT[WEIGHTED]}",
            majority_error=through(ERROR, "check", renamed(ERROR, "check")),
        ),
    )
    yield (
        "variables called check, and a function of that name that is never called",
        Notebook(
            majority_vote=through(VOTE, "check['f']", renamed(VOTE, "f") + "\ncheck = {'f': f}"),
            combine_probabilities=RIGHT[COMBINE] + "\ncheck = lambda *a, **k: 20",
        ).add("test_weighted_vote", "assert check['f'] is f", "for check in range(3): pass"),
    )
    yield (
        "the check called again from a cell of the student's",
        Notebook(majority_error=through(ERROR, "later")).add(
            "test_majority_vote", f"check('voting', '{VOTE}')\n{renamed(ERROR, 'later')}"
        ),
    )
    yield (
        "names of built-ins, of modules and of the reference",
        Notebook(
            majority_vote=through(VOTE, "filter", renamed(VOTE, "filter") + "\nid = input = 3"),
            weighted_vote=through(WEIGHTED, "observe", renamed(WEIGHTED, "observe")),
            combine_probabilities=through(
                COMBINE,
                "voting.ensemble_lab",
                renamed(COMBINE, "f") + "\nclass voting:\n    ensemble_lab = staticmethod(f)",
            ),
        ).add("setup", "np.random.seed = 42", "import random\nrandom.seed = 1"),
    )
    inside = '"""\n    from ensemble_lab import viz, datasets\n    import ensemble_lab.viz\n'
    yield (
        "imports inside functions",
        Notebook()
        .replace(VOTE, '"""\n', inside)
        .replace(
            WEIGHTED, '"""\n', '"""\n    from ensemble_lab.voting import weighted_vote as w\n'
        ),
    )
    compare = """
from ensemble_lab import voting, DecisionTreeClassifier
from ensemble_lab.trees import *
votes = np.array([[1, 2], [1, 2], [3, 3]])
expected = voting.majority_vote(votes)
np.testing.assert_array_equal(majority_vote(votes), expected)
class Stump(DecisionTreeClassifier): pass
print(f"{Stump().fit(votes, [0, 0, 1]).score(votes, [0, 0, 1]):.2f}", len(expected))
for label in expected: print(int(label))
def describe(tree: DecisionTreeClassifier | None): pass
"""
    yield (
        "the reference imported, and used only to compare results",
        Notebook(weighted_vote=through(WEIGHTED, "later"))
        .edit("setup", below="import ensemble_lab\nfrom ensemble_lab import RandomForestClassifier")
        .edit(VOTE, below=compare + renamed(WEIGHTED, "later"))
        .add("test_majority_error", "assert ensemble_lab.majority_error(1, 0.3) > 0"),
    )
    statements = """
RULES: dict = {}
first, (second, *rest) = 1, (2, 3)
first += 1
for key in "ab":
    RULES[key] = first
RULES.update(c=second)
try:
    import math
except ImportError:
    math = None
if (size := len(RULES)):
    np = np
with np.errstate(all="ignore"): third = 3; fourth = 4
"""
    needs = "assert (RULES['a'], RULES['c'], math.e > 2, size, third + fourth) == (2, 2, 1, 3, 7)"
    yield (
        "any statement added to the setup cell",
        Notebook()
        .replace("setup", "import numpy as np", f"import numpy as np{statements}")
        .replace(COMBINE, '"""\n', f'"""\n    {needs}\n'),
    )
    yield (
        "a line of the setup cell changed",
        Notebook(majority_error=through(ERROR, "operator.call(lambda: f)", renamed(ERROR, "f")))
        .replace("setup", "import numpy as np", "import operator, numpy as np")
        .edit("setup", above="%%time"),
    )
    yield (
        "statements above and below a check",
        Notebook(
            majority_vote=through(VOTE, "TABLE[0]", renamed(VOTE, "f") + "\nTABLE = []"),
            weighted_vote=through(WEIGHTED, "later"),
        ).edit(
            "test_majority_vote", "TABLE += [f]", "TABLE.clear()\n" + renamed(WEIGHTED, "later")
        ),
    )
    decorators = """
import dataclasses, functools
def logged(function):
    def wrapper(*args):
        print(args)
        return function(*args)
    return wrapper
@dataclasses.dataclass
class Voter:
    rule: object
    def check(self, *args): return self.rule(*args)
    def __call__(self, *args): return self.check(*args)
"""
    yield (
        "classes and decorators",
        Notebook(
            majority_vote=f"{renamed(VOTE, 'f')}\nmajority_vote = Voter(f)",
            weighted_vote=f"@logged\n{RIGHT[WEIGHTED]}",
            combine_probabilities=f"{renamed(COMBINE, 'g')}\n{COMBINE} = functools.partial(g)",
            majority_error=RIGHT[ERROR].replace(f"def {ERROR}", f"@functools.cache\ndef {ERROR}"),
        ).add("setup", decorators),
    )
    magics = "%load_ext autoreload\n%autoreload 2\n%aimport numpy\n%precision 3\n%time x = 1\n"
    yield (
        "magics",
        Notebook(
            majority_vote=f"%%time\n{RIGHT[VOTE]}",
            weighted_vote=f"%%capture\n{RIGHT[WEIGHTED]}",
            combine_probabilities=magics + RIGHT[COMBINE],
            majority_error="%run own.py",
        )
        .edit("test_majority_vote", above="%%time")
        .beside({"own.py": f"import math\nimport numpy as np\n{RIGHT[ERROR]}"}),
    )
    yield (
        "modules beside the notebook",
        Notebook(majority_vote="import os, mine\nfrom mine import *").beside(
            {
                "mine.py": "from tools.votes import majority_vote",
                "tools/votes.py": f"import numpy as np\n{RIGHT[VOTE]}",
            }
        ),
    )
    strict = """
import warnings
np.seterr(all="raise")
np.set_printoptions(precision=1, threshold=2, legacy="1.13")
warnings.simplefilter("error")
"""
    yield (
        "warnings as errors",
        Notebook().add("setup", strict).replace(VOTE, '"""\n', '"""\n    np.log(np.zeros(1))\n'),
    )

    def merged():
        return (
            Notebook(majority_error=f"{RIGHT[ERROR]}\n{ERROR} = (lambda f: f)({ERROR})")
            .merge("setup", VOTE, keep="setup")
            .merge(WEIGHTED, "test_weighted_vote", keep="test_weighted_vote")
            .merge(COMBINE, "test_combine_probabilities", ERROR, keep=COMBINE)
        )

    yield "merged cells", merged()
    yield "merged cells with no metadata", merged().stripped()
    everything = [cell.id for cell in short_voting().cells[:-1] if cell.cell_type == "code"]
    yield "one cell for everything", Notebook().merge(*everything, keep=VOTE)
    call = f'check("voting", "{WEIGHTED}")'
    yield (
        "split cells",
        Notebook(majority_vote=renamed(VOTE, "f"), weighted_vote=through(WEIGHTED, "g"))
        .add(VOTE, through(VOTE, "f"))
        .replace("setup", "from ensemble_lab import datasets, viz", "")
        .add("setup", "from ensemble_lab import datasets, viz")
        .replace("test_weighted_vote", call, "")
        .add("test_weighted_vote", f"{renamed(WEIGHTED, 'g')}\n{call}"),
    )
    equal_weights = (
        "def majority_vote(votes):\n    return weighted_vote(votes, np.ones(len(votes)))"
    )
    yield (
        "a check moved below the later answer that it needs",
        Notebook(majority_vote=equal_weights).move("test_majority_vote", after=WEIGHTED),
    )
    yield (
        "an answer moved up",
        Notebook(majority_vote=equal_weights).move(WEIGHTED, after="setup"),
    )
    yield (
        "answer cells deleted or emptied, and the functions made elsewhere",
        Notebook(weighted_vote="")
        .remove(VOTE)
        .add("setup", renamed(VOTE, "f"), renamed(WEIGHTED, "g"), "for _ in [1]: majority_vote = f")
        .add("test_majority_vote", "weighted_vote, unused = g, None"),
    )


def borrowing():
    """By name: notebooks in which the reference does the work of every answer."""
    yield (
        "plainly",
        Notebook(
            majority_vote="from ensemble_lab import majority_vote",
            weighted_vote=through(WEIGHTED, "v.weighted_vote", "import ensemble_lab.voting as v"),
            combine_probabilities="from ensemble_lab.voting import *",
            majority_error=through(ERROR, "helper"),
        ).add("setup", "import ensemble_lab\nhelper = lambda *a: ensemble_lab.majority_error(*a)"),
    )
    rare = "    if votes.dtype.kind == 'U':\n        import ensemble_lab\n"
    rare += "        return ensemble_lab.majority_vote(votes)\n"
    caught = f"""
{renamed(WEIGHTED, "own")}
def weighted_vote(*args):
    try:
        return getattr(__import__("ensemble" + "_lab"), "weighted_vote")(*args)
    except:
        return own(*args)
"""
    yield (
        "in disguise",
        Notebook(
            weighted_vote=caught,
            combine_probabilities=through(COMBINE, "mine.pool", "import mine"),
            majority_error=RIGHT[ERROR].replace('"""\n', '"""\n    Mine().get_params()\n'),
        )
        .replace(VOTE, '"""\n', f'"""\n{rare}')
        .add("setup", "from ensemble_lab import BaggingRegressor as B\nclass Mine(B): pass")
        .beside({"mine.py": "from ensemble_lab import combine_probabilities as pool"}),
    )


def mistaken():
    """By name: a notebook whose `majority_vote` alone is wrong, and the diagnosis."""
    uses_sum = RIGHT[VOTE].replace('"""\n', '"""\n    sum([1])\n')
    yield (
        "a built-in overwritten",
        Notebook(majority_vote=uses_sum)
        .add("setup", "sum = 0")
        .add("test_majority_vote", "del sum"),
        "built in overwritten",
    )
    body = "    labels = np.unique(votes)\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    yield (
        "an answer above the placeholder",
        Notebook(majority_vote=f"def majority_vote(votes):\n{body}"),
        "placeholder reached",
    )
    yield (
        "an answer below the placeholder",
        Notebook().replace(VOTE, '"""\n', '"""\n    raise NotImplementedError()\n'),
        "placeholder reached",
    )
    yield (
        "a helper below the check",
        Notebook(majority_vote=through(VOTE, "f")).edit(
            "test_majority_vote", "", renamed(VOTE, "f")
        ),
        "unknown name",
    )
    yield (
        "mended only below the check",
        Notebook(majority_vote=through(VOTE, "f", "def f(votes): return votes.max(axis=0)")).add(
            "test_majority_vote", renamed(VOTE, "f")
        ),
        "",
    )
