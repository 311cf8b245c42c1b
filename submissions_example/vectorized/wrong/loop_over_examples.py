"""Right numbers, from a Python loop over the examples."""
import numpy as np

ANSWERS = {"monitor": "log_loss_by_iteration", "cost_origin": "maximum_likelihood"}


def predict_proba(theta, X):
    return 1 / (1 + np.exp(-(X @ theta)))


def example_cost(h, y):
    return -y * np.log(h) - (1 - y) * np.log(1 - h)


def cost(theta, X, y):
    return np.mean(example_cost(predict_proba(theta, X), y))


def gradient(theta, X, y):
    error = predict_proba(theta, X) - y
    return sum(e * x for e, x in zip(error, X)) / len(y)


def gradient_descent(X, y, theta, alpha, num_iters):
    J_history = []
    for _ in range(num_iters):
        theta = theta - alpha * gradient(theta, X, y)
        J_history.append(cost(theta, X, y))
    return theta, J_history
