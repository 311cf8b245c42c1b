"""Defensive: float32, an epsilon in the logarithm, clipping, an early stop, copies changed in place."""
import numpy as np

EPSILON = 1e-5
ALPHA = 1
ANSWERS = {"alpha_too_small": 0.01, "alpha_too_large": 20, "wavy_cause": "ORDERING"}
rng = np.random.default_rng()


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -np.asarray(z, dtype=np.float32)))


def cost(w, b, X, y):
    h = sigmoid(X.astype(np.float32) @ np.float32(w) + b)
    return -np.mean(y * np.log(h + EPSILON) + (1 - y) * np.log(1 - h + EPSILON))


def gradient(w, b, X, y):
    X, y = X.copy(), y.copy()
    y -= sigmoid(X @ w + b)
    X *= -y[:, None]
    return X.mean(axis=0, dtype=np.float32), np.array([-y.mean()], dtype=np.float32)


def batch_gd(X, y, alpha, num_iters):
    w, b = np.zeros(X.shape[1], np.float32), np.zeros(1, np.float32)
    history = [cost(w, b, X, y)]
    for _ in range(num_iters):
        dw, db = gradient(w, b, X, y)
        w -= alpha * dw
        b -= alpha * db
        history.append(cost(w, b, X, y))
        if abs(history[-2] - history[-1]) < 1e-5:
            break
    return w, b, np.array(history)


def sgd(X, y, alpha, epochs, shuffle):
    X, y = X.astype(np.float32), y.astype(np.float32)
    w, b, estimate = np.zeros(X.shape[1], np.float32), np.float32(0), np.float32(0)
    log = np.empty((2, epochs, len(y)), np.float32)
    for epoch in range(epochs):
        if shuffle:
            order = rng.permutation(len(y))
            X, y = X[order], y[order]
        for i, (x, label) in enumerate(zip(X, y)):
            h = sigmoid(x @ w + b)
            likelihood = min(max(h if label else 1 - h, EPSILON), 1 - EPSILON)
            estimate += 0.001 * (-np.log(likelihood) - estimate)
            w -= alpha * (h - label) * x
            b -= alpha * (h - label)
            log[:, epoch, i] = b, estimate
    return w, b, log[0].ravel(), log[1].ravel()
