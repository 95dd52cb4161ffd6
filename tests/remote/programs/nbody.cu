// Gravitating bodies by the leapfrog method, as anybody might write it: tiles in shared memory, parameters in
// constant memory, a graph of steps, a counter in a device variable, and snapshots that overlap the next
// steps. It prints the energy, and a checksum of every bit of the snapshots.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#define CHECK(call)                                                      \
  if (const cudaError_t status = (call); status != cudaSuccess) {        \
    std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
    return 1;                                                            \
  }

constexpr int bodies = 4096, tile = 128, steps_in_graph = 20, snapshots = 10;

struct Body {
  double3 at, speed;
  double potential;
};
struct Physics {
  double step, softening, mass;
};
__constant__ Physics physics;
__device__ unsigned long long steps_taken;

template <int threads>
__global__ void kick(Body* all) {
  __shared__ double3 others[threads];
  Body& own = all[blockIdx.x * threads + threadIdx.x];
  double3 pull{};
  double potential = 0;
  for (int first = 0; first < bodies; first += threads) {
    others[threadIdx.x] = all[first + threadIdx.x].at;
    __syncthreads();
    for (const double3& other : others) {
      const double3 way{other.x - own.at.x, other.y - own.at.y, other.z - own.at.z};
      const double inverse = rsqrt(way.x * way.x + way.y * way.y + way.z * way.z + physics.softening);
      const double force = inverse * inverse * inverse;
      pull = {pull.x + force * way.x, pull.y + force * way.y, pull.z + force * way.z};
      potential -= inverse;
    }
    __syncthreads();
  }
  const double scale = physics.mass * physics.step;
  own.speed = {own.speed.x + scale * pull.x, own.speed.y + scale * pull.y, own.speed.z + scale * pull.z};
  own.potential = physics.mass * potential;
}

static __global__ void drift(Body* all, unsigned long long* counter) {
  Body& own = all[blockIdx.x * blockDim.x + threadIdx.x];
  own.at = {own.at.x + physics.step * own.speed.x, own.at.y + physics.step * own.speed.y,
            own.at.z + physics.step * own.speed.z};
  if (&own == all) ++*counter;
}

int main() {
  std::vector<Body> start(bodies);
  for (int i = 0; i < bodies; ++i) {
    const double radius = std::sqrt((i + 0.5) / bodies), angle = 2.399963229728653 * i;
    const double x = radius * std::cos(angle), y = radius * std::sin(angle);
    start[i] = {{x, y, 0.05 * std::sin(7.0 * i)}, {-y, x, 0}, 0};
  }
  const Physics given{1e-3, 1e-2, 1.0 / bodies};
  Body* all = nullptr;
  double3 *snapshot = nullptr, *positions = nullptr;
  void* counter = nullptr;
  CHECK(cudaMalloc(&all, bodies * sizeof(Body)));
  CHECK(cudaMalloc(&positions, bodies * sizeof(double3)));
  CHECK(cudaMallocHost(&snapshot, snapshots * bodies * sizeof(double3)));
  CHECK(cudaMemcpy(all, start.data(), bodies * sizeof(Body), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyToSymbol(physics, &given, sizeof given));
  CHECK(cudaGetSymbolAddress(&counter, steps_taken));
  CHECK(cudaMemset(counter, 0, sizeof steps_taken));

  cudaStream_t output = nullptr;
  cudaEvent_t gathered = nullptr, copied = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t steps = nullptr;
  CHECK(cudaStreamCreate(&output));
  CHECK(cudaEventCreate(&gathered));
  CHECK(cudaEventCreate(&copied));
  CHECK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));  // the thread's own default stream
  for (int step = 0; step < steps_in_graph; ++step) {
    kick<tile><<<bodies / tile, tile>>>(all);
    drift<<<bodies / tile, tile>>>(all, static_cast<unsigned long long*>(counter));
  }
  CHECK(cudaStreamEndCapture(nullptr, &graph));
  CHECK(cudaGraphInstantiate(&steps, graph));

  for (int n = 0; n < snapshots; ++n) {
    CHECK(cudaGraphLaunch(steps, nullptr));
    CHECK(cudaStreamWaitEvent(nullptr, copied));
    CHECK(cudaMemcpy2DAsync(positions, sizeof(double3), all, sizeof(Body), sizeof(double3), bodies,
                            cudaMemcpyDeviceToDevice));
    CHECK(cudaEventRecord(gathered));
    CHECK(cudaStreamWaitEvent(output, gathered));
    CHECK(cudaMemcpyAsync(snapshot + n * bodies, positions, bodies * sizeof(double3), cudaMemcpyDeviceToHost,
                          output));
    CHECK(cudaEventRecord(copied, output));
  }
  CHECK(cudaDeviceSynchronize());

  unsigned long long taken = 0, checksum = 0;
  CHECK(cudaMemcpyFromSymbol(&taken, steps_taken, sizeof taken));
  CHECK(cudaMemcpy(start.data(), all, bodies * sizeof(Body), cudaMemcpyDeviceToHost));
  double energy = 0;
  for (const Body& body : start)
    energy += 0.5 * given.mass *
              (body.speed.x * body.speed.x + body.speed.y * body.speed.y + body.speed.z * body.speed.z +
               body.potential);
  const auto* bytes = reinterpret_cast<const unsigned char*>(snapshot);
  for (size_t i = 0; i < snapshots * bodies * sizeof(double3); ++i)
    checksum = 1099511628211 * checksum + bytes[i];
  std::printf("%llu steps, energy %.17g, checksum %016llx\n", taken, energy, checksum);
}
