import numpy as np

TINY = 1e-15


def softmax(scores, axis=1, temperature=1.0, *, shift=True):
    scaled = scores / temperature
    if shift:
        scaled = scaled - scaled.max(axis=axis, keepdims=True)
    powers = np.exp(scaled)
    return powers / powers.sum(axis=axis, keepdims=True)


def cross_entropy(scores, Y, smoothing=0.0, average=True):
    rows, classes = scores.shape
    targets = np.zeros((rows, classes))
    for i in range(rows):
        weight = 0.0
        for k in range(classes):
            weight += Y[i, k]
        for k in range(classes):
            share = Y[i, k] / weight
            targets[i, k] = (1 - smoothing) * share + smoothing / classes
    largest = np.zeros(rows)
    for i in range(rows):
        best = scores[i, 0]
        for k in range(1, classes):
            if scores[i, k] > best:
                best = scores[i, k]
        largest[i] = best
    powers = np.zeros((rows, classes))
    totals = np.zeros(rows)
    for i in range(rows):
        for k in range(classes):
            powers[i, k] = np.exp(scores[i, k] - largest[i])
            totals[i] += powers[i, k]
    chances = np.zeros((rows, classes))
    for i in range(rows):
        for k in range(classes):
            chances[i, k] = powers[i, k] / totals[i]
    loss = 0.0
    for i in range(rows):
        surprise = 0.0
        for k in range(classes):
            surprise -= targets[i, k] * np.log(chances[i, k] + TINY)
        loss += surprise
    slopes = np.zeros((rows, classes))
    for i in range(rows):
        for k in range(classes):
            slopes[i, k] = chances[i, k] - targets[i, k]
    if average:
        loss = loss / rows
        slopes = slopes / rows
    return loss, slopes


class Dense:
    gain = 1.0
    power = 2
    has_bias = True

    def __init__(self, W, b, decay=0.0):
        self.W, self.b, self.decay = np.array(W), np.array(b), decay

    def forward(self, X):
        self.X = X
        z = X @ self.W
        if self.has_bias:
            z = z + self.b
        self.out = np.tanh(self.gain * z)
        return self.out

    def backward(self, dout):
        dz = dout * self.gain * (1 - self.out**self.power)
        self.dW = self.X.T @ dz + self.decay * self.W
        self.db = dz.sum(axis=0)
        return dz @ self.W.T


def train_step(layer, X, Y, rate, direction=-1):
    loss, slopes = cross_entropy(layer.forward(X), Y)
    layer.backward(slopes)
    layer.W = layer.W + direction * rate * layer.dW
    layer.b = layer.b + direction * rate * layer.db
    return loss
