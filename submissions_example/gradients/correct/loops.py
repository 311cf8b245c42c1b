"""Every sum written out in plain Python."""
from math import exp, log, sqrt

ANSWERS = {
    "unregularized_infimum": "0.0",
    "minimum_attained": "No",
    "contributes_more": "Misclassified",
    "p_plays_role_of": "residual",
}


def dot(a, b):
    return sum(p * q for p, q in zip(a, b))


def grad_bilinear(w, A, v):
    return [2 * dot(A[i], v) + 2 * dot(A[:, i], v) for i in range(len(w))]


def grad_quadratic(w, A):
    return [dot(A[i], w) + dot(A[:, i], w) for i in range(len(w))]


def grad_softplus(w):
    return tuple(exp(a) / (1 + exp(a)) for a in w)


def grad_sqrt_norm(w):
    return [a / sqrt(1 + dot(w, w)) for a in w]


def in_sample_error_by_cases(w, X, y):
    total = 0
    for x, label in zip(X, y):
        h = 1 / (1 + exp(-dot(w, x)))
        total -= log(h + 1e-5) if label > 0 else log(1 - h + 1e-5)
    return total / len(X)


def in_sample_error(w, X, y):
    return sum(log(1 + exp(-t * dot(w, x))) for x, t in zip(X, y)) / len(y)


def example_weights(w, X, y):
    return [-t / (1 + exp(t * dot(w, x))) for x, t in zip(X, y)]


def in_sample_gradient(w, X, y):
    return [dot(column, example_weights(w, X, y)) / len(y) for column in X.T]


def regularized_error(w, X, y, lam):
    return in_sample_error_by_cases(w, X, y) * len(y) + lam * dot(w, w)


def separating_direction():
    return -3, 3.5


def large_lambda_weights(lam):
    return [0, 0.25 / lam]
