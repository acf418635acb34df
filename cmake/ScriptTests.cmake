# The scripts that test the whole program from outside. Each is given its path.
add_test(NAME Manual.TutorialRunsAndLinksResolve
         COMMAND ${PROJECT_SOURCE_DIR}/tests/tutorial_test.bash $<TARGET_FILE:lockstep>)
# The tutorial has the default time limits, so this only catches a command that never ends.
set_tests_properties(Manual.TutorialRunsAndLinksResolve PROPERTIES TIMEOUT 300)

add_test(NAME OutsideBugs.ReplayOnTheVersionsThatAreHere
         COMMAND ${CMAKE_COMMAND} -E env LOCKSTEP=$<TARGET_FILE:lockstep>
                 ${PROJECT_SOURCE_DIR}/tools/ledger replay --allow-absent --jobs 1)
