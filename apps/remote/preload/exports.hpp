// How the preloaded libraries define NVIDIA's functions. The client lives in libcudart; libcublas and libcuda
// reach it through the functions here.
#pragma once

#include <boost/preprocessor/arithmetic/dec.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat.hpp>
#include <boost/preprocessor/variadic/size.hpp>

#include <tuple>

#include "remote/protocol/calls.hpp"

extern "C" {
/// Gives the status of the call's own library.
int multigrain_remote_forward(multigrain::remote::CallId id, const multigrain::remote::Word* arguments);
/// Names what is not supported. It returns only if the user has asked for errors. `remedy` may be empty.
void multigrain_remote_refuse(const char* what, const char* remedy);
/// The same for a function of the runtime, which also sets the thread's last error.
int multigrain_remote_refuse_runtime(const char* function);
const char* multigrain_remote_status_name(multigrain::remote::Library library, int status);
const char* multigrain_remote_status_meaning(multigrain::remote::Library library, int status);
}

namespace multigrain::remote {

template <class Signature>
struct Parts;

template <class Returned, class... Arguments>
struct Parts<Returned(Arguments...)> {
  using Status = Returned;
  static constexpr int count = sizeof...(Arguments);
  template <int i>
  using Argument = std::tuple_element_t<i, std::tuple<Arguments...>>;
};

}  // namespace multigrain::remote

#define MULTIGRAIN_PARTS(name) multigrain::remote::Parts<decltype(name)>
#define MULTIGRAIN_PARAMETER(z, i, name) MULTIGRAIN_PARTS(name)::Argument<i> a##i
#define MULTIGRAIN_WORD(z, i, unused) multigrain::remote::to_word(a##i),

/// Opens the definition of `symbol`, with the type of `name`. Its `arity` arguments are a0, a1, ...
#define MULTIGRAIN_DEFINE(symbol, name, arity)             \
  static_assert(MULTIGRAIN_PARTS(name)::count == (arity)); \
  extern "C" MULTIGRAIN_PARTS(name)::Status symbol(BOOST_PP_ENUM(arity, MULTIGRAIN_PARAMETER, name))

/// The number of arguments in a line of call_list.hpp, from the part after its name.
#define MULTIGRAIN_ARITY(...) BOOST_PP_DEC(BOOST_PP_VARIADIC_SIZE(__VA_ARGS__))

#define MULTIGRAIN_FORWARD_AS(symbol, signature, name, arity)                             \
  MULTIGRAIN_DEFINE(symbol, signature, arity) {                                           \
    const multigrain::remote::Word words[]{BOOST_PP_REPEAT(arity, MULTIGRAIN_WORD, ~) 0}; \
    return MULTIGRAIN_PARTS(signature)::Status(                                           \
        multigrain_remote_forward(multigrain::remote::CallId::name, words));              \
  }
#define MULTIGRAIN_FORWARD(name, ...) MULTIGRAIN_FORWARD_AS(name, name, name, MULTIGRAIN_ARITY(__VA_ARGS__))
