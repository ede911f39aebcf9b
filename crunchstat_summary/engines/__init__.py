"""The languages in which users ask for resources. `registry` lists them.

Runners and engines are apart because several runners share a language. The command's options come
from these modules, so they import the model only for its types.
"""
