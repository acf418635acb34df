# lockstep's gate as a GitLab CI job; docs/guide/ci.md explains it.
#
# Include or copy it, and change BUILD, TOOL and TARGET, which are written for SPIRV-Tools. Set LOCKSTEP_ARCHIVE to the URL or
# path of an archive from ci/package, and perhaps LOCKSTEP_ARCHIVE_SHA256 to its checksum. Or set LOCKSTEP_URL (for
# `git fetch`) and LOCKSTEP_COMMIT, and an archive is built from that and cached.
lockstep-gate:
  stage: test
  image: debian:13
  timeout: 90m
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    BUILD: >-
      python3 utils/git-sync-deps && cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DSPIRV_SKIP_TESTS=ON &&
      cmake --build build --target spirv-opt spirv-val
    TOOL: build/tools/spirv-opt # What BUILD makes.
    TARGET: spirv-opt
    PACKAGES: cmake g++ ninja-build python3 # What BUILD needs.
    GATE_ARGUMENTS: "" # Such as --time 10m.
    GIT_DEPTH: "0"
  cache:
    - key: lockstep-archive-$CI_JOB_NAME_SLUG-$LOCKSTEP_COMMIT
      paths: [.lockstep/built.tar.gz]
      when: always
    - key: lockstep-base-$CI_JOB_NAME_SLUG-$CI_COMMIT_REF_SLUG
      paths: [.lockstep/base]
      when: always
  before_script:
    - |
      if command -v apt-get >/dev/null; then
        apt-get update -qq
        echo "$PACKAGES" | DEBIAN_FRONTEND=noninteractive xargs apt-get install -y -qq --no-install-recommends -- ca-certificates curl git
      fi
  script:
    - |
      work=$(mktemp -d)
      case ${LOCKSTEP_ARCHIVE:-} in
        '')
          if [ ! -f .lockstep/built.tar.gz ]; then
            git init --quiet "$work/source"
            git -C "$work/source" fetch --depth 1 -- "${LOCKSTEP_URL:?set it or LOCKSTEP_ARCHIVE}" "${LOCKSTEP_COMMIT:?}"
            git -C "$work/source" checkout --quiet FETCH_HEAD
            built=$("$work/source/ci/archive")
            install -D -m 644 "$built" .lockstep/built.tar.gz
          fi
          cp .lockstep/built.tar.gz "$work/archive"
          ;;
        *://*) curl --fail --silent --show-error --location --retry 3 --output "$work/archive" --url "$LOCKSTEP_ARCHIVE" ;;
        *) cp -- "$LOCKSTEP_ARCHIVE" "$work/archive" ;;
      esac
      if [ -n "${LOCKSTEP_ARCHIVE_SHA256:-}" ]; then echo "$LOCKSTEP_ARCHIVE_SHA256  $work/archive" | sha256sum --check; fi
      tar --extract --gzip --file "$work/archive" --strip-components 1 --directory "$work"
    # A merged-results pipeline is compared with the branch that it would join, and any other with where it began.
    - export BASE_COMMIT="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}}"
    - '"$work/share/lockstep/gate-job"'
  artifacts:
    when: always
    paths: [lockstep-gate/]
    reports:
      junit: lockstep-gate/junit.xml
