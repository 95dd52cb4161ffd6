// The baseline for mg-multisplit: examples/multisplit/diurnal-3d.toml, written by hand for SUNDIALS CVODE
// with BDF, GMRES and the MPI vector.
//
//   mpirun -np P bench-cvode-diurnal NODES RTOL blocks|band exact|differences STRIDE
//
// `blocks` preconditions with each cell's chemistry, `band` with CVBBDPRE on the chemistry and the vertical
// lines. The fourth word says how Jacobian products are formed. It prints JSON, with both species at every
// STRIDE-th node along each axis, every two hours.
#include <cvode/cvode.h>
#include <cvode/cvode_bbdpre.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mpi.h>
#include <nvector/nvector_parallel.h>
#include <sunlinsol/sunlinsol_spgmr.h>

#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr double recombination = 1.63e-16 * 3.7e16, q2 = 4.66e-16, oxygen = 3.7e16;
constexpr double half_day_s = 43200;

double photolysis(double a, double t) {
  const double sun = std::sin(std::numbers::pi * t / half_day_s);
  return sun > 0 ? std::exp(-a / sun) : 0;
}

void check(int flag) {
  if (flag < 0) throw std::runtime_error("SUNDIALS failed with flag " + std::to_string(flag));
}

/// Unknowns run by species, z, x and y. Each rank has a slab along y.
class Diurnal {
 public:
  explicit Diurnal(int nodes)
      : n(nodes), spacing(20.0 / (nodes - 1)), column(2L * nodes), plane(column * nodes) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    first_row = n * rank / ranks;
    rows = n * (rank + 1) / ranks - first_row;
    if (rows < 2) throw std::runtime_error("each rank needs two planes");
    for (auto& halo : halos_) halo.resize(plane);
    for (long m = 0; m < column; ++m) {
      const long k = m / 2;
      const double z = 30 + static_cast<double>(k) * spacing;
      const double down = 1e-8 * std::exp((z - spacing / 2) / 5) / (spacing * spacing);
      const double up = 1e-8 * std::exp((z + spacing / 2) / 5) / (spacing * spacing);
      down_.push_back(k == 0 ? 0 : k == n - 1 ? down + up : down);
      up_.push_back(k == n - 1 ? 0 : k == 0 ? down + up : up);
    }
  }

  [[nodiscard]] long size() const { return rows * plane; }

  /// Calls `react(offset)` after it has written the transport of each column of `c` to `out`.
  template <bool horizontal, class React>
  void transport(const double* c, double* out, React react) {
    if (horizontal) exchange(c);
    const double diffusion = 4e-6 / (spacing * spacing), advection = 1e-3 / (2 * spacing);
    const double* down = down_.data();
    const double* up = up_.data();
    for (long j = 0; j < rows; ++j) {
      const double* here = c + j * plane;
      const double* south = j > 0 ? here - plane : rank > 0 ? halos_[0].data() : here + plane;
      const double* north = j < rows - 1 ? here + plane : rank < ranks - 1 ? halos_[1].data() : here - plane;
      for (long i = 0; i < n; ++i) {
        const double *own = here + i * column, *s = south + i * column, *nn = north + i * column;
        const double *west = own + (i > 0 ? -column : column), *east = own + (i < n - 1 ? column : -column);
        double* result = out + j * plane + i * column;
        const auto change = [&](long m, long below, long above) {
          const double vertical = down[m] * (own[below] - own[m]) + up[m] * (own[above] - own[m]);
          if (!horizontal) return vertical - 4 * diffusion * own[m];
          return vertical + (diffusion + advection) * (east[m] + nn[m]) +
                 (diffusion - advection) * (west[m] + s[m]) - 4 * diffusion * own[m];
        };
#pragma omp simd
        for (long m = 2; m < column - 2; ++m) result[m] = change(m, m - 2, m + 2);
        for (const long m : {0L, 1L}) result[m] = change(m, m, m + 2);
        for (const long m : {column - 2, column - 1}) result[m] = change(m, m - 2, m);
        react(j * plane + i * column);
      }
    }
  }

  template <bool horizontal>
  void rates(double t, const double* c, double* out) {
    const double source = 2 * photolysis(22.62, t) * oxygen, q4 = photolysis(7.601, t);
    transport<horizontal>(c, out, [&](long first) {
#pragma omp simd
      for (long m = first; m < first + column; m += 2) {
        const double exchanged = recombination * c[m] - q4 * c[m + 1], lost = q2 * c[m] * c[m + 1];
        out[m] += source - exchanged - lost;
        out[m + 1] += exchanged - lost;
      }
    });
  }

  void jacobian_times(double t, const double* c, const double* v, double* out) {
    const double q4 = photolysis(7.601, t);
    transport<true>(v, out, [&](long first) {
#pragma omp simd
      for (long m = first; m < first + column; m += 2) {
        const double exchanged = recombination * v[m] - q4 * v[m + 1],
                     lost = q2 * (v[m] * c[m + 1] + c[m] * v[m + 1]);
        out[m] -= exchanged + lost;
        out[m + 1] += exchanged - lost;
      }
    });
  }

  void invert_blocks(double t, const double* c, double gamma) {
    const double q4 = photolysis(7.601, t);
    inverses_.resize(2 * size());
    for (long m = 0; m < size(); m += 2) {
      const double diagonal = 1 + gamma * (down_[m % column] + up_[m % column] + 16e-6 / (spacing * spacing));
      const double a = diagonal + gamma * (recombination + q2 * c[m + 1]), b = gamma * (q2 * c[m] - q4);
      const double d = diagonal + gamma * (q4 + q2 * c[m]), e = gamma * (q2 * c[m + 1] - recombination);
      const double scale = 1 / (a * d - b * e);
      const std::array inverse{d * scale, -b * scale, -e * scale, a * scale};
      std::copy(inverse.begin(), inverse.end(), inverses_.begin() + 2 * m);
    }
  }

  void solve_blocks(const double* r, double* z) const {
    const double* inverse = inverses_.data();
    const long count = size();
#pragma omp simd
    for (long m = 0; m < count; m += 2) {
      const double first = r[m], second = r[m + 1];
      z[m] = inverse[2 * m] * first + inverse[2 * m + 1] * second;
      z[m + 1] = inverse[2 * m + 2] * first + inverse[2 * m + 3] * second;
    }
  }

  int n;
  double spacing;
  long column, plane;
  int rank = 0, ranks = 1, first_row = 0, rows = 0;

 private:
  void exchange(const double* c) {
    const std::array neighbours{rank > 0 ? rank - 1 : MPI_PROC_NULL,
                                rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL};
    std::array<MPI_Request, 4> requests{};
    for (int side = 0; side < 2; ++side) {
      MPI_Irecv(halos_[side].data(), static_cast<int>(plane), MPI_DOUBLE, neighbours[side], 0, MPI_COMM_WORLD,
                &requests[side]);
      MPI_Isend(c + side * (rows - 1) * plane, static_cast<int>(plane), MPI_DOUBLE, neighbours[side], 0,
                MPI_COMM_WORLD, &requests[2 + side]);
    }
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
  }

  std::array<std::vector<double>, 2> halos_;
  std::vector<double> down_, up_, inverses_;
};

Diurnal& model_of(void* data) { return *static_cast<Diurnal*>(data); }
double* values(N_Vector vector) { return N_VGetArrayPointer(vector); }

void choose_linear_algebra(void* cvode, const Diurnal& model, const std::string& preconditioner,
                           const std::string& products) {
  if (preconditioner == "band") {
    check(CVBBDPrecInit(
        cvode, model.size(), 2, 2, 2, 2, 0,
        [](sunindextype, double t, N_Vector c, N_Vector out, void* data) {
          model_of(data).rates<false>(t, values(c), values(out));
          return 0;
        },
        nullptr));
  } else {
    check(CVodeSetPreconditioner(
        cvode,
        [](double t, N_Vector c, N_Vector, int, int* is_current, double gamma, void* data) {
          model_of(data).invert_blocks(t, values(c), gamma);
          *is_current = SUNTRUE;
          return 0;
        },
        [](double, N_Vector, N_Vector, N_Vector r, N_Vector z, double, double, int, void* data) {
          model_of(data).solve_blocks(values(r), values(z));
          return 0;
        }));
  }
  if (products != "exact") return;
  check(CVodeSetJacTimes(cvode, nullptr,
                         [](N_Vector v, N_Vector out, double t, N_Vector c, N_Vector, void* data, N_Vector) {
                           model_of(data).jacobian_times(t, values(c), values(v), values(out));
                           return 0;
                         }));
}

/// By z, y, x and species, on every rank.
std::vector<double> lattice(const Diurnal& model, const double* c, int stride) {
  std::vector<double> samples;
  for (long k = 0; k < model.n; k += stride) {
    for (long j = -model.first_row; j < model.n - model.first_row; j += stride) {
      for (long i = 0; i < model.n; i += stride) {
        for (int s = 0; s < 2; ++s)
          samples.push_back(j >= 0 && j < model.rows ? c[j * model.plane + i * model.column + 2 * k + s] : 0);
      }
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, samples.data(), static_cast<int>(samples.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  return samples;
}

void run(const std::vector<std::string>& words) {
  Diurnal model(std::stoi(words[0]));
  const double rtol = std::stod(words[1]);
  MPI_Comm world = MPI_COMM_WORLD;
  SUNContext context = nullptr;
  check(SUNContext_Create(&world, &context));
  N_Vector c = N_VNew_Parallel(world, model.size(), model.plane * model.n, context);
  check(N_VEnableFusedOps_Parallel(c, SUNTRUE));
  N_Vector atol = N_VClone(c);
  const auto shape = [&](long index) {
    const double s = static_cast<double>(index) * model.spacing / 10 - 1;
    return 1 - s * s + s * s * s * s / 2;
  };
  for (long m = 0; m < model.size(); ++m) {
    values(c)[m] = (m % 2 == 0 ? 1e6 : 1e12) * shape(m % model.column / 2) *
                   shape(m % model.plane / model.column) * shape(model.first_row + m / model.plane);
    values(atol)[m] = rtol * (m % 2 == 0 ? 1e6 : 1e11);  // as in the case file
  }

  void* cvode = CVodeCreate(CV_BDF, context);
  check(CVodeInit(
      cvode,
      [](double t, N_Vector y, N_Vector out, void* data) {
        model_of(data).rates<true>(t, values(y), values(out));
        return 0;
      },
      0, c));
  check(CVodeSetUserData(cvode, &model));
  check(CVodeSVtolerances(cvode, rtol, atol));
  check(CVodeSetMaxNumSteps(cvode, -1));
  SUNLinearSolver gmres = SUNLinSol_SPGMR(c, SUN_PREC_LEFT, 0, context);
  check(CVodeSetLinearSolver(cvode, gmres, nullptr));
  choose_linear_algebra(cvode, model, words[2], words[3]);

  std::vector<std::string> records;
  MPI_Barrier(world);
  double solve_s = 0;
  for (int output = 1; output <= 12; ++output) {
    double reached = 0;
    solve_s -= MPI_Wtime();
    check(CVode(cvode, 7200.0 * output, c, &reached, CV_NORMAL));
    solve_s += MPI_Wtime();
    records.push_back(fmt::format("[{}]", fmt::join(lattice(model, values(c), std::stoi(words[4])), ",")));
  }
  long steps = 0, newton = 0, krylov = 0;
  check(CVodeGetNumSteps(cvode, &steps));
  check(CVodeGetNumNonlinSolvIters(cvode, &newton));
  check(CVodeGetNumLinIters(cvode, &krylov));
  if (model.rank == 0) {
    fmt::print(
        R"({{"solve_s": {}, "steps": {}, "newton_iterations": {}, "krylov_iterations": {}, "values": [{}]}})"
        "\n",
        solve_s, steps, newton, krylov, fmt::join(records, ","));
  }
  CVodeFree(&cvode);
  SUNLinSolFree(gmres);
  N_VDestroy(atol);
  N_VDestroy(c);
  SUNContext_Free(&context);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) {
    fmt::print(stderr, "usage: bench-cvode-diurnal NODES RTOL blocks|band exact|differences STRIDE\n");
    return 2;
  }
  MPI_Init(&argc, &argv);
  run({argv + 1, argv + argc});
  MPI_Finalize();
}
