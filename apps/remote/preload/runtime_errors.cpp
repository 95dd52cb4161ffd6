// Statuses, and the way in for the other libraries.
#include <cublas_v2.h>

#include "remote/client/diagnostics.hpp"
#include "remote/client/kernels.hpp"
#include "remote/preload/runtime.hpp"

using namespace multigrain::remote;

namespace {

thread_local int last_error = 0;

enum class Wording { name, meaning };

const char* text_of(Library library, int status, Wording wording) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::pair<Library, int>, std::string>;
  const std::lock_guard lock(mutex);
  std::string& texts = known[{library, status}];
  if (texts.empty()) {
    try {
      require_usable_links();
      texts = gpu_numbered(0).inquiries->ask(Explain{to_word(library), to_word(status)}) + '\0';
    } catch (const Failure&) {
      const std::string number = "status " + std::to_string(status);
      texts = number + '\0' + (library == Library::nvml ? "the server cannot use NVML, " + number : number);
    }
  }
  return texts.c_str() + (wording == Wording::name ? 0 : texts.find('\0') + 1);
}

int record(int status) {
  if (status == cudaErrorIllegalAddress) blame_mapped_memory();
  if (status != cudaErrorNotReady) last_error = status;
  return status;
}

}  // namespace

int multigrain::remote::status_of_exception(Library library) {
  int status = unsupported_status(library);
  try {
    throw;
  } catch (const Failure& failure) {
    status = failure.status;
  } catch (const Unsupported& refusal) {
    refuse(refusal.what());
  } catch (const InputError& error) {
    end_program(error.what(), 2);
  } catch (const std::exception& error) {
    end_program(error.what(), 1);
  }
  if (library == Library::runtime) return record(status);
  // Finding and opening a GPU fail with the runtime's statuses.
  const bool lacks_gpu = library == Library::blas &&
                         (status == cudaErrorMemoryAllocation || status > CUBLAS_STATUS_LICENSE_ERROR);
  return lacks_gpu ? CUBLAS_STATUS_NOT_INITIALIZED : status;
}

extern "C" {

int multigrain_remote_forward(CallId id, const Word* arguments) {
  try {
    require_usable_links();
    forward(id, arguments);
    return 0;
  } catch (...) {
    return status_of_exception(calls()[to_word(id)].library);
  }
}

void multigrain_remote_refuse(const char* what, const char* remedy) { refuse(what, remedy); }

int multigrain_remote_refuse_runtime(const char* function) {
  const std::string_view name = function;
  refuse(name.find("Managed") != std::string_view::npos ? function + std::string(", like all managed memory,")
                                                        : function);
  return record(cudaErrorNotSupported);
}

const char* multigrain_remote_status_name(Library library, int status) {
  const char* text = "";
  try {
    text = text_of(library, status, Wording::name);
  } catch (...) {
    status_of_exception(library);
  }
  return text;
}

const char* multigrain_remote_status_meaning(Library library, int status) {
  multigrain_remote_status_name(library, status);  // fetches both
  return text_of(library, status, Wording::meaning);
}

const char* cudaGetErrorName(cudaError_t status) {
  return multigrain_remote_status_name(Library::runtime, status);
}
const char* cudaGetErrorString(cudaError_t status) {
  return multigrain_remote_status_meaning(Library::runtime, status);
}

cudaError_t cudaPeekAtLastError() {
  if (Device* device = open_device(current_gpu()); device != nullptr && last_error == 0)
    if (const int status = device->link.take_failure()) record(status);
  return static_cast<cudaError_t>(last_error);
}

cudaError_t cudaGetLastError() {
  const cudaError_t status = cudaPeekAtLastError();
  last_error = 0;
  return status;
}
}
