// The part of NVML that the meter uses, for the servers' GPUs. The names have a prefix, so that other users
// of NVML in the process still get this node's own.
#include "remote/preload/runtime.hpp"
#include "remote/protocol/signatures.hpp"

using namespace multigrain::remote;

#define MULTIGRAIN_FORWARD_NVML(name, ...) \
  MULTIGRAIN_FORWARD_AS(multigrain_remote_##name, signatures::name, name, MULTIGRAIN_ARITY(__VA_ARGS__))
MULTIGRAIN_NVML_CALLS(MULTIGRAIN_FORWARD_NVML)

namespace {

constexpr int nvml_not_found = 6;

/// A card's handle is its number, from 1.
int write_name(Word card, char* text, unsigned length, const char* (*name_of)(const GpuDescription&)) {
  if (card - 1 >= gpus().size()) return nvml_not_found;
  std::snprintf(text, length, "%.*s", 255, name_of(gpus()[card - 1].description));
  return 0;
}

}  // namespace

extern "C" {

int multigrain_remote_nvmlInit_v2() {
  constexpr int nvml_uninitialized = 1;
  return runtime_call([] { gpus(); }) == cudaSuccess ? 0 : nvml_uninitialized;
}

const char* multigrain_remote_nvmlErrorString(int status) {
  return multigrain_remote_status_meaning(Library::nvml, status);
}

int multigrain_remote_nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpus().size();
  return 0;
}

int multigrain_remote_nvmlDeviceGetHandleByIndex_v2(unsigned index, Word* card) {
  *card = index + 1;
  return index < gpus().size() ? 0 : nvml_not_found;
}

int multigrain_remote_nvmlDeviceGetHandleByUUID(const char* uuid, Word* card) {
  for (*card = 1; *card <= gpus().size(); ++*card)
    if (std::strcmp(gpus()[*card - 1].description.uuid.data(), uuid) == 0) return 0;
  return nvml_not_found;
}

int multigrain_remote_nvmlDeviceGetUUID(Word card, char* text, unsigned length) {
  return write_name(card, text, length, [](const GpuDescription& gpu) { return gpu.uuid.data(); });
}

int multigrain_remote_nvmlDeviceGetName(Word card, char* text, unsigned length) {
  return write_name(card, text, length,
                    [](const GpuDescription& gpu) -> const char* { return gpu.properties.name; });
}
}
