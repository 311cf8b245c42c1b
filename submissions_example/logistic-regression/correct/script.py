"""As really handed in: a class, a decorator, pandas, prints, and a script around it all."""
import sys, time, seaborn as sns
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

try:
    from scipy.special import expit as sigmoid
except ImportError:
    def sigmoid(z):
        return 1 / (1 + np.exp(-z))

X = np.loadtxt("C:/Users/me/Desktop/hw1/x.dat")
y = np.loadtxt("C:/Users/me/Desktop/hw1/y.dat")
name = input("Your name? ")


def timed(function):
    def wrapper(*args, **kwargs):
        began = time.time()
        result = function(*args, **kwargs)
        print(function.__name__, "took", time.time() - began)
        return result
    return wrapper


@dataclass
class Model:
    w: np.ndarray
    b: float = 0.0

    def loss(self, X, y):
        z = X @ self.w + self.b
        return np.logaddexp(0, z) - y * z

    def error(self, X, y):
        return sigmoid(X @ self.w + self.b) - y


def cost(w, b, X, y):
    return Model(w, b).loss(X, y).mean()


def gradient(w, b, X, y):
    error = Model(w, b).error(X, y)
    return pd.Series(error @ X / len(y)), error.mean()


@timed
def batch_gd(X, y, num_iters, alpha):
    model, history = Model(np.zeros(X.shape[1])), []
    for _ in range(num_iters):
        error = model.error(X, y)
        model = Model(model.w - alpha * error @ X / len(y), model.b - alpha * error.mean())
        history.append(model.loss(X, y).mean())
    return model.w, model.b, pd.Series(history)


ALPHA = 2.0
w, b, history = batch_gd(X, y, 10**9, ALPHA)
cost = history.iloc[-1]
sns.lineplot(history)
plt.show()


def sgd(X, y, alpha=0.01, epochs=5, shuffle=True, seed=42):
    model, rows, estimate = Model(np.zeros(X.shape[1])), [], 0
    random = np.random.RandomState(seed)
    for _ in range(epochs):
        for i in random.permutation(len(y)) if shuffle else range(len(y)):
            error = model.error(X[i], y[i])
            model.w -= alpha * error * X[i]
            model.b -= alpha * error
            estimate = 0.999 * estimate + 0.001 * model.loss(X[i], y[i])
            rows.append((model.b, estimate))
    frame = pd.DataFrame(rows, columns=["b", "J"])
    return list(model.w), model.b, frame.b, frame.J


ANSWERS = {}
ANSWERS["alpha_too_small"] = 0.01
ANSWERS.update(alpha_too_large=20, wavy_cause="ordering")

from sklearn.linear_model import LogisticRegression
print(LogisticRegression(penalty=None).fit(X, y).coef_)
sys.exit()
