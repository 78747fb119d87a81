"""The result directory: writing one, opening one, and checking one."""
