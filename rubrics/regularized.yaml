format: 1
title: Regularized logistic regression
assignment: regularized.md
reference: ../reference/regularized.py
forbid: [sklearn, statsmodels, torch, jax]

functions:
  sigmoid:
    takes: [z]
    returns: [g]
    about: The logistic function of a number, or of each entry of an array.
  costFunction:
    takes: [theta, X, y]
    returns: [J, grad]
    aliases: [cost_function]
    about: The mean cost and its gradient by theta. The first column of X is all ones.
  predict:
    takes: [theta, X]
    returns: [p]
    about: For each row of X, 1 if the probability of the label 1 is at least 0.5, and else 0.
  costFunctionReg:
    takes: [theta, X, y, lambda_]
    returns: [J, grad]
    aliases: [cost_function_reg]
    about: The same with a penalty on every entry of theta but the first.

sizes: {m: [2, 8], n: [2, 5]}  # n counts the column of ones
inputs:
  z: {between: [-5, 5]}
  theta: &theta {shape: [n], between: [-1, 1], layouts: [flat, column, row]}
  X: {shape: [m, n], between: [-2, 2], first_column: 1}
  y: {shape: [m], one_of: [0, 1], layouts: [flat, column, row]}
  lambda_: {one_of: [0.5, 1.0, 3.0, 10.0, 0.1]}

# Beyond |z| = 5 an epsilon in the logarithm shows.
cases:
  numbers: {count: 20}
  vectors: {count: 20, inputs: {z: {shape: [m], between: [-5, 5]}}}
  matrices: {count: 20, inputs: {z: {shape: [m, n], between: [-5, 5]}}}
  ordinary: {count: 60, where: moderate, limits: &moderate {largest_z: 5}}
  confident:  # where too much clipping shows
    count: 6
    inputs:
      theta: {<<: *theta, between: null, one_of: [-4.75, 4.75]}
      X: &faint {shape: [m, n], between: [-0.01, 0.01], first_column: 1}
      lambda_: {one_of: [0.0, 0.1]}
  decided: {count: 60, where: decided}  # A probability of exactly 0.5 is not tried.
  # Edge cases
  far-numbers: {count: 6, inputs: {z: {one_of: &far [-80, -35, -12, 12, 35, 80]}}}
  far-vectors: {count: 3, sizes: {m: [8, 8]}, inputs: {z: {shape: [m], one_of: *far}}}
  very-confident:
    count: 12
    sizes: {m: [2, 3], n: [2, 3]}
    inputs:
      theta: {<<: *theta, between: null, one_of: [-33, -22, 22, 33]}
      X: *faint
      lambda_: {one_of: [0.0]}
  one-example: {count: 4, sizes: {m: [1, 1]}, where: decided}

checks:
  - id: sigmoid
    title: The sigmoid is right on numbers and arrays
    points: 5
    call: sigmoid
    cases: [numbers, vectors, matrices]
    equal: {within: 1e-5}
    also:
      - {call: sigmoid, cases: [far-numbers, far-vectors], equal: {within: 1e-4}, edge: true}
  - id: cost
    title: The cost is right
    points: 30
    call: costFunction
    cases: &fuzzed [ordinary, confident]
    equal: &cost {results: [J], within: 2e-3}
    also:
      - &one-cost {call: costFunction, cases: [one-example], equal: *cost, edge: true}
      # Out here the plain formula overflows, and an epsilon caps the cost. Both are right.
      - &confident-cost
        call: costFunction
        cases: [very-confident]
        equal: {results: [J], within: 1, or_toward: {surprise: capped_surprise}, may_overflow: true}
        edge: true
  - id: gradient
    title: The gradient agrees with finite differences
    points: 30
    call: costFunction
    cases: *fuzzed
    gradient_of: {function: costFunction, value: J, by: [theta], results: [grad]}
    also:
      - &one-gradient {call: costFunction, cases: [one-example], equal: {results: [grad]}, edge: true}
  - id: predict
    title: The predictions are right
    points: 5
    call: predict
    cases: [decided]
    equal: {within: 0}
    also:
      - {call: predict, cases: [one-example], equal: {within: 0}, edge: true}
  - id: regularized-cost
    title: The regularized cost is right
    points: 15
    call: costFunctionReg
    cases: *fuzzed
    equal: *cost
    also:
      - {<<: *one-cost, call: costFunctionReg}
      - {<<: *confident-cost, call: costFunctionReg}
  - id: regularized-gradient
    title: The regularized gradient agrees with finite differences
    points: 15
    call: costFunctionReg
    cases: *fuzzed
    gradient_of: {function: costFunctionReg, value: J, by: [theta], results: [grad]}
    also:
      - {<<: *one-gradient, call: costFunctionReg}

advice:
  - call: sigmoid
    with: {z: [-1000, 1000]}
    say: >-
      Your sigmoid overflows at z = -1000. That costs nothing here, but
      np.exp(-np.logaddexp(0, -z)) is the same function and never does.
