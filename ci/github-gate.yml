# lockstep's gate as a GitHub Actions workflow; docs/guide/ci.md explains it.
#
# Copy it to .github/workflows/, set the repository variables LOCKSTEP_REPOSITORY (OWNER/NAME) and LOCKSTEP_COMMIT, and
# change the three values under `env`, which are written for SPIRV-Tools.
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
    cmake --build build --target spirv-opt
  TOOL: build/tools/spirv-opt # What BUILD makes.
  TARGET: spirv-opt

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    permissions:
      contents: read
      security-events: write
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3
      - uses: actions/checkout@v4
        with:
          path: change
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.LOCKSTEP_REPOSITORY }}
          ref: ${{ vars.LOCKSTEP_COMMIT }}
          path: lockstep
          persist-credentials: false
      - run: lockstep/ci/install build

      - uses: actions/cache@v4
        id: cache
        with:
          path: lockstep/build/lockstep
          key: lockstep-debian-12-${{ vars.LOCKSTEP_COMMIT }}
      - name: Build lockstep
        if: steps.cache.outputs.cache-hit != 'true'
        run: cmake -S lockstep -B lockstep/build -G Ninja -DLOCKSTEP_TESTS=OFF && cmake --build lockstep/build

      - name: Build the change and its base
        env:
          # A pull request is checked out as a merge, whose first parent is the branch that it would join.
          BASE: ${{ github.event_name == 'push' && github.event.before || 'HEAD^' }}
        run: |
          git -C change worktree add --detach ../base "$BASE"
          (cd change && sh -ec "$BUILD")
          (cd base && sh -ec "$BUILD")

      - name: Gate
        working-directory: change
        run: ../lockstep/build/lockstep gate --time 5m --target "$TARGET" --tool "$TOOL" --base-tool "../base/$TOOL"

      - name: Summary
        if: ${{ !cancelled() && hashFiles('change/lockstep-gate/summary.md') != '' }}
        run: cat change/lockstep-gate/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: lockstep-gate
          path: change/lockstep-gate
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('change/lockstep-gate/results.sarif') != '' }}
        continue-on-error: true # Not every repository has code scanning.
        with:
          sarif_file: change/lockstep-gate/results.sarif
          checkout_path: change
          category: lockstep
