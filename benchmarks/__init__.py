"""Speed, memory and accuracy beside scikit-learn. `python -m benchmarks --help` lists the cases."""
