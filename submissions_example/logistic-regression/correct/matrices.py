"""In the manner of Matlab: np.matrix, column vectors, and its own order of parameters."""
from numpy import *

ALPHA = float64(5)
ANSWERS = dict(alpha_too_small=1e-2, alpha_too_large=20.0)
ANSWERS["wavy_cause"] = " ordering "
e = 2.71828


def sigmoid(Z):
    return 1 / (1 + power(e, -Z))


def compute_cost(x, Y, W, B):
    H = sigmoid(matrix(x) * matrix(W).reshape(-1, 1) + B)
    return -(matrix(Y) * log(H) + (1 - matrix(Y)) * log(1 - H)) / size(Y)


def compute_gradient(x, Y, W, B):
    E = sigmoid(matrix(x) * matrix(W).reshape(-1, 1) + B) - matrix(Y).T
    return matrix(x).T * E / size(Y), mean(E, axis=0)


def batch_gd(X, y, alpha, num_iters, verbose=False):
    W, B = zeros((X.shape[1], 1)), zeros((1, 1))
    J = zeros((num_iters + 1, 1))
    J[0] = compute_cost(X, y, W, B)
    for k in range(num_iters):
        dW, dB = compute_gradient(X, y, W, B)
        W -= alpha * dW
        B -= alpha * dB
        J[k + 1] = compute_cost(X, y, W, B)
    return W, B, J


def sgd(X, y, alpha, epochs, shuffle):
    table = hstack([X, ones((len(y), 1)), y[:, None]])
    if shuffle:
        random.seed(0)
        random.shuffle(table)
    theta, bs, Js = zeros((X.shape[1] + 1, 1)), [0], [0]
    for row in tile(table, (epochs, 1)):
        h = sigmoid(row[:-1] @ theta)
        Js.append(0.999 * Js[-1] - 0.001 * log(h if row[-1] else 1 - h))
        theta = theta - alpha * (h - row[-1]) * row[:-1, None]
        bs.append(theta[-1])
    return theta[:-1], theta[-1], bs, Js
