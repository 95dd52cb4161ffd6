# Formulas as users write them: their graph, parser, derivatives and interval bounds. Solvers may link it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
multigrain_app_library(expression SOURCES ${sources} LINK mg_solver_base absl::strings)
