"""From a saved model to predictions, with numpy alone.

Training uses these same modules, and `predict_template.py` is their source joined into one file.
So they import nothing else of the package, and their top-level names must not collide.
"""
