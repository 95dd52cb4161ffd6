// What the program has allocated, and where. Functions throw Failure.
#pragma once

#include "remote/client/device.hpp"

namespace multigrain::remote {

enum class Space { pageable, pinned, device };

struct Place {
  Space space = Space::pageable;
  int gpu = 0;
};

/// Fails for bytes that reach beyond an allocation on a GPU.
Place place_of(Word address, Word bytes);
/// The GPU in whose window or variables the address lies; -1 for any other.
int gpu_of_address(Word address);
/// Whether any aligned word of these bytes is an address in pinned or registered memory.
bool mentions_pinned_memory(std::string_view bytes);
/// Waits for the downloads, from any GPU, that write any of these bytes.
void await_all_downloads(Word address, Word bytes);

Word allocate_on(Device& device, Word bytes);
/// No work may use it any more.
void free_on_device(Word address);
/// Frees all of a GPU's memory, forgets the host memory registered with it, and ends its process on the
/// server.
void reset_device(int gpu);

/// For a variable of loaded code, whose address the program wants. Throws Unsupported if that is taken.
void adopt_variable(int gpu, const Variable& variable);

// The memory is ordinary. It counts as pinned for when copies read and write it.
Word allocate_pinned(Word bytes);
void free_pinned(Word address);
void register_host(Word address, Word bytes);
void unregister_host(Word address);

}  // namespace multigrain::remote
