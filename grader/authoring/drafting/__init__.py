"""Drafting an assignment from an instructor's solution, for `grade new --from`.

1. The solution is read (`solution`, `notebooks`, `otter`, `cells`), with its markers (`blocks`,
   `markers`). What it assigns is worked out (`assigned`, `template`), and it is run (`recording`,
   `testing`). A function without an example gets some from its docstring (`docstrings`,
   `invented`).
2. It is cut into reference and starter (`material`, `needs`, `reference`, `starter`, `helpers`).
   The starter is then searched for marked lines (`leaks`), and the reference must repeat the
   solution's run (`replay`).
3. Its calls become plans (`plans`), whose arguments are drawn (`inputs`, `structure`, `shapes`).
4. Each plan is run on the reference (`probing`), to find how it can be drawn inside the evidence
   (`ranges`, `roles`, `caps`) and beyond it (`wider`), and how its results compare (`fit`,
   `freedoms`, `gradients`). The solution's tests become scenarios (`transcribing`),
   unless they depend on luck (`other_draws`).
5. Those become conditions (`conditions`), checks (`draft`), and the rubric's text (`writing`).
"""
