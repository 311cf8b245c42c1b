# Single slips over the correct files in solutions/. A file with `# %%` lines is graded as a notebook.
#
# A slip is [checks, old, new]: the first `old` in the file becomes `new`. Its true lines are those
# that this changes, or for a line that is dropped, the two around the gap. `checks` are the
# functions whose exact checks it may cost: the slip is charged once if only one of them loses any.
#
# Every third slip of a file is held out: the search was not tuned on its results.

logistic_course.py:
  rubric: logistic-regression
  slips:
    - [sigmoid, "1 / (1 + np.exp(-z))", "1 / 1 + np.exp(-z)"]
    - [sigmoid, "(1 + np.exp(-z))", "(1 - np.exp(-z))"]
    - [cost, "z_wb += w[j] * X[i][j]", "z_wb = w[j] * X[i][j]"]
    - [cost, "        z_wb += b", "            z_wb += b"]
    - [cost, "loss_sum += loss", "loss_sum = loss"]
    - [cost, "        loss_sum += loss", "    loss_sum += loss"]
    - [cost, "np.log(f_wb) - (1", "np.log(f_wb) + (1"]
    - [cost, "(1 / m) * loss_sum", "(1 / n) * loss_sum"]
    - [cost, "    for i in range(m):\n        z_wb = 0\n", "    z_wb = 0\n    for i in range(m):\n"]
    - [cost, "for i in range(m):\n        z_wb", "for i in range(1, m):\n        z_wb"]
    - [cost, "m, n = X.shape\n    loss_sum", "m, n = X_train.shape\n    loss_sum"]
    - [gradient, "err * X[i, j]", "err * X[j, i]"]
    - [gradient, "        dj_db = dj_db + err", "            dj_db = dj_db + err"]
    - [gradient, "err = f_wb - y[i]", "err = f_wb - y_train[i]"]
    - [gradient, "    dj_db = dj_db / m\n", ""]
    - [gradient, "return dj_dw, dj_db", "return dj_db, dj_dw"]
    - [gradient, "np.dot(X[i], w) + b)", "np.dot(X[i], w)) + b"]
    - [gradient, "dj_dw = np.zeros(w.shape)", "dj_dw = np.ones(w.shape)"]
    - [batch_gd, "b = b - alpha * np.mean(p - y)", "b = b - alpha * np.sum(p - y)"]
    - [batch_gd, "    return w, b, J_history", "        return w, b, J_history"]
    - [batch_gd, "b = b - alpha * np.mean", "b = b - np.mean"]
    - [sgd, "while epoch < epochs", "while epoch <= epochs"]
    - [sgd, "        epoch += 1", "            epoch += 1"]
    - [sgd, "0.001 * c", "0.01 * c"]
    - [sgd, "if y[k] == 1 else", "if y[k] == 0 else"]
    - [sgd, "b -= alpha * (h - y[k])", "b -= alpha * h - y[k]"]
    - [sgd, "            b_history.append(b)\n            J_estimates.append(J_hat)\n", "            J_estimates.append(J_hat)\n        b_history.append(b)\n"]

logistic_notebook.py:
  rubric: logistic-regression
  slips:
    - [sigmoid, "np.exp(-z)", "np.exp(z)"]
    - [cost gradient, "np.dot(X, w) + b", "np.dot(X, w) - b"]
    - [cost gradient, "np.dot(X, w) + b", "np.dot(X, w)"]
    - [cost, "np.log(1 - A)", "1 - np.log(A)"]
    - [cost, "(positive + negative)", "positive + negative"]
    - [cost, "return -1 / m", "return 1 / m"]
    - [cost, "m = len(y)", "m = len(w)"]
    - [cost, "np.dot(y, np.log(A))", "np.dot(y, np.log2(A))"]
    - [gradient, "m = X.shape[0]", "m = X.shape[1]"]
    - [gradient, "np.dot(X.T, dz)", "np.dot(X, dz)"]
    - [gradient, "(1 / m) * np.sum(dz)", "(1 / m) * np.mean(dz)"]
    - [gradient, "dw = (1 / m)", "dw = (1 // m)"]
    - [gradient, "hypothesis(w, b, X) - y", "y - hypothesis(w, b, X)"]
    - [batch_gd, "b = b - alpha * db", "b = b + alpha * db"]
    - [batch_gd, "w = w - alpha * dw", "w = alpha * dw"]
    - [batch_gd, "    for it in range(num_iters):\n        dw, db = gradient(w, b, X, y)\n", "    dw, db = gradient(w, b, X, y)\n    for it in range(num_iters):\n"]
    - [batch_gd, "w = w - alpha * dw", "w = w - ALPHA * dw"]
    - [sgd, "gradient(w, b, xi, yi)", "gradient(w, b, X, y)"]
    - [sgd, "b - alpha * gb", "b - alpha * gw"]
    - [sgd, "0.999 * running + 0.001", "0.001 * running + 0.999"]
    - [sgd, "bs.append(b)", "bs.append(gb)"]

vectorized_class.py:
  rubric: vectorized
  slips:
    - [predict_proba, "np.exp(t) / (1 + np.exp(t))", "np.exp(-t) / (1 + np.exp(-t))"]
    - [predict_proba, "self.squash(X @ self.theta)", "X @ self.theta"]
    - [predict_proba, "X @ self.theta", "X * self.theta"]
    - [example_cost, "(1 - y) * np.log(1 - h)", "(1 - y) * np.log(h)"]
    - [example_cost, "-(y * np.log(h) + (1 - y) * np.log(1 - h))", "-y * np.log(h) + (1 - y) * np.log(1 - h)"]
    - [example_cost, "(1 - y) * np.log", "1 - y * np.log"]
    - [cost, "example_cost(predict_proba(theta, X), y)", "example_cost(y, predict_proba(theta, X))"]
    - [cost, "losses.sum() / X.shape[0]", "losses.sum() / X.size"]
    - [cost, "losses.sum() / X.shape[0]", "losses.sum() / (2 * X.shape[0])"]
    - [gradient, ".mean(axis=0)", ".mean(axis=1)"]
    - [gradient, ".mean(axis=0)", ".sum(axis=0)"]
    - [gradient, "residual[:, np.newaxis]", "residual"]
    - [gradient_descent, "self.theta -= rate", "self.theta += rate"]
    - [gradient_descent, "cost(model.theta, X, y)", "cost(theta, X, y)"]
    - [gradient_descent, "range(num_iters)", "range(num_iters - 1)"]
    - [gradient_descent, "return model.theta, history", "return theta, history"]

gradients_helpers.py:
  rubric: gradients
  slips:
    - [grad_bilinear, "2 * A.T.dot(v)", "2 * A.dot(v)"]
    - [grad_bilinear, "2 * A.dot(v) + 2 * A.T.dot(v)", "2 * A.dot(w) + 2 * A.T.dot(w)"]
    - [grad_quadratic, "np.matmul(A + np.transpose(A), w)", "np.multiply(A + np.transpose(A), w)"]
    - [grad_softplus, "np.exp(w) / (1 + np.exp(w))", "1 / (1 + np.exp(w))"]
    - [grad_sqrt_norm, "norm(w) ** 2", "norm(w)"]
    - [grad_sqrt_norm, "w / np.sqrt(1 + norm(w) ** 2)", "w / (2 * np.sqrt(1 + norm(w) ** 2))"]
    - [in_sample_error_by_cases example_weights, "1 / (1 + np.exp(-s))", "1 / (1 + np.exp(s))"]
    - [in_sample_error_by_cases, "if label == 1", "if label == 0"]
    - [in_sample_error_by_cases, "np.log(1 / (1 - h))", "np.log(1 / 1 - h)"]
    - [in_sample_error, "np.log(1 + np.exp(-margins)).mean()", "np.log(1 + np.exp(-margins).mean())"]
    - [in_sample_error, "margins = y * X.dot(w)", "margins = X.dot(w)"]
    - [example_weights, "logistic(-y * X.dot(w))", "logistic(y * X.dot(w))"]
    - [in_sample_gradient, "N, d = X.shape", "d, N = X.shape"]
    - [regularized_error, "lam * np.dot(w, w)", "lam * norm(w)"]
    - [regularized_error, "lam * np.dot(w, w)", "lam / 2 * np.dot(w, w)"]
    - [regularized_error, "data_term + lam * np.dot(w, w)", "data_term + np.dot(w, w)"]

clustering_arrays.py:
  rubric: clustering
  slips:
    - [distances, "np.sqrt(np.sum(differences ** 2, axis=2))", "np.sum(differences ** 2, axis=2)"]
    - [distances, "axis=2", "axis=1"]
    - [distances, "differences ** 2", "differences * 2"]
    - [assign, "np.argmin", "np.argmax"]
    - [assign, "centers), axis=1)", "centers))"]
    - [assign, "np.argmin", "np.min"]
    - [inertia, "((X - nearest) ** 2).sum()", "(X - nearest).sum() ** 2"]
    - [inertia, "** 2).sum()", "** 2).mean()"]
    - [kmeans, "assign(X, current)", "assign(X, centers)"]
    - [kmeans, "members.mean(axis=0)", "members.mean()"]
    - [kmeans, "len(members) > 0", "len(members) > 1"]
    - [kmeans, "labels == k", "labels == step"]

clustering_loops.py:
  rubric: clustering
  slips:
    - [distances, "(p[d] - q[d]) ** 2", "p[d] - q[d] ** 2"]
    - [distances, "(p[d] - q[d]) ** 2", "(p[d] - q[d]) ^ 2"]
    - [distances, "    return sqrt(total)", "        return sqrt(total)"]
    - [distances, "range(len(p))", "range(len(p) - 1)"]
    - [assign, "distance < best_distance", "distance > best_distance"]
    - [assign, "                best_distance = distance\n", ""]
    - [assign, "best, best_distance = 0, inf", "best, best_distance = 0, 0"]
    - [assign, "best = j", "best = j + 1"]
    - [inertia, "min(row) ** 2", "min(row)"]
    - [kmeans, "sum(mine) / len(mine)", "sum(mine) / len(X)"]
    - [kmeans, "labels[i] == j", "labels[j] == j"]

network_class.py:
  rubric: network
  slips:
    - [softmax, "np.sum(e, axis=1, keepdims=True)", "np.sum(e, axis=0, keepdims=True)"]
    - [softmax, "np.sum(e, axis=1, keepdims=True)", "np.sum(e, axis=1)"]
    - [softmax, "np.sum(e, axis=1, keepdims=True)", "np.sum(e)"]
    - [softmax, "return e / np.sum(e,", "return e / np.sum(shifted,"]
    - [cross_entropy, "    dscores /= N\n", ""]
    - [cross_entropy, "np.log(probs)", "np.log(scores)"]
    - [cross_entropy, "-np.sum(T * np.log(probs)) / N", "-np.mean(T * np.log(probs)) / N"]
    - [layer_output, "X.dot(self.W) + self.b", "X.dot(self.W + self.b)"]
    - [layer_output, "        return a\n", "        return z\n"]
    - [layer_gradients, "(1 - a ** 2)", "(1 - z ** 2)"]
    - [layer_gradients, "(1 - a ** 2)", "(1 - a) ** 2"]
    - [layer_gradients, "X.T.dot(dz)", "X.T.dot(dout)"]
    - [layer_gradients, "np.sum(dz, axis=0)", "np.mean(dz, axis=0)"]
    - [layer_gradients, "dz.dot(self.W.T)", "dz.dot(self.W)"]
    - [layer_gradients, "X, z, a = self.cache", "X, a, z = self.cache"]
    - [trained, "layer.b -= rate * layer.db", "layer.b -= rate * layer.b"]
    - [trained, "layer.W -= rate", "layer.W = rate"]

numerics_plain.py:
  rubric: numerics
  slips:
    - [horner, "result * x + c", "result + x * c"]
    - [horner, "result = 0", "result = 1"]
    - [back_substitute, "range(n - 1, -1, -1)", "range(n - 1, 0, -1)"]
    - [back_substitute, "U[i, j] * x[j]", "U[i, j] * x[i]"]
    - [back_substitute, "s -= U", "s += U"]
    - [back_substitute, "s / U[i, i]", "s"]
    - [integral, "(b - a) / n", "b - a / n"]
    - [integral, "range(1, n)", "range(n)"]
    - [integral, "f(a + i * h)", "f(i * h)"]
    - [integral, "0.5 * (f(a) + f(b))", "0.5 * f(a) + f(b)"]
    - [slope, "/ (2 * h)", "/ 2 * h"]
    - [slope, "f(x - h))", "f(x))"]
    - [root, "        count += 1\n", "    count += 1\n"]
    - [root, "f(x) / derivative(f, x, 1e-3)", "derivative(f, x, 1e-3) / f(x)"]
    - [trajectory, "y + k2 / 2", "y + k1 / 2"]
    - [trajectory, "2 * k3 + k4", "k3 + k4"]
    - [trajectory, "k4) / 6", "k4) / 4"]
    - [trajectory, "        t = t + h\n", ""]
    - [trajectory, "        y = y + (k1 + 2 * k2 + 2 * k3 + k4) / 6\n        t = t + h\n        ys.append(y)\n", "        ys.append(y)\n        y = y + (k1 + 2 * k2 + 2 * k3 + k4) / 6\n        t = t + h\n"]

ridge_notebook.py:
  rubric: ridge
  slips:
    - [standardize, "np.std(X, axis=0)", "np.var(X, axis=0)"]
    - [standardize, "(X - mu) / sigma", "X - mu / sigma"]
    - [standardize, "np.mean(X, axis=0)", "np.mean(X)"]
    - [covariance, "(X.shape[0] - 1)", "X.shape[0]"]
    - [covariance, "centered.T @ centered", "centered @ centered.T"]
    - [covariance, "centered.T @ centered", "X.T @ X"]
    - [loss, "np.square(theta[1:])", "np.square(theta)"]
    - [loss, "lam / (2 * m)", "lam / 2 * m"]
    - [loss, "np.mean(errors ** 2)", "np.sum(errors ** 2)"]
    - [loss, "return fit + penalty", "return fit"]
    - [loss, "    m = y.size\n    errors", "    errors"]
    - [gradient, "grad[1:] += (lam / m) * theta[1:]", "grad += (lam / m) * theta"]
    - [gradient, "(lam / m) * theta", "(2 * lam / m) * theta"]
    - [gradient, "(X @ theta - y) / m", "(X @ theta - y)"]
    - [gradient, "grad[1:] += (lam", "grad[1:] = (lam"]
    - [momentum, "(1 - beta) * g", "g"]
    - [momentum, "rate * v", "rate * g"]
    - [momentum, "    v = np.zeros_like(theta)\n    for t in range(steps):\n", "    for t in range(steps):\n        v = np.zeros_like(theta)\n"]
    - [momentum, "gradient(theta, X, y, lam)\n        v", "gradient(theta, X, y, rate)\n        v"]
    - [solve, "L[0, 0] = 0", "L[1, 1] = 0"]
    - [solve, "np.linalg.inv(X.T @ X + lam * L)", "(X.T @ X + lam * L) ** -1"]
    - [solve, "lam * L)", "lam)"]

network_settings.py:
  rubric: network
  slips:
    # Defaults, class attributes and a constant
    - [softmax, "axis=1, temp", "axis=0, temp"]
    - [softmax, "temperature=1.0", "temperature=2.0"]
    - [cross_entropy, "smoothing=0.0", "smoothing=0.1"]
    - [cross_entropy, "average=True", "average=False"]
    - [cross_entropy, "TINY = 1e-15", "TINY = 1e-2"]
    - [layer_output, "gain = 1.0", "gain = 0.5"]
    - [layer_gradients, "power = 2", "power = 1"]
    - [layer_output, "has_bias = True", "has_bias = False"]
    - [layer_gradients, "decay=0.0", "decay=0.01"]
    - [trained, "direction=-1", "direction=1"]
    # A long function
    - [cross_entropy, "weight += Y[i, k]", "weight = Y[i, k]"]
    - [cross_entropy, "Y[i, k] / weight", "Y[i, k] / classes"]
    - [cross_entropy, "totals[i] += powers[i, k]", "totals[i] += scores[i, k]"]
    - [cross_entropy, "powers[i, k] / totals[i]", "powers[i, k] / totals[0]"]
    - [cross_entropy, "surprise -= targets", "surprise += targets"]
    - [cross_entropy, "np.log(chances", "np.log10(chances"]
    - [cross_entropy, "        loss += surprise", "            loss += surprise"]
    - [cross_entropy, "chances[i, k] - targets[i, k]", "chances[i, k] - Y[i, k]"]
    - [cross_entropy, "slopes / rows", "slopes / classes"]
    - [cross_entropy, "        loss = loss / rows\n", ""]
    - [cross_entropy, "np.exp(scores[i, k] - largest[i])", "np.exp(scores[i, k]) - largest[i]"]
