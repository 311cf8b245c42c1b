"""Column vectors, an epsilon, a loop over the features, and θ changed in place."""
import math
import numpy as np

ANSWERS = {"Monitor": "log loss by iteration", "cost_origin": "Maximum-Likelihood"}


def predict_proba(theta, X):
    z = np.dot(X, np.reshape(theta, (-1, 1)))
    return 0.5 + 0.5 * np.tanh(z / 2)


def example_cost(h, y):
    if y == 1:
        return -math.log(h + 1e-5)
    return -math.log(1 - h + 1e-5)


def cost(X, y, theta):
    p, y = predict_proba(theta, X), y.reshape(-1, 1)
    return -(y.T @ np.log(p + 1e-5) + (1 - y).T @ np.log(1 - p + 1e-5)) / X.shape[0]


def gradient(X, y, theta):
    miss = predict_proba(theta, X) - y.reshape(-1, 1)
    return [np.mean(miss * X[:, [j]]) for j in range(X.shape[1])]


def gradient_descent(X, y, theta, alpha, num_iters):
    history = np.zeros(num_iters)
    for k in range(num_iters):
        history[k] = cost(X, y, theta).item()
        slopes = gradient(X, y, theta)
        for j in range(len(theta)):
            theta[j] -= alpha * slopes[j]
    return theta, history
