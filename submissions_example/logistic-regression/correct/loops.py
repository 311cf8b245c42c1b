"""Plain Python: loops over examples and features, and no NumPy at all."""
import math
import random

ALPHA = 3
ANSWERS = {"alpha_too_small": "0.01", "alpha_too_large": "20", "wavy_cause": "Ordering"}


def sigmoid(z):
    if getattr(z, "ndim", 0) > 0:
        return [sigmoid(entry) for entry in z]
    return 1 / (1 + math.exp(-z))


def cost(w, b, X, y):
    total = 0
    for row, label in zip(X.tolist(), y.tolist()):
        p = sigmoid(b + sum(a * x for a, x in zip(w, row)))
        total += -math.log(p) if label == 1 else -math.log(1 - p)
    return total / len(X)


def gradient(w, b, X, y):
    m = len(X)
    dw, db = [0] * len(w), 0
    for row, label in zip(X.tolist(), y.tolist()):
        h = sigmoid(sum(a * x for a, x in zip(w, row)) + b)
        miss = h - label
        for j in range(len(w)):
            dw[j] += miss * row[j]
        db += miss
    return [d / m for d in dw], db / m


def batch_gd(X, y, alpha, num_iters):
    w, b = [0] * len(X[0]), 0
    history = []
    for _ in range(num_iters):
        history.append(cost(w, b, X, y))
        dw, db = gradient(w, b, X, y)
        for j in range(len(w)):
            w[j] -= alpha * dw[j]
        b -= alpha * db
    return w, b, history


def sgd(X, y, alpha, epochs, shuffle):
    weights, bias = [0] * len(X[0]), 0
    biases, estimates = [0], [0]
    order = list(range(len(X)))
    for _ in range(epochs):
        if shuffle:
            random.shuffle(order)
        for i in order:
            row, label = X[i : i + 1], y[i : i + 1]
            slopes, slope = gradient(weights, bias, row, label)
            weights = [a - alpha * s for a, s in zip(weights, slopes)]
            bias -= alpha * slope
            biases.append(bias)
            estimates.append(estimates[-1] * 0.999 + cost(weights, bias, row, label) * 0.001)
    return weights, bias, biases, estimates
