# lockstep's gate as a GitLab CI job; docs/guide/ci.md explains it.
#
# Copy it into .gitlab-ci.yml, set the project variables LOCKSTEP_URL (for `git fetch`) and LOCKSTEP_COMMIT, and change
# BUILD, TOOL and TARGET, which are written for SPIRV-Tools.
lockstep-gate:
  stage: test
  image: debian:12
  timeout: 90m
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    BUILD: >-
      python3 utils/git-sync-deps && cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DSPIRV_SKIP_TESTS=ON &&
      cmake --build build --target spirv-opt
    TOOL: build/tools/spirv-opt # What BUILD makes.
    TARGET: spirv-opt
    GIT_DEPTH: "0"
  cache:
    key: lockstep-debian-12-$LOCKSTEP_COMMIT
    paths: [.lockstep/lockstep]
    when: always
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3
    - work=$(mktemp -d)
    - git init --quiet "$work/lockstep"
    - git -C "$work/lockstep" fetch --depth 1 "$LOCKSTEP_URL" "$LOCKSTEP_COMMIT"
    - git -C "$work/lockstep" checkout --quiet FETCH_HEAD
    - |
      "$work/lockstep/ci/install" build
      if [ ! -x .lockstep/lockstep ]; then
        cmake -S "$work/lockstep" -B .lockstep -G Ninja -DLOCKSTEP_TESTS=OFF
        cmake --build .lockstep
      fi
  script:
    # A merged-results pipeline is compared with the branch that it would join, and any other with where it began.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}}
    - git worktree add --detach "$work/base" "$base"
    - sh -ec "$BUILD"
    - (cd "$work/base" && sh -ec "$BUILD")
    - .lockstep/lockstep gate --time 5m --target "$TARGET" --tool "$TOOL" --base-tool "$work/base/$TOOL"
  artifacts:
    when: always
    paths: [lockstep-gate/]
    reports:
      junit: lockstep-gate/junit.xml
