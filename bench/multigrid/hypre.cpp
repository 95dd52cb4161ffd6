// hypre's multigrid solvers under its conjugate gradients, beside lib/multigrid on the same ranks.
//
// Each method is timed from its set-up to its first iterate that is within 10^-8 of the discrete solution.
// hypre's assembly of its matrix is not timed, while lib/multigrid's copies of the arrays are. The methods:
//
//   multigrain
//   pfmg:RELAX:RAP:SWEEPS:SKIP      the numbers of HYPRE_StructPFMGSetRelaxType, SetRAPType, and so on
//   smg:SWEEPS
//   amg:COARSEN:AGGRESSIVE:RELAX    BoomerAMG, on the free nodes alone; a RELAX of -1 is its default
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <HYPRE_struct_ls.h>
#include <multigrain/core/stopwatch.hpp>

#include <numeric>

#include "cases.hpp"

namespace {

using namespace multigrain;
using namespace multigrain::multigrid;

constexpr double target_error = 1e-8;
constexpr int most_iterations = 200;

void check(HYPRE_Int status) {
  if (status != 0) throw Error("a call to hypre failed with status " + std::to_string(status));
}

/// A hypre object, which is destroyed with it.
template <class Handle>
class Owned {
 public:
  explicit Owned(HYPRE_Int (*destroy)(Handle)) : destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_ != nullptr) destroy_(handle_);
  }
  Handle* out() { return &handle_; }
  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
  HYPRE_Int (*destroy_)(Handle);
};

/// A node's equation, with the fixed nodes moved to the right-hand side.
struct Row {
  static constexpr int offsets[5][2] = {{0, 0}, {-1, 0}, {0, -1}, {1, 0}, {0, 1}};
  bool free = false;
  double entries[5] = {1};
  double rhs = 0;
};

Row row_of(const problems::Problem& problem, Index x, Index y) {
  if (problem.fixed(x, y)) return {};
  Row row{.free = true, .entries = {}, .rhs = problem.f ? problem.f(x, y) : 0};
  for (int k = 1; k < 5; ++k) {
    const Index to_x = x + Row::offsets[k][0];
    const Index to_y = y + Row::offsets[k][1];
    if (to_x < 0 || to_y < 0 || to_x == problem.nx || to_y == problem.ny) continue;
    const auto& weights = to_y == y ? problem.east : problem.north;
    const double weight = weights ? weights(std::min(x, to_x), std::min(y, to_y)) : 1;
    row.entries[0] += weight;
    if (const auto value = problem.fixed(to_x, to_y))
      row.rhs += weight * *value;
    else
      row.entries[k] = -weight;
  }
  return row;
}

class Comparison {
 public:
  explicit Comparison(const bench::Case& c)
      : case_(c), block_(c.grid.owned()), arrays_(c.problem, block_), exact_(arrays_.u) {
    const Result result = Solver(c.grid, arrays_.matrix()).solve({exact_.data()}, {arrays_.f.data()}, {});
    if (result.residual.scaled > 1e-14) throw Error("the reference solution is not accurate");
    rows_.resize(block_.cells());
#pragma omp parallel for
    for (Index k = 0; k < block_.cells(); ++k)
      rows_[k] =
          row_of(c.problem, block_.begin[0] + k % block_.size(0), block_.begin[1] + k / block_.size(0));
  }

  void run(const std::string& method) {
    const std::vector<std::string> words = bench::split(method, ':');
    std::vector<int> settings;
    for (std::size_t k = 1; k < words.size(); ++k) settings.push_back(std::stoi(words[k]));
    const auto measure = [&] {
      if (method == "multigrain") return time_ours();
      if (words[0] == "amg" && settings.size() == 3) return time_algebraic(settings);
      if (settings.size() == (words[0] == "pfmg" ? 4 : words[0] == "smg" ? 1 : 99))
        return time_structured(settings);
      throw InputError("there is no method " + method);
    };
    bench::report(case_, method, measure, [&] { return std::vector{error_}; });
  }

 private:
  /// Sets error_, from values at the free nodes.
  bool is_close(const std::vector<double>& u) {
    double most = 0;
#pragma omp parallel for reduction(max : most)
    for (std::size_t k = 0; k < u.size(); ++k)
      if (rows_[k].free) most = std::max(most, std::isnan(u[k]) ? HUGE_VAL : std::abs(u[k] - exact_[k]));
    error_ = global_max(comm(), most);
    return error_ <= target_error;
  }

  bench::Timing time_ours() {
    std::vector<double> u = arrays_.u;
    int needed = 0;
    {
      Solver trial(case_.grid, arrays_.matrix());
      const auto is_far = [&](const Progress&) {
        trial.copy_solution({u.data()});
        return !is_close(u);
      };
      needed = trial.solve({u.data()}, {arrays_.f.data()}, {.proceed = is_far}).iterations;
    }
    u = arrays_.u;
    barrier(comm());
    host::Stopwatch stopwatch;
    Solver solver(case_.grid, arrays_.matrix());
    const double set_up_s = stopwatch.lap_s();
    solver.solve({u.data()}, {arrays_.f.data()}, {.max_iterations = needed});
    const bench::Timing timing{set_up_s, stopwatch.lap_s(), needed};
    is_close(u);
    return timing;
  }

  /// Stands between conjugate gradients and their preconditioner, to look at each iterate with the clock
  /// stopped.
  struct Watch {
    std::function<bool()> arrived;
    std::function<void(HYPRE_Vector r, HYPRE_Vector z)> precondition;
    std::function<void(HYPRE_Vector z)> clear;
    bench::Timing timing{.iterations = -1};
    host::Stopwatch stopwatch;
    bool done = false;

    static HYPRE_Int call(HYPRE_Solver self, HYPRE_Matrix, HYPRE_Vector r, HYPRE_Vector z) {
      Watch& watch = *reinterpret_cast<Watch*>(self);
      if (!watch.done) {
        watch.timing.solve_s += watch.stopwatch.seconds();
        ++watch.timing.iterations;
        watch.done = watch.arrived();
        watch.stopwatch.lap_s();
      }
      // A direction of 0 ends the solve.
      watch.done ? watch.clear(z) : watch.precondition(r, z);
      return 0;
    }
  };

  bench::Timing time_pcg(HYPRE_Solver pcg, void* a, void* b, void* x, const std::function<void()>& set_up,
                         Watch watch) {
    const auto no_set_up = [](HYPRE_Solver, HYPRE_Matrix, HYPRE_Vector, HYPRE_Vector) {
      return HYPRE_Int{0};
    };
    check(HYPRE_PCGSetTol(pcg, 0));
    check(HYPRE_PCGSetTwoNorm(pcg, 1));
    check(HYPRE_PCGSetMaxIter(pcg, most_iterations));
    check(HYPRE_PCGSetPrecond(pcg, Watch::call, no_set_up, reinterpret_cast<HYPRE_Solver>(&watch)));
    const auto call = [&](auto step) {
      step(pcg, static_cast<HYPRE_Matrix>(a), static_cast<HYPRE_Vector>(b), static_cast<HYPRE_Vector>(x));
    };
    barrier(comm());
    watch.stopwatch.lap_s();
    set_up();
    call(HYPRE_PCGSetup);
    watch.timing.set_up_s = watch.stopwatch.lap_s();
    call(HYPRE_PCGSolve);
    HYPRE_ClearAllErrors();  // it has not met its tolerance of 0
    return watch.timing;
  }

  bench::Timing time_structured(const std::vector<int>& settings) {
    HYPRE_Int low[] = {static_cast<HYPRE_Int>(block_.begin[0]), static_cast<HYPRE_Int>(block_.begin[1])};
    HYPRE_Int high[] = {static_cast<HYPRE_Int>(block_.end[0] - 1), static_cast<HYPRE_Int>(block_.end[1] - 1)};
    Owned grid(HYPRE_StructGridDestroy);
    check(HYPRE_StructGridCreate(comm(), 2, grid.out()));
    check(HYPRE_StructGridSetExtents(grid, low, high));
    check(HYPRE_StructGridAssemble(grid));

    // Symmetric storage holds the diagonal and the links to the west and the south.
    Owned stencil(HYPRE_StructStencilDestroy);
    check(HYPRE_StructStencilCreate(2, 3, stencil.out()));
    HYPRE_Int entries[] = {0, 1, 2};
    for (const HYPRE_Int k : entries) {
      HYPRE_Int offset[] = {Row::offsets[k][0], Row::offsets[k][1]};
      check(HYPRE_StructStencilSetElement(stencil, k, offset));
    }
    Owned a(HYPRE_StructMatrixDestroy);
    check(HYPRE_StructMatrixCreate(comm(), grid, stencil, a.out()));
    check(HYPRE_StructMatrixSetSymmetric(a, 1));
    check(HYPRE_StructMatrixInitialize(a));
    std::vector<double> values;
    for (const Row& row : rows_) values.insert(values.end(), row.entries, row.entries + 3);
    check(HYPRE_StructMatrixSetBoxValues(a, low, high, 3, entries, values.data()));
    check(HYPRE_StructMatrixAssemble(a));

    Owned b(HYPRE_StructVectorDestroy);
    Owned x(HYPRE_StructVectorDestroy);
    values.assign(rows_.size(), 0);
    for (auto* vector : {&x, &b}) {
      check(HYPRE_StructVectorCreate(comm(), grid, vector->out()));
      check(HYPRE_StructVectorInitialize(*vector));
      check(HYPRE_StructVectorSetBoxValues(*vector, low, high, values.data()));
      check(HYPRE_StructVectorAssemble(*vector));
      std::ranges::transform(rows_, values.begin(), &Row::rhs);
    }

    const bool pfmg = settings.size() > 1;
    Owned cycle(pfmg ? HYPRE_StructPFMGDestroy : HYPRE_StructSMGDestroy);
    if (pfmg) {
      check(HYPRE_StructPFMGCreate(comm(), cycle.out()));
      check(HYPRE_StructPFMGSetMaxIter(cycle, 1) | HYPRE_StructPFMGSetTol(cycle, 0) |
            HYPRE_StructPFMGSetZeroGuess(cycle) | HYPRE_StructPFMGSetRelaxType(cycle, settings[0]) |
            HYPRE_StructPFMGSetRAPType(cycle, settings[1]) |
            HYPRE_StructPFMGSetNumPreRelax(cycle, settings[2]) |
            HYPRE_StructPFMGSetNumPostRelax(cycle, settings[2]) |
            HYPRE_StructPFMGSetSkipRelax(cycle, settings[3]));
    } else {
      check(HYPRE_StructSMGCreate(comm(), cycle.out()));
      check(HYPRE_StructSMGSetMaxIter(cycle, 1) | HYPRE_StructSMGSetTol(cycle, 0) |
            HYPRE_StructSMGSetZeroGuess(cycle) | HYPRE_StructSMGSetNumPreRelax(cycle, settings[0]) |
            HYPRE_StructSMGSetNumPostRelax(cycle, settings[0]));
    }
    Owned pcg(HYPRE_StructPCGDestroy);
    check(HYPRE_StructPCGCreate(comm(), pcg.out()));
    const auto typed = [](HYPRE_Vector vector) { return reinterpret_cast<HYPRE_StructVector>(vector); };
    return time_pcg(reinterpret_cast<HYPRE_Solver>(*pcg.out()), a, b, x,
                    [&] { check((pfmg ? HYPRE_StructPFMGSetup : HYPRE_StructSMGSetup)(cycle, a, b, x)); },
                    {[&] {
                       HYPRE_StructVectorGetBoxValues(x, low, high, values.data());
                       return is_close(values);
                     },
                     [&](HYPRE_Vector r, HYPRE_Vector z) {
                       (pfmg ? HYPRE_StructPFMGSolve : HYPRE_StructSMGSolve)(cycle, a, typed(r), typed(z));
                     },
                     [&](HYPRE_Vector z) { HYPRE_StructVectorSetConstantValues(typed(z), 0); }});
  }

  bench::Timing time_algebraic(const std::vector<int>& settings) {
    const auto count = static_cast<int>(std::ranges::count_if(rows_, &Row::free));
    int end = 0;
    check_mpi(MPI_Scan(&count, &end, 1, MPI_INT, MPI_SUM, comm()), "MPI_Scan");
    std::vector<HYPRE_BigInt> own(count);
    std::iota(own.begin(), own.end(), end - count);
    const halo::Layout at = halo::layout(case_.grid);
    std::vector<HYPRE_BigInt> numbers(at.elements);
    const auto for_free_nodes = [&](const auto& f) {
      for (Index node = 0, k = 0; node < block_.cells(); ++node)
        if (rows_[node].free) f(node, k++, node % block_.size(0), node / block_.size(0));
    };
    for_free_nodes([&](Index, Index k, Index i, Index j) { numbers[at(i, j)] = own[k]; });
    halo::Exchange(case_.grid, {halo::view(numbers, case_.grid)}).run();

    std::vector<HYPRE_Int> lengths(count);
    std::vector<HYPRE_BigInt> columns;
    std::vector<double> values;
    for_free_nodes([&](Index node, Index k, Index i, Index j) {
      for (int e = 0; e < 5; ++e) {
        if (rows_[node].entries[e] == 0) continue;
        ++lengths[k];
        columns.push_back(numbers[at(i + Row::offsets[e][0], j + Row::offsets[e][1])]);
        values.push_back(rows_[node].entries[e]);
      }
    });
    Owned matrix(HYPRE_IJMatrixDestroy);
    check(HYPRE_IJMatrixCreate(comm(), end - count, end - 1, end - count, end - 1, matrix.out()));
    check(HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR));
    check(HYPRE_IJMatrixSetRowSizes(matrix, lengths.data()));
    check(HYPRE_IJMatrixInitialize(matrix));
    check(HYPRE_IJMatrixSetValues(matrix, count, lengths.data(), own.data(), columns.data(), values.data()));
    check(HYPRE_IJMatrixAssemble(matrix));
    void* a = nullptr;
    check(HYPRE_IJMatrixGetObject(matrix, &a));

    Owned rhs(HYPRE_IJVectorDestroy);
    Owned solution(HYPRE_IJVectorDestroy);
    const auto make_vector = [&](Owned<HYPRE_IJVector>& vector) {
      check(HYPRE_IJVectorCreate(comm(), end - count, end - 1, vector.out()));
      check(HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR));
      check(HYPRE_IJVectorInitialize(vector));
      check(HYPRE_IJVectorSetValues(vector, count, own.data(), values.data()));
      check(HYPRE_IJVectorAssemble(vector));
      void* object = nullptr;
      check(HYPRE_IJVectorGetObject(vector, &object));
      return static_cast<HYPRE_ParVector>(object);
    };
    values.assign(count, 0);
    HYPRE_ParVector x = make_vector(solution);
    for_free_nodes([&](Index node, Index k, Index, Index) { values[k] = rows_[node].rhs; });
    HYPRE_ParVector b = make_vector(rhs);

    Owned cycle(HYPRE_BoomerAMGDestroy);
    check(HYPRE_BoomerAMGCreate(cycle.out()));
    check(HYPRE_BoomerAMGSetMaxIter(cycle, 1) | HYPRE_BoomerAMGSetTol(cycle, 0) |
          HYPRE_BoomerAMGSetKeepTranspose(cycle, 1) | HYPRE_BoomerAMGSetCoarsenType(cycle, settings[0]) |
          HYPRE_BoomerAMGSetAggNumLevels(cycle, settings[1]));
    if (settings[2] >= 0) check(HYPRE_BoomerAMGSetRelaxType(cycle, settings[2]));
    Owned pcg(HYPRE_ParCSRPCGDestroy);
    check(HYPRE_ParCSRPCGCreate(comm(), pcg.out()));
    auto* const csr = static_cast<HYPRE_ParCSRMatrix>(a);
    const auto typed = [](HYPRE_Vector vector) { return reinterpret_cast<HYPRE_ParVector>(vector); };
    std::vector<double> u(rows_.size());
    return time_pcg(
        pcg, a, b, x, [&] { check(HYPRE_BoomerAMGSetup(cycle, csr, b, x)); },
        {[&] {
           HYPRE_IJVectorGetValues(solution, count, own.data(), values.data());
           for_free_nodes([&](Index node, Index k, Index, Index) { u[node] = values[k]; });
           return is_close(u);
         },
         [&](HYPRE_Vector r, HYPRE_Vector z) { HYPRE_BoomerAMGSolve(cycle, csr, typed(r), typed(z)); },
         [&](HYPRE_Vector z) { HYPRE_ParVectorSetConstantValues(typed(z), 0); }});
  }

  [[nodiscard]] MPI_Comm comm() const { return case_.grid.comm(); }

  const bench::Case& case_;
  halo::Box block_;
  problems::Arrays arrays_;
  std::vector<double> exact_;
  std::vector<Row> rows_;
  double error_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const MpiSession session;
  HYPRE_Init();
  const int status = bench::run_cases(argc, argv, "Error", [](const bench::Case& c) {
    Comparison comparison(c);
    for (const std::string& method : c.methods) comparison.run(method);
  });
  HYPRE_Finalize();
  return status;
}
