cmake_minimum_required(VERSION 3.25)
project(own_target LANGUAGES C CXX)

set(LOCKSTEP_URL "" CACHE STRING "A git URL to build lockstep from; empty for the installed one")
set(LOCKSTEP_TAG main CACHE STRING "Its commit")
if(LOCKSTEP_URL)
  include(FetchContent)
  FetchContent_Declare(lockstep GIT_REPOSITORY ${LOCKSTEP_URL} GIT_TAG ${LOCKSTEP_TAG})
  FetchContent_MakeAvailable(lockstep)
else()
  find_package(lockstep 0.1 REQUIRED)
endif()

# lockstep::oracle is enough to call `check`. lockstep::cli adds the commands.
add_executable(own-target main.cpp)
target_link_libraries(own-target PRIVATE lockstep::cli)
