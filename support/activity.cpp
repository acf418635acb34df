#include "support/activity.h"

#include <cstring>
#include <exception>

namespace lockstep {
namespace {

Activity* of_this_process = nullptr;

template <size_t size>
void store(std::string_view text, std::array<char, size>& into) {
  into[text.copy(into.data(), size - 1)] = '\0';
}

template <size_t size>
std::string load(const std::array<char, size>& from) {
  return {from.data(), strnlen(from.data(), size)};
}

}  // namespace

void Activity::enter(std::string_view stage) {
  store(stage, stage_);
  is_own_code_ = false;
  ++stages_entered_;
}

void Activity::enter(OwnStage stage) {
  is_own_code_ = true;
  store(stage, stage_);
  ++stages_entered_;
}

void Activity::work_on(std::string_view subject) { store(subject, subject_); }

std::string Activity::stage() const { return load(stage_); }

std::string Activity::subject() const { return load(subject_); }

Activity* Activity::current() { return of_this_process; }

void Activity::make_current() { of_this_process = this; }

OwnCode::OwnCode() : exceptions_(std::uncaught_exceptions()) {
  if (of_this_process) was_own_code_ = of_this_process->is_own_code_.exchange(true);
}

OwnCode::~OwnCode() {
  if (of_this_process && std::uncaught_exceptions() == exceptions_) of_this_process->is_own_code_ = was_own_code_;
}

bool is_in_own_code() { return of_this_process != nullptr && of_this_process->is_own_code(); }

}  // namespace lockstep
