"""The peer for everything visual: a two-panel pyplot figure, which `interact` recreates on each step."""

import matplotlib.pyplot as plt
import numpy as np

X = np.linspace(0, 1, 2000)
NOISE = np.random.default_rng(0).normal(0, 0.35, len(X))


def create_figure(width):
    y = np.sin(7 * X) + NOISE
    fit = np.convolve(y, np.ones(width) / width, "same")
    error = 0.02 + (X - width / 250) ** 2
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.5), dpi=100)
    left.scatter(X, y, s=6, color="0.6", linewidths=0, label="data")
    left.fill_between(X, fit - 0.3, fit + 0.3, alpha=0.25, label=r"$\pm\varepsilon$")
    left.plot(X, fit, label=r"$\hat f_k(x)$")
    left.plot(X, np.sin(7 * X + width / 15), label=r"$f^\varepsilon(x)$")
    left.set(xlabel="$x$", ylabel="$f(x)$", ylim=(-2, 3))
    right.semilogy(X, error, label=r"$|\hat f_k - f|^2$")
    right.plot(X[error.argmin()], error.min(), "D", label="optimum")
    right.set(xlabel="$x$", ylabel="error", ylim=(0.01, 10))
    left.legend(loc="upper right", ncols=2)
    right.legend(loc="upper right")
    figure.suptitle(f"k = {width}")
    return figure


def run_interact():
    import ipywidgets

    def show_figure(width):
        create_figure(width)
        plt.show()

    ipywidgets.interact(show_figure, width=ipywidgets.IntSlider(20, 1, 200, layout={"width": "700px"}))


if __name__ == "__main__":
    create_figure(20).savefig("peer.png", dpi=200)
