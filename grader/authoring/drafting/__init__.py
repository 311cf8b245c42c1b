"""Drafting an assignment from an instructor's solution, for `grade new --from`.

1. The solution is read (`solution`, `notebooks`, `otter`, `cells`), with its markers (`blocks`,
   `markers`), and run (`recording`).
2. It is cut into reference and starter (`material`, `needs`, `reference`, `starter`, `helpers`).
   The starter is then searched for marked lines (`leaks`).
3. Its calls become plans (`plans`), whose arguments are drawn (`inputs`, `shapes`).
4. Each plan is run on the reference (`probing`), to find how widely it can be drawn (`ranges`) and
   how its results compare (`fit`, `gradients`). The solution's tests become scenarios
   (`transcribing`).
5. Those become conditions (`conditions`), checks (`draft`), and the rubric's text (`writing`).
"""
