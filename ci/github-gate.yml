# lockstep's gate as a whole GitHub Actions workflow, around action.yml; docs/guide/ci.md explains both.
#
# Copy it to .github/workflows/, set the repository variables LOCKSTEP_REPOSITORY (OWNER/NAME) and LOCKSTEP_COMMIT, and
# change the three values under `env`, which are written for SPIRV-Tools. Set LOCKSTEP_ARCHIVE to the URL of an archive, and
# lockstep is never built.
name: lockstep

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  BUILD: >-
    python3 utils/git-sync-deps && cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DSPIRV_SKIP_TESTS=ON &&
    cmake --build build --target spirv-opt spirv-val
  TOOL: build/tools/spirv-opt # What BUILD makes.
  TARGET: spirv-opt

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:13
    timeout-minutes: 90
    permissions:
      contents: read
      security-events: write
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates cmake curl g++ git ninja-build python3
      - uses: actions/checkout@v7
        with:
          path: change
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.LOCKSTEP_REPOSITORY }}
          ref: ${{ vars.LOCKSTEP_COMMIT }}
          path: lockstep
          persist-credentials: false
      - uses: ./lockstep
        with:
          path: change
          build: ${{ env.BUILD }}
          tool: ${{ env.TOOL }}
          target: ${{ env.TARGET }}
          archive: ${{ vars.LOCKSTEP_ARCHIVE }}
          archive-sha256: ${{ vars.LOCKSTEP_ARCHIVE_SHA256 }}
