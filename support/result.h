// Errors in what a user gave us. They are values at a library's boundary; behind it, a parser may call `reject` or
// `unsupported` at any depth and let `guarded` make the value.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#include "support/check.h"

namespace lockstep {

enum class ErrorKind : uint8_t {
  bad_input,    // Exit status 2.
  unsupported,  // Exit status 3: valid input that needs something we lack, which the message names.
};

struct Error {
  ErrorKind kind = ErrorKind::bad_input;
  std::string message;  // "a.ir:12:9: %7 is not defined"
};

struct ErrorException : std::runtime_error {
  explicit ErrorException(const Error& error) : std::runtime_error(error.message), kind(error.kind) {}
  Error error() const { return {kind, what()}; }
  ErrorKind kind;
};

[[noreturn]] inline void reject(std::string message) {
  throw ErrorException({ErrorKind::bad_input, std::move(message)});
}
[[noreturn]] inline void unsupported(std::string message) {
  throw ErrorException({ErrorKind::unsupported, std::move(message)});
}

template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  const Error& error() const { return std::get<1>(state_); }

  // The value. The error of a failed result is thrown on to the nearest `guarded`.
  T& or_throw() & {
    require();
    return std::get<0>(state_);
  }
  const T& or_throw() const& {
    require();
    return std::get<0>(state_);
  }
  T or_throw() && {
    require();
    return std::get<0>(std::move(state_));
  }

  // The same, for a result that has been tested.
  T& operator*() & { return or_throw(); }
  const T& operator*() const& { return or_throw(); }
  T operator*() && { return std::move(*this).or_throw(); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

 private:
  void require() const {
    if (!*this) throw ErrorException(error());
  }

  std::variant<T, Error> state_;
};

using Done = std::monostate;  // The value of a `Result` that has none.

template <class Body>
auto guarded(Body&& body) -> Result<decltype(body())> {
  try {
    return body();
  } catch (const ErrorException& exception) {
    return exception.error();
  }
}

}  // namespace lockstep
