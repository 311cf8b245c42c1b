"""The gradient is a sum, not a mean."""
import numpy as np

ALPHA = 1.0
ANSWERS = {"alpha_too_small": 0.01, "alpha_too_large": 20, "wavy_cause": "ordering"}


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def cost(w, b, X, y):
    h = sigmoid(X @ w + b)
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))


def gradient(w, b, X, y):
    error = sigmoid(X @ w + b) - y
    return X.T @ error, np.sum(error)


def batch_gd(X, y, alpha, num_iters):
    w, b, J_history = np.zeros(X.shape[1]), 0.0, []
    for _ in range(num_iters):
        dw, db = gradient(w, b, X, y)
        w, b = w - alpha * dw, b - alpha * db
        J_history.append(cost(w, b, X, y))
    return w, b, J_history


def sgd(X, y, alpha, epochs, shuffle):
    w, b = np.zeros(X.shape[1]), 0.0
    estimate, b_history, J_estimates = 0.0, [], []
    for _ in range(epochs):
        order = np.random.permutation(len(y)) if shuffle else range(len(y))
        for i in order:
            h = sigmoid(X[i] @ w + b)
            loss = -y[i] * np.log(h) - (1 - y[i]) * np.log(1 - h)
            estimate = 0.999 * estimate + 0.001 * loss
            w = w - alpha * (h - y[i]) * X[i]
            b = b - alpha * (h - y[i])
            b_history.append(b)
            J_estimates.append(estimate)
    return w, b, b_history, J_estimates
