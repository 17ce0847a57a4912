"""The methods that users can name. The command reads these before anything heavy is loaded."""

HEURISTICS = ("search", "relocation")
# Each is a module of `blockfit.models`, and takes `solver_options`.
GENERAL_SOLVERS = ("mip", "cpsat")
EXACT_METHODS = ("exact", *GENERAL_SOLVERS)
METHODS = ("auto", *HEURISTICS, *EXACT_METHODS)
