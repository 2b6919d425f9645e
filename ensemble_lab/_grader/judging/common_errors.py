"""What the errors that newcomers to NumPy most often meet mean, whichever function raised them."""

from ensemble_lab._grader.judging.question import Mistake

#: Tried in order, and only where none of a question's own mistakes fits. Each expression is
#: matched against the error and, on the next line, the student's line.
COMMON_ERRORS = (
    Mistake(
        "array-as-condition",
        "A whole array is used as one true or false, as by `if`, `not`, `and`, `or` or the "
        "built-in `max`. For a result on each entry use `~`, `&`, `|`, `np.where` or `np.maximum`. "
        "If you meant one entry, the array may have more axes than you expect.",
        raises="truth value of an array",
    ),
    Mistake(
        "none-used",
        "A value is None where data is needed. A function with no `return` gives None, and so do "
        "`.append`, `.sort` and `rng.shuffle`, which work in place.",
        raises="NoneType",
    ),
    Mistake(
        "arrays-not-in-a-list",
        "`np.concatenate`, `np.stack` and `np.zeros` take their arrays or sizes together, as "
        "one list or tuple: the second argument means something else.",
        raises=r"Cannot interpret .* as a data type|scalar index\n.*(concatenate|stack)\(",
    ),
    Mistake(
        "list-as-array",
        "A Python list is used as if it were an array. Lists have no shape, no arithmetic and no "
        "indexing by `[:, i]`, masks or arrays. Convert it with `np.array` first.",
        raises="list indices must be integers or slices, not (tuple|list)|only integer scalar array"
        "|'list' object has no attribute|multiply sequence by non-int|operand type.*'list'",
    ),
    Mistake(
        "not-an-integer",
        "Something that is not an integer is used as an index or a count. `/`, `np.round` and "
        "`np.sqrt` give floats even when the value is whole, and so does `np.zeros`.",
        raises="arrays used as indices|only integers, slices|indices must be integers"
        "|cannot be interpreted as an integer|expected a sequence of integers"
        "|Cannot cast array data|a must be a sequence or an integer",
    ),
    Mistake(
        "caret-for-power",
        "In Python `^` is not a power. Write `**`.",
        raises=r"operand type\(s\) for \^|bitwise_xor",
    ),
    Mistake(
        "integers-hold-no-fractions",
        "Fractions are added into an array of integers, which cannot hold them. An array takes its "
        "type from what it was made of, so make this one of floats.",
        raises=r"Cannot cast ufunc .* output from dtype\('float",
    ),
    Mistake(
        "row-totals-misaligned",
        "A table is combined with a vector that has one value for each of its rows. NumPy "
        "lines a vector up with the columns. Keep the vector as a column, with "
        "`keepdims=True` or `[:, None]`.",
        raises=r"together with shapes (\((\d+),\d+\) \(\2,\)|\((\d+),\) \(\3,\d+\))",
    ),
    Mistake(
        "ragged-array",
        "An array is made from pieces of different lengths, or a whole sequence is stored "
        "where one value fits. Print the pieces, and check that each is what you meant.",
        raises="inhomogeneous|setting an array element with a sequence",
    ),
    Mistake(
        "shapes-do-not-fit",
        "Two arrays are combined whose shapes do not fit. Print the `.shape` of each. Entry by "
        "entry, NumPy lines shapes up from the last axis. For `A @ B`, the last axis of `A` must "
        "match the first of `B`.",
        raises="could not (be )?broadcast|mismatch in its core dimension|not aligned"
        "|boolean index did not match",
    ),
    Mistake(
        "no-such-axis",
        "An array is taken to have more axes than it has. Print its `.shape`. Axes are numbered "
        "from 0, and a sum, a mean or a single index removes one.",
        raises=r"too many indices|axis -?\d+ is out of bounds|invalid index to scalar",
    ),
    Mistake(
        "index-past-the-end",
        "An index is past the end. Of n items the last is number n - 1. Check where the loop "
        "stops, and that the sequence is as long as you assume for every input in the contract.",
        raises="is out of bounds for axis|index out of range",
    ),
    Mistake(
        "nothing-to-choose-from",
        "The largest or smallest is asked of an empty collection. Find which input leaves it "
        "empty, and what the contract wants then.",
        raises="empty sequence|zero-size array|iterable argument is empty",
    ),
    Mistake(
        "wrong-number-of-parts",
        "The names on the left of an `=`, or after a `for`, are not as many as the parts that they "
        "are given. Print the value before it is unpacked.",
        raises="values to unpack|cannot unpack",
    ),
    Mistake(
        "set-on-some-paths",
        "A variable is read before it has a value. It is set only inside a branch or a loop that "
        "this input does not enter.",
        raises="UnboundLocalError",
    ),
    Mistake(
        "old-random-method",
        "`rng` is a `Generator`, whose methods differ from those of `np.random` and `random`. "
        "It has `integers` for `randint`, `random` for `rand`, and `choice` for `sample`.",
        raises="Generator' object has no attribute",
    ),
    Mistake(
        "generator-misplaced",
        "Something else arrives where `rng` is expected. Compare the order of the arguments "
        "in each call with the `def` line of the function that it calls.",
        raises="object has no attribute '(integers|choice|permutation|random|shuffle)'",
    ),
    Mistake(
        "function-as-object",
        "A function is used as if it were an estimator or an array. A model here is a plain "
        "function with no `fit` or `predict`: call it, with round brackets.",
        raises="'function' object (has no attribute|is not subscriptable)",
    ),
    Mistake(
        "brackets-missing",
        "A function or method is used without being called. Add the round brackets, as in "
        "`.sum()`.",
        raises="'builtin_function_or_method'|'method'|operand type.*'function'",
    ),
    Mistake(
        "not-a-function",
        "Something that is not a function is called. Are round brackets used for indexing, or "
        "is a `*` missing before a bracket? Or does a variable have the same name as a "
        "function?",
        raises="object is not callable",
    ),
    Mistake(
        "array-as-key",
        "A whole array or list is used as a key of a dict, or put in a set. Only single "
        "values can be. Check that the loop runs over single entries, and not over rows.",
        raises="unhashable type",
    ),
    Mistake(
        "number-as-sequence",
        "A single number is used as if it were a sequence. To count up to it, use `range`. "
        "Otherwise check whether an earlier step removed an axis.",
        raises="(int|float|bool)\\d*' (object is not (iterable|subscriptable)|has no len)"
        "|iteration over a 0-d|len\\(\\) of unsized",
    ),
    Mistake(
        "array-as-number",
        "A whole array is given where one number is needed. The functions in `math`, and "
        "`int` and `float`, take one number. NumPy's functions take arrays.",
        raises="arrays can be converted to Python scalars",
    ),
    Mistake(
        "max-or-maximum",
        "`np.max` and `np.min` take one array and an `axis`. `np.maximum` and `np.minimum` "
        "compare two arrays entry by entry. Here one is used for the other.",
        raises=r"(maximum|minimum)\(\) (takes|got)",
    ),
    Mistake(
        "minus-on-booleans",
        "Booleans cannot be negated or subtracted with `-`. For the opposite of a mask use "
        "`~`. For arithmetic, convert it to numbers first.",
        raises="numpy boolean (negative|subtract)",
    ),
    Mistake(
        "invert-on-floats",
        "`~`, `&` and `|` need booleans, and this array holds floats. Make it with "
        "`dtype=bool`, or compare it with something first.",
        raises="ufunc '(invert|bitwise_and|bitwise_or)'",
    ),
    Mistake(
        "arithmetic-on-text",
        "Arithmetic is done on strings, or a string is stored among numbers. Labels may be "
        "strings: compare them and count them, but do not add them.",
        raises="could not convert string|invalid literal for int|dtype\\('<U"
        "|flexible type|operand type.*'str'",
    ),
    Mistake(
        "missing-key",
        "A dict is asked for a key that it does not hold. Check the spelling. For a running "
        "count, start a new key from 0, as `.get(key, 0)` does.",
        raises="^KeyError",
    ),
    Mistake(
        "division-by-zero",
        "Something is divided by 0. Find which count or total is 0 on this input, and what "
        "the contract wants then.",
        raises="^ZeroDivisionError",
    ),
    Mistake(
        "logarithm-of-zero",
        "A logarithm or a root is taken of 0 or of a negative number. Print the value that "
        "goes into it.",
        raises="math domain error|expected a (positive|nonnegative) input",
    ),
    Mistake(
        "number-too-large",
        "A number has become too large for a float. Look for a factorial, a power or an `exp`.",
        raises="^OverflowError",
    ),
    Mistake(
        "tuple-changed",
        "A tuple cannot be changed. Build a list or an array, or make a new tuple.",
        raises="'tuple' object does not support item assignment",
    ),
    Mistake(
        "missing-module",
        "The function imports something that is not installed. NumPy and Python's own modules "
        "are enough.",
        raises="^(ModuleNotFound|Import)Error",
    ),
    Mistake(
        "no-such-attribute",
        "The object has no method or attribute of that name. Check its type and the spelling. "
        "Some operations, such as `np.median` and `np.unique`, exist only as functions.",
        raises="AttributeError",
    ),
    Mistake(
        "wrong-arguments",
        "A function is called with arguments that it does not take. Keep the `def` line that the "
        "question gives, and compare each call with the function that it calls.",
        raises="required positional argument|positional arguments? but|unexpected keyword argument",
    ),
)
