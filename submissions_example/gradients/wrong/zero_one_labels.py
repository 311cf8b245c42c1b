"""The weights are those for the labels 0 and 1."""
import numpy as np

ANSWERS = {
    "unregularized_infimum": 0,
    "minimum_attained": False,
    "contributes_more": "misclassified",
    "p_plays_role_of": "residual",
}


def grad_bilinear(w, A, v):
    return 2 * (A + A.T) @ v


def grad_quadratic(w, A):
    return (A + A.T) @ w


def grad_softplus(w):
    return 1 / (1 + np.exp(-w))


def grad_sqrt_norm(w):
    return w / np.sqrt(1 + w @ w)


def in_sample_error_by_cases(w, X, y):
    h = 1 / (1 + np.exp(-X @ w))
    return np.mean(np.where(y == 1, np.log(1 / h), np.log(1 / (1 - h))))


def in_sample_error(w, X, y):
    return np.mean(np.log(1 + np.exp(-y * (X @ w))))


def example_weights(w, X, y):
    return 1 / (1 + np.exp(-X @ w)) - y


def in_sample_gradient(w, X, y):
    return X.T @ example_weights(w, X, y) / len(y)


def regularized_error(w, X, y, lam):
    return len(y) * in_sample_error(w, X, y) + lam * np.sum(w**2)


def separating_direction():
    return np.array([-1.0, 2.0])


def large_lambda_weights(lam):
    return np.array([0, 1 / (4 * lam)])
