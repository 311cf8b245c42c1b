"""Work in progress: the sigmoid and the cost are done."""
import numpy as np

ANSWERS = {}


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def cost(w, b, X, y):
    h = sigmoid(X @ w + b)
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))


def gradient(w, b, X, y):
    error = sigmoid(X @ w + b) - y
    # TODO


def batch_gd(X, y, alpha, num_iters):
    raise NotImplementedError
