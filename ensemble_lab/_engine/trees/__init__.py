"""The fast tree engine. It makes the choices of `trees.split` for many nodes at once.

Read it in this order:

- `ranks`: the table, in compact forms such as the ranks of its values;
- `growth` and `summaries`: the loop over the levels of a batch of trees;
- `level` and `samples`: the nodes of one level, and the rows in them;
- `search`: the draw of features, and the choice of a search;
- `gains`: the gain of a split, from sums over its two sides;
- `counting`, `sorting` and `random_thresholds`: three searches that find those sums. `sorting`
  is built from `segments`, `candidates` and `class_terms`, and the last from `blocks`;
- `grove`: the finished trees, and `routing`: how rows find their leaves in them.

Every index is an `np.intp`, which has 32 bits in a browser. So an index is never larger than an
array that exists, and any other large integer names its own type, such as `np.int64`.
"""
