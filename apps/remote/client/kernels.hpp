// The program's GPU code. A binary goes to a server when one of its kernels or variables is first used there.
// A kernel is known by the address of its host function, or by a cudaKernel_t. Functions throw Failure.
#pragma once

#include "remote/client/device.hpp"

namespace multigrain::remote {

struct Code;

/// That of the program's own files stays where it is. Other code is copied.
enum class Lifetime { of_its_file, of_this_call };
Code* add_code(const void* image, Lifetime lifetime);
/// Fails now for code that the GPU cannot take.
void load_code(Code* code, Device& device);
void remove_code(Code* code);

/// Names a kernel or a variable of the code by an address in this process.
void add_symbol(Code* code, Word address, const char* name);
/// The same for one that has no such address. Gives a new one.
Word symbol_named(Code* code, const char* name);
const char* name_of_symbol(Word address);

/// After a change, a launch that has succeeded before may fail.
enum class KernelUse { inquires, changes };
Word kernel_handle(Device& device, Word kernel, KernelUse use);
std::vector<Argument> arguments_of(Device& device, Word kernel);
Variable variable_on(Device& device, Word symbol);

/// The answer, for a purpose that has one.
int launch_kernel(Word kernel, const cudaLaunchConfig_t& config, void** arguments,
                  Launch::Purpose purpose = Launch::run);

/// After a GPU has met an illegal address: refuses a kernel that was given one in pinned memory, if any was.
void blame_mapped_memory();

}  // namespace multigrain::remote
