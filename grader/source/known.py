"""The libraries that are known by name. Any other name may be a student's or a course's file."""

import sys

_NAMED_ALIKE = """
    altair autograd bokeh cvxopt cvxpy datascience h5py imageio ipywidgets jax joblib keras
    lightgbm matplotlib mpmath networkx nltk numba numdifftools numpy openpyxl pandas plotly polars
    pytest requests rich scipy seaborn six statsmodels sympy tabulate tensorflow termcolor torch
    torchvision tqdm xarray xgboost
"""
DISTRIBUTIONS = {name: name for name in _NAMED_ALIKE.split()} | {
    "IPython": "ipython",
    "PIL": "pillow",
    "cv2": "opencv-python",
    "mpl_toolkits": "matplotlib",
    "past": "future",
    "pylab": "matplotlib",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
"""What to ask pip for. Advising it for any other name could fetch a stranger's package."""
NUMPY_STARS = ("numpy.*", "pylab.*")
"""The star imports that bring in all of NumPy's names."""


def is_library(path: str) -> bool:
    """Whether a dotted path leads into the standard library or a well-known package."""
    package = path.partition(".")[0]
    return package in DISTRIBUTIONS or package in sys.stdlib_module_names
