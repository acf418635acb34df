# The scripts in tests/, which test the whole program from outside. Each takes its path.
add_test(NAME Manual.TutorialRunsAndLinksResolve
         COMMAND ${PROJECT_SOURCE_DIR}/tests/tutorial_test.bash $<TARGET_FILE:lockstep>)
# The tutorial has the default time limits, so this only catches a command that never ends.
set_tests_properties(Manual.TutorialRunsAndLinksResolve PROPERTIES TIMEOUT 300)
